//go:build e2e

package e2e

import (
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/test/expect"
)

// syncAsGitOps does what a GitOps tool does. It writes as Helm, so that Helm can take over afterwards.
func syncAsGitOps(t *testing.T, flags ...string) {
	t.Helper()
	mustExecute(t, render(t, flags...), "kubectl", "apply", "--server-side", "--force-conflicts", "--field-manager=helm", "--filename=-")
	awaitRollout(t)
}

func TestABackupRestoresAThreadInAnInstallMadeByGitOps(t *testing.T) {
	n := newNamespace(t)
	n.create(newSandbox("app", shell))
	n.start("before", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "kept", Prompt: "echo remember $((6 * 7)) | tee note"})
	n.awaitTranscript("app", "kept", "remember 42")
	n.phase("before", v1alpha1.PhaseSucceeded)
	backup := filepath.Join(t.TempDir(), "backup")
	mustExecute(t, "", "../../hack/backup.sh", "save", backup)
	rootKey := func() string {
		return system(t, "get", "secret/runwire-credentials", "--output=jsonpath={.metadata.uid}")
	}

	t.Cleanup(func() {
		if err := install("--take-ownership", "--force-conflicts"); err != nil {
			t.Error(err)
		}
	})
	n.kubectl("delete", "agentruns,sandboxes,pods", "--all", "--wait=false", "--grace-period=1")
	mustExecute(t, "", "kubectl", "delete", "agentruns", "--all", "--all-namespaces") // those of earlier tests too
	uninstall(t)
	system(t, "delete", "secret/runwire-credentials", "pvc/runwire-nats", "pvc/runwire-streamer")
	syncAsGitOps(t)
	mustExecute(t, "", "../../hack/backup.sh", "restore", backup)
	key := rootKey()
	syncAsGitOps(t, "--set", "streamer.logRetention=25h")
	if rootKey() != key {
		t.Error("an upgrade made a new root key")
	}

	n.create(newSandbox("app", shell))
	n.start("after", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "kept", Prompt: "sed s/remember/recall/ note"})
	if got := n.resultOf("after"); got != "recall 42" {
		t.Errorf("the thread's file gave %q", got)
	}
	n.awaitTranscript("app", "kept", "remember 42", "recall 42")
	if events := n.events("before"); events[len(events)-1].Type() != event.TypeRunFinished {
		t.Errorf("the earlier run's log ends with %+v", events[len(events)-1])
	}
}

func TestANewRootKeyVoidsOldCredentialsAndKeepsAllWork(t *testing.T) {
	n := newNamespace(t)
	n.create(newSandbox("app", shell))
	n.start("cut", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "kept", Prompt: "echo remember $((6 * 7)) | tee note; sleep 600"})
	n.start("queued", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "kept", Prompt: "sed s/remember/recall/ note"})
	n.awaitTranscript("app", "kept", "remember 42")
	app := expect.Must(n.client().NewToken(t.Context(), httpapi.TokenRequest{Kind: httpapi.TokenNATS}))
	browser := *n
	browser.token = expect.Must(n.client().NewToken(t.Context(), httpapi.TokenRequest{Sandbox: "app", ThreadID: "kept"})).Token
	use := func() (overNATS, overHTTP error) {
		conn, overNATS := nats.Connect(forward(t, systemNamespace, component("nats"), 4222), nats.UserCredentialBytes([]byte(app.Credentials)), nats.Timeout(patience))
		conn.Close()
		body, overHTTP := browser.open(http.MethodGet, "/sandboxes/app/threads/kept/messages", "*/*", "")
		if overHTTP == nil {
			body.Close()
		}
		return overNATS, overHTTP
	}
	expect.NoError(t, errors.Join(use()))

	mustExecute(t, "", "../../hack/replace-key.sh")
	awaitRollout(t)

	if overNATS, overHTTP := use(); !errors.Is(overNATS, nats.ErrAuthorization) || overHTTP == nil || !strings.Contains(overHTTP.Error(), "401") {
		t.Errorf("the old credentials gave %v and %v", overNATS, overHTTP)
	}
	n.phase("cut", v1alpha1.PhaseFailed)
	expect.Same(t, "what the next turn found", n.resultOf("queued"), "recall 42")
	if patch := n.get("/runs/cut/patch"); !strings.Contains(patch, "+remember 42") {
		t.Errorf("the patch of the run that was cut is %q", patch)
	}
	n.awaitTranscript("app", "kept", "remember 42", "recall 42")
}
