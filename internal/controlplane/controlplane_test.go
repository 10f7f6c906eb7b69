package controlplane_test

import (
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"runwire.dev/runwire/internal/controlplane"
)

func TestATokenOutlivesARestartAndGrantsNothingByItself(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's a földer")
	var token string
	for range 2 {
		plane, err := controlplane.Start(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		if token == "" {
			token = newToken(t, plane.Config)
		}
		config := rest.AnonymousClientConfig(plane.Config)
		config.BearerToken = token
		_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "system:serviceaccount:default:app") {
			t.Errorf("listing Secrets gave %v, want the account to be known and refused", err)
		}
		if err := plane.Stop(); err != nil {
			t.Fatal(err)
		}
	}
}

func newToken(t *testing.T, config *rest.Config) string {
	accounts := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts("default")
	if _, err := accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "app"}}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	request, err := accounts.CreateToken(t.Context(), "app", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return request.Status.Token
}

func TestAFolderWithoutTheProgramsIsNamed(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	if _, err := controlplane.Start(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "KUBEBUILDER_ASSETS") {
		t.Errorf("got %v, want an error that names KUBEBUILDER_ASSETS", err)
	}
}
