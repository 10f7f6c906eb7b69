package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
)

const (
	accessFile     = "dev.json"
	lockFile       = "dev.lock"
	kubeconfigFile = "kubeconfig"
	tokenLife      = 365 * 24 * time.Hour
	readyLimit     = 2 * time.Minute
)

// Access is the content of dev.json.
type Access struct {
	// URL is the HTTP API's.
	URL string `json:"url"`
	// Token is a service account's. It may do anything with AgentRuns, and read Sandboxes.
	Token   string `json:"token"`
	NATSURL string `json:"natsUrl"`
	// NATSCreds is the path of credentials that may subscribe to the runs of every namespace.
	NATSCreds string `json:"natsCreds"`
	// Kubeconfig is the path of an administrator's.
	Kubeconfig string `json:"kubeconfig"`
}

func (i *Instance) grantAccess(ctx context.Context) error {
	const name = "runwire-dev"
	group := []string{v1alpha1.GroupVersion.Group}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}}
	for _, object := range []client.Object{
		account,
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: []rbacv1.PolicyRule{
			{APIGroups: group, Resources: []string{"agentruns"}, Verbs: []string{rbacv1.VerbAll}},
			{APIGroups: group, Resources: []string{"sandboxes"}, Verbs: []string{"get", "list", "watch"}},
		}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: Namespace, Name: name}},
		},
	} {
		if err := client.IgnoreAlreadyExists(i.Client.Create(ctx, object)); err != nil {
			return err
		}
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLife.Seconds()))}}
	if err := i.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return err
	}
	creds, err := i.Authority.Sign(runlog.AppRights("*", ""), time.Time{})
	if err != nil {
		return err
	}
	i.Token, i.NATSCreds = request.Status.Token, i.path("nats.creds")
	return writePrivate(i.NATSCreds, []byte(creds))
}

func (i *Instance) awaitStreamer(ctx context.Context) error {
	probe := &http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, readyLimit, true, func(context.Context) (bool, error) {
		select {
		case err := <-i.failed:
			return false, err
		default:
		}
		response, err := probe.Get(i.URL + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	})
	if err != nil {
		return fmt.Errorf("wait for the HTTP API: %w", err)
	}
	return nil
}

// writeAccess makes dev.json exist for just as long as what it says is true.
func (i *Instance) writeAccess(context.Context) error {
	content, err := json.MarshalIndent(i.Access, "", "  ")
	if err != nil {
		return err
	}
	i.onStop(func() error { return os.RemoveAll(i.path(accessFile)) })
	return writePrivate(i.path(accessFile), append(content, '\n'))
}

// writePrivate replaces a file in one step, with one that only its owner can read.
func writePrivate(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
