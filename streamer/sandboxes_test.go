package streamer_test

import (
	"encoding/json"
	"net/http"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

func TestSandboxesAreListedWithTheirPools(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	sandbox := env.CreateSandbox("api", v1alpha1.Transcript{})
	sandbox.Status.Warm, sandbox.Status.Pods = 1, 3
	if err := env.Kube.Status().Update(t.Context(), sandbox); err != nil {
		t.Fatal(err)
	}
	var list httpapi.SandboxList
	expect.Eventually(t, "the status to be listed", func() bool {
		err := json.Unmarshal([]byte(ask(t, env, "GET /sandboxes", "").want(http.StatusOK).text()), &list)
		return err == nil && len(list.Sandboxes) > 0 && list.Sandboxes[0].Pool.Pods > 0
	})
	expect.Same(t, "Sandboxes", list.Sandboxes, []httpapi.Sandbox{
		{Name: "api", Harness: "command", Pool: httpapi.Pool{Warm: 1, Pods: 3, MaxPods: 50}},
		{Name: "app", Harness: "command", Pool: httpapi.Pool{MaxPods: 50}},
	})
	reader := env.TokenWith(rbacv1.PolicyRule{Verbs: []string{"get"}})
	ask(t, env, "GET /sandboxes", "", bearer(reader)).problem(http.StatusForbidden, "may not list")
}
