package auth

import (
	"context"
	"fmt"
	"net/http"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/internal/certtoken"
	"runwire.dev/runwire/streamer/httpapi"
)

// authenticateCertificate trusts the client CA that the API server publishes for servers like this one.
func (r *reviews) authenticateCertificate(ctx context.Context, token string) (user authenticationv1.UserInfo, err error) {
	roots, err := r.clientCA.get(ctx, "", func(ctx context.Context) ([]byte, error) {
		published, err := r.system.Get(ctx, "extension-apiserver-authentication", metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("read the cluster's client CA: %w", err)
		}
		return []byte(published.Data["client-ca-file"]), nil
	})
	if err != nil {
		return user, err
	}
	if user, err = certtoken.Verify(token, roots, time.Now()); err != nil {
		return user, httpapi.Problemf(http.StatusUnauthorized, "The token made from your client certificate is refused (%v). Give a Kubernetes token with --token.", err)
	}
	return user, nil
}
