// Package credentials keeps an install's root key in a Secret. The controller makes it, since a
// template would make a new one each time that a GitOps tool renders the chart.
package credentials

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"runwire.dev/runwire/internal/natsauth"
)

// The Secret and its keys, which the chart mounts.
const (
	SecretName = "runwire-credentials"
	rootKey    = "root-key"
	natsConfig = "nats.conf"
	// routePassword is what the servers of a NATS cluster know each other by.
	routePassword = "nats-route-password"
)

// Ensure creates the Secret if it is missing. All callers get the same authority, even at once.
func Ensure(ctx context.Context, secrets corev1client.SecretInterface) (*natsauth.Authority, error) {
	secret, err := secrets.Get(ctx, SecretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret, err = create(ctx, secrets)
	}
	if apierrors.IsAlreadyExists(err) {
		secret, err = secrets.Get(ctx, SecretName, metav1.GetOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("get or create the Secret %s: %w", SecretName, err)
	}
	authority, err := natsauth.New(string(secret.Data[rootKey]))
	if err != nil {
		return nil, fmt.Errorf("%s of the Secret %s is damaged; have a new one made with hack/replace-key.sh: %w", rootKey, SecretName, err)
	}
	return authority, nil
}

func create(ctx context.Context, secrets corev1client.SecretInterface) (*corev1.Secret, error) {
	root := natsauth.NewRoot()
	authority, err := natsauth.New(root)
	if err != nil {
		return nil, err
	}
	config, err := authority.ServerConfig()
	if err != nil {
		return nil, err
	}
	return secrets.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: SecretName, Labels: map[string]string{"app.kubernetes.io/name": "runwire"}},
		Immutable:  new(true),
		StringData: map[string]string{rootKey: root, natsConfig: config, routePassword: rand.Text()},
	}, metav1.CreateOptions{})
}
