package cli

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/certtoken"
)

func TestWaysToFindTheStreamer(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	for _, script := range []string{
		`rw threads app --kubeconfig "$1/kubeconfig"`,
		`rw threads app --server "$2/" --token "$3"`,
		`RUNWIRE_SERVER=$2 RUNWIRE_TOKEN=$3 rw threads app`,
		`ln -s "$1" .runwire; rw threads app`,
	} {
		u.has(u.runs("unset KUBECONFIG; "+script, runwire.Dir, runwire.URL, runwire.Token+"\r\n"), "No threads")
	}
	u.has(u.exits(1, `rw threads app --server "$1"`, runwire.URL), "give --token")
	u.has(u.exits(1, `rm .runwire; cp "$KUBECONFIG" copy; KUBECONFIG=copy rw threads app`), "runwire is not installed")
	// A dev.json with no process behind it could have come with a repository.
	u.has(u.exits(1, `mkdir .runwire; cp "$1"/dev.* .runwire; KUBECONFIG= rw threads app`, runwire.Dir), "no cluster to ask")
}

func TestAClientCertificateHasItsOwnRightsAndNoMore(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	public, key, err := ed25519.GenerateKey(nil)
	u.Must(err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "dev", Organization: []string{"readers"}}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	u.Must(err)
	token, err := certtoken.Sign(&tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, time.Now())
	u.Must(err)

	// Nothing here signs certificates, so this one joins the cluster's client CAs.
	published := &corev1.ConfigMap{}
	u.Eventually("the API server to publish its CAs", func() bool {
		return u.Client.Get(t.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication"}, published) == nil
	})
	u.Edit(published, func() {
		published.Data["client-ca-file"] += string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	})
	name := metav1.ObjectMeta{Namespace: u.Namespace, Name: "readers"}
	u.Must(u.Client.Create(t.Context(), &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{"agentruns"}, Verbs: []string{"list"}},
	}}))
	u.Must(u.Client.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "readers"}},
	}))

	u.Eventually("the role to work", func() bool { return u.shell(`rw threads app --token "$1"`, token).Run() == nil })
	u.has(u.exits(1, `rw run app true --token "$1"`, token), "dev may not create")
	u.has(u.exits(1, `runwire threads app --token "$1"`, token), "dev may not list")
}

func TestATokenFollowsNoRedirect(t *testing.T) {
	u := newUser(t)
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer server.Close()
	if u.exits(1, `rw threads app --server "$1" --token secret`, server.URL); reached.Load() {
		t.Error("the redirect was followed")
	}
}

func TestTokens(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	u.has(u.runs(`token=$(rw token app mine); rw run app -t mine --token "$token" 'echo hello'`), "hello")
	u.has(u.exits(1, `token=$(rw token app mine); rw run app -t other --token "$token" true`), "another thread")
	u.has(u.exits(1, `token=$(rw token app mine --read-only); rw run app -t mine --token "$token" true`), "the right to create")
	u.has(u.exits(1, `token=$(rw token app mine); rw run app -t mine --push agent/a --token "$token" true`), "cannot push")
	u.has(u.runs(`rw token --nats`), "BEGIN NATS USER JWT")
	u.has(u.runs(`rw token --nats -n nope`), "Namespace nope has no Sandbox")
}

func TestAsAKubectlPlugin(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	u.runs(`for name in kubectl-runwire kubectl_complete-runwire; do ln -s "$(command -v runwire)" "$TOOLS/$name"; done`)
	u.has(u.runs(`kubectl-runwire run --help`), "kubectl runwire run SANDBOX")
	u.has(u.runs(`kubectl_complete-runwire run -n "$NAMESPACE" ""`), "app\n:4\n")
	u.has(u.runs(`runwire __complete logs -n ""`), u.Namespace+"\n")
	u.runs(`rw run app true -t docs; rw run app true -t '$(id)'`)
	u.has("\n"+u.runs(`runwire __complete transcript -n "$NAMESPACE" app ""`), "\ndocs\n:4\n")
}

func TestRunSaysWhenNoControllerTakesItUp(t *testing.T) {
	u := newLoneUser(t)
	u.Sandbox()
	u.Must(u.StopController())
	start := sync.OnceFunc(u.StartController)
	defer start()
	session := u.atTerminal("run", "app", "true").shows("runwire doctor -n " + u.Namespace)
	start()
	session.exits(0)
}

func TestDoctor(t *testing.T) {
	u := newUser(t)
	sandbox := u.Sandbox(func(spec *v1alpha1.SandboxSpec) {
		spec.Env = []corev1.EnvVar{{Name: "KEY", ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "absent"}, Key: "key"},
		}}}
	})
	run := u.Run("stuck", "true").Shows(v1alpha1.ReasonSecretNotFound, "absent")
	u.AwaitSandbox(sandbox, v1alpha1.ReasonSecretNotFound)
	u.has(u.exits(1, `rw doctor`), "✓ Streamer", "✓ Sign-in", "✗ Sandbox app: SecretNotFound", "✗ Run stuck: SecretNotFound")
	u.Secret("absent", "key", "a long enough value")
	run.Succeeds()
	u.AwaitSandbox(sandbox, v1alpha1.ReasonReady)
	u.has(u.runs(`rw doctor -o json`), `"subject": "Sandbox app"`)
	u.has(u.exits(1, `rw doctor --token wrong`), "✗ Sign-in: Kubernetes does not accept")
	u.has(u.runs(`rw doctor -n nope --server "$1" --token "$2"`, runwire.URL, runwire.Token), "namespace nope has none, or does not exist")
}

func TestUISignsInWithNoTokenOnACommandLine(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	u.runs(`for name in xdg-open open; do printf '#!/bin/sh\necho "$1" > part; mv part opened\n' > "$TOOLS/$name"; chmod +x "$TOOLS/$name"; done`)
	ui := u.atTerminal("ui").shows("namespace=" + u.Namespace)
	link := regexp.MustCompile(`(http://\S+)/ui/#token=(\w+)\S+`).FindStringSubmatch(ui.String())
	origin, key := link[1], link[2]
	var opened []byte
	u.Eventually("the browser", func() bool {
		opened, _ = os.ReadFile(filepath.Join(u.dir, "opened"))
		return opened != nil
	})

	get := func(url, token string, want int) (location, body string) {
		t.Helper()
		request, err := http.NewRequest(http.MethodGet, strings.TrimSpace(url), nil)
		u.Must(err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultTransport.RoundTrip(request)
		u.Must(err)
		defer response.Body.Close()
		content, err := io.ReadAll(response.Body)
		if u.Must(err); response.StatusCode != want {
			t.Errorf("%s answered %s, want %d: %s", url, response.Status, want, content)
		}
		return response.Header.Get("Location"), string(content)
	}
	if location, _ := get(string(opened), "", http.StatusSeeOther); location != link[0] || strings.Contains(string(opened), key) {
		t.Errorf("the browser got %s, which leads to %s", opened, location)
	}
	get(string(opened), "", http.StatusGone)
	threads := origin + "/v1/namespaces/" + u.Namespace + "/sandboxes/app/threads"
	get(threads, key, http.StatusOK)
	get(threads, "", http.StatusUnauthorized)
	_, page := get(origin+"/ui/", "", http.StatusOK)
	u.has(page, "<title>")
	ui.press(ctrlC).exits(0)
}
