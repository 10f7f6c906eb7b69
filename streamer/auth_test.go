package streamer_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/util/cert"

	"runwire.dev/runwire/streamer"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

// operations has a request to each route, and the verbs that it needs. All are about the run
// "a", which has ended, and its thread "t".
var operations = []struct{ request, body, verbs string }{
	{"GET /runs/a/events", "", "get"},
	{"GET /runs/a/patch", "", "get"},
	{"GET /runs/a/files/f", "", "get"},
	{"POST /runs/a/answers/none", `{"approved":true}`, "patch"},
	{"POST /runs/a/cancel", "", "patch"},
	{"POST " + chatPath, chatBody("t", "r", `" "`, "{}"), "create get"},
	{"GET " + chatPath + "?runId=a", "", "get"},
	{"GET " + chatPath + "?threadId=t", "", "get"},
	{"POST " + chatPath + "/cancel", `{"threadId":"t","runId":"a"}`, "patch"},
	{"GET /sandboxes/app/threads", "", "list"},
	{"GET /sandboxes/app/threads/t/messages", "", "get"},
	{"GET /sandboxes/app/threads/t/runs", "", "get"},
	{"POST /tokens", `{"kind":"nats"}`, "get"},
	{"POST /tokens", `{"run":"a","readOnly":true}`, "get"},
	{"POST /tokens", `{"run":"a"}`, "get patch"},
	{"POST /tokens", `{"sandbox":"app","threadId":"t"}`, "create get patch"},
	{"DELETE /sandboxes/app/threads/none", "", "delete"},
}

func startWithRun(t *testing.T) *streamertest.Env {
	env := streamertest.Start(t, cluster)
	run := env.CreateRun("a", "t").Start(streamertest.Changed(""))
	run.Write(run.EndingWith("", map[string][2][]byte{"f": {nil, {}}})).Close()
	ask(t, env, "GET /runs/a/patch", "").want(http.StatusOK)
	return env
}

// checkAccess fails unless the token opens just the operations that allowed picks.
func checkAccess(t *testing.T, env *streamertest.Env, who, token string, refusal int, allowed func(request, verbs string) bool) {
	t.Helper()
	for _, op := range operations {
		status, want := ask(t, env, op.request, op.body, bearer(token)).Status, allowed(op.request, op.verbs)
		// A token for another thread looks for a runId in its own.
		unseen := status == http.StatusNotFound && strings.HasSuffix(op.request, "runId=a")
		unasked := status == http.StatusNotFound && strings.HasSuffix(op.request, "/answers/none")
		if want && status >= http.StatusMultipleChoices && !unasked || !want && status != refusal && !unseen {
			t.Errorf("%s: %s %.40s gave %d; allowed: %v", who, op.request, op.body, status, want)
		}
	}
}

func nothing(string, string) bool { return false }

func TestKubernetesTokens(t *testing.T) {
	t.Parallel()
	env := startWithRun(t)
	for _, token := range []string{"", "wrong", "rwb_wrong"} {
		checkAccess(t, env, "the token "+token, token, http.StatusUnauthorized, nothing)
	}
	all := strings.Fields("get list create patch delete")
	for i, lacking := range all {
		token := env.TokenWith(rbacv1.PolicyRule{Verbs: append(all[:i:i], all[i+1:]...)})
		checkAccess(t, env, "without "+lacking, token, http.StatusForbidden, func(_, verbs string) bool { return !strings.Contains(verbs, lacking) })
	}
	named := env.TokenWith(rbacv1.PolicyRule{Verbs: []string{"get"}, ResourceNames: []string{"a"}})
	ask(t, env, "GET /runs/a/events", "", bearer(named)).want(http.StatusOK)
	ask(t, env, "GET /runs/b/events", "", bearer(named)).problem(http.StatusForbidden, "may not get agentruns")
	ask(t, env, "GET /sandboxes/app/threads/t/messages", "", bearer(named)).want(http.StatusForbidden)
	ask(t, env, "GET "+env.URL+"/v1/namespaces/default/runs/a/events", "").problem(http.StatusForbidden, "namespace default")
	ask(t, env, "GET /runs/a/events?access_token="+env.Token, "", bearer("")).want(http.StatusUnauthorized)
	for _, path := range []string{"/healthz", "/readyz", "/openapi.yaml"} {
		ask(t, env, "GET "+env.URL+path, "", bearer("")).want(http.StatusOK)
	}
}

func TestBrowserTokens(t *testing.T) {
	t.Parallel()
	env := startWithRun(t)
	env.CreateRun("b", "t")
	issue := func(request httpapi.TokenRequest) string {
		return expect.Must(env.NewToken(t.Context(), request)).Token
	}
	inThread := func(request, verbs string) bool {
		return request != "POST /tokens" && verbs != "list" && verbs != "delete"
	}
	thread := issue(httpapi.TokenRequest{Sandbox: "app", ThreadID: "t", Allow: httpapi.AllowedOptions{Model: []string{"haiku"}}, Labels: map[string]string{"user": "ann"}})
	checkAccess(t, env, "the thread", thread, http.StatusForbidden, inThread)
	checkAccess(t, env, "read-only", issue(httpapi.TokenRequest{Sandbox: "app", ThreadID: "t", ReadOnly: true}), http.StatusForbidden,
		func(request, verbs string) bool { return inThread(request, verbs) && verbs == "get" })
	checkAccess(t, env, "the run", issue(httpapi.TokenRequest{Run: "a"}), http.StatusForbidden, func(request, _ string) bool {
		return strings.Contains(request, "/runs/a/") || strings.HasSuffix(request, "runId=a") || strings.HasSuffix(request, "/cancel")
	})
	checkAccess(t, env, "another run", issue(httpapi.TokenRequest{Run: "b"}), http.StatusForbidden, nothing)
	checkAccess(t, env, "another Sandbox", issue(httpapi.TokenRequest{Sandbox: "other", ThreadID: "t"}), http.StatusForbidden, nothing)
	checkAccess(t, env, "another thread", issue(httpapi.TokenRequest{Sandbox: "app", ThreadID: "u"}), http.StatusForbidden, nothing)
	ask(t, env, "GET "+env.URL+"/v1/namespaces/default/sandboxes/app/chat?threadId=t", "", bearer(thread)).want(http.StatusForbidden)
	ask(t, env, "GET /runs/a/events?access_token="+thread, "", bearer("")).want(http.StatusOK)

	for _, props := range []string{`{"model":"opus"}`, `{"ref":"main"}`, `{"forkFrom":"a"}`, `{"labels":{"user":"bob"}}`, `{"labels":{"role":""}}`} {
		ask(t, env, "POST "+chatPath, chatBody("t", "r", `"Go."`, props), bearer(thread)).problem(http.StatusForbidden, "does not allow forwardedProps")
	}
	_, run := startChat(t, env, chatBody("t", "r", `"Go."`, `{"model":"haiku"}`), bearer(thread))
	expect.Same(t, "labels", run.Object.Labels, map[string]string{"user": "ann"})

	brief := issue(httpapi.TokenRequest{Run: "a", TTLSeconds: 1})
	expect.Eventually(t, "a token to expire", func() bool {
		return strings.Contains(ask(t, env, "GET /runs/a/patch", "", bearer(brief)).text(), "has expired")
	})
	checkAccess(t, env, "an expired token", brief, http.StatusUnauthorized, nothing)
	for body, words := range map[string]string{
		`{}`: "either", `{"run":"a","threadId":"t"}`: "either", `{"run":"a","read_only":true}`: "read_only", `{"run":"a","ttlSeconds":90000}`: "ttlSeconds",
		`{"kind":"nats","run":">"}`: "not a valid run", `{"kind":"nats","threadId":"t"}`: "not to a Sandbox or a thread", `{"kind":"x"}`: "kind",
	} {
		ask(t, env, "POST /tokens", body).problem(http.StatusBadRequest, words)
	}
}

func TestEveryRouteRefusesAnotherTenantsTokens(t *testing.T) {
	t.Parallel()
	env := startWithRun(t)
	// The same root key signs the tokens of all namespaces.
	other := streamertest.Start(t, cluster, func(o *streamer.Options) { o.Authority = env.NATS.Authority })
	thread := expect.Must(other.NewToken(t.Context(), httpapi.TokenRequest{Sandbox: "app", ThreadID: "t"}))
	checkAccess(t, env, "another tenant", other.Token, http.StatusForbidden, nothing)
	checkAccess(t, env, "another tenant's thread", thread.Token, http.StatusForbidden, nothing)
}

func TestAStreamerOfOneNamespaceServesNoOther(t *testing.T) {
	t.Parallel()
	env := startWithRun(t)
	for namespace, status := range map[string]int{env.Namespace: http.StatusOK, "default": http.StatusForbidden} {
		env.Stop()
		env.Options.Namespace = namespace
		env.Serve()
		ask(t, env, "GET /sandboxes/app/threads/t/runs", "").want(status)
	}
}

func TestNATSCredentialsCanOnlySubscribe(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	token := expect.Must(env.NewToken(t.Context(), httpapi.TokenRequest{Kind: httpapi.TokenNATS}))
	refused := make(chan error, 2)
	conn := expect.Must(nats.Connect(token.NATSURL, nats.UserCredentialBytes([]byte(token.Credentials)),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refused <- err })))
	defer conn.Close()
	events := expect.Must(conn.SubscribeSync(token.Subject))
	run := env.CreateRun("a", "t")
	expect.Must(conn.SubscribeSync("runwire.run.default.>"))
	expect.NoError(t, conn.Publish(run.Subject(), []byte("forged")))
	for range 2 {
		if err := <-refused; !errors.Is(err, nats.ErrPermissionViolation) {
			t.Error(err)
		}
	}
	run.Start()
	expect.Same(t, "the first message", string(expect.Must(events.NextMsgWithContext(t.Context())).Data), logged(t, env, run)[0].Data)
}

func TestCORSIsByAllowList(t *testing.T) {
	t.Parallel()
	const app = "https://app.example.com"
	for want, allowed := range map[string][]string{"": nil, app: {app + "/"}} {
		env := streamertest.Start(t, cluster, func(o *streamer.Options) { o.AllowedOrigins = allowed })
		preflight := func(origin string) string {
			return ask(t, env, "OPTIONS "+chatPath, "", bearer(""), "Origin: "+origin, "Access-Control-Request-Method: POST",
				"Access-Control-Request-Headers: authorization,content-type,last-event-id,x-run-id").Header.Get("Access-Control-Allow-Origin")
		}
		expect.Same(t, "the app's origin", preflight(app), want)
		expect.Same(t, "another origin", preflight("https://other.example.com"), "")
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	certFile, keyFile := filepath.Join(t.TempDir(), "crt"), filepath.Join(t.TempDir(), "key")
	expect.NoError(t, errors.Join(err, os.WriteFile(certFile, certificate, 0o600), os.WriteFile(keyFile, key, 0o600)))
	env := streamertest.Start(t, cluster, func(o *streamer.Options) { o.TLSCertFile, o.TLSKeyFile = certFile, keyFile })
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	env.URL = strings.Replace(env.URL, "http:", "https:", 1)
	env.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}

	run, count := env.CreateRun("a", "t").Start(), 0
	for _, err := range env.Run("a").Events(t.Context()) {
		if count++; expect.Must(count, err) == 1 {
			run.Finish()
		}
	}
	expect.Same(t, "events", count, 2)
}
