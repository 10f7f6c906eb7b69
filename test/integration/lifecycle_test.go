package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

func TestARunClonesSetsUpWorksAndReports(t *testing.T) {
	s := parallel(t)
	repo := s.Repo()
	s.Sandbox(repo.AsWorkspace, func(spec *sandboxSpec) {
		spec.Workspace.Files = map[string]string{"docs/AGENTS.md": "Be brief.\n"}
		spec.Workspace.Setup = []string{"echo installing; echo warning >&2", `printf '#!/bin/sh\necho tool\n' > ~/.local/bin/tool; chmod +x ~/.local/bin/tool; touch built`}
		spec.Env = []corev1.EnvVar{{Name: "GREETING", Value: "héllo"}}
		spec.FileEvents.Diff = true
	})
	run := s.Run("first", "tool; echo $GREETING; cat docs/AGENTS.md; echo more >> README.md").Prints("tool\nhéllo\nBe brief.\n")

	expect.Contains(t, run.Progress(), "starting: ", "cloning: ", "setup: Running setup line 2 of 2", "ready: ", "installing\nwarning\n")
	expect.Contains(t, run.Patch(), "+++ b/README.md", "+more")
	expect.Lacks(t, run.Patch(), "AGENTS.md", "built")
	if files, diffs := scene.Values[event.SandboxFile](run), scene.Values[event.SandboxFileDiff](run); len(files) != 1 || files[0].Path != "/workspace/README.md" || diffs[0].Diff != run.Patch() {
		t.Errorf("got the file events %v and %v", files, diffs)
	}
	status := run.Status
	if status.Commit != repo.Git("rev-parse", "HEAD") || status.Result != run.Text() || status.Subject != run.ID().Subject() ||
		status.ThreadID != string(run.UID) || *status.Changes != (v1alpha1.Changes{Files: 1, Insertions: 1}) || status.Pod != s.Pods()[0].Name {
		t.Errorf("got the status %+v", status)
	}
	s.Eventually("a Kubernetes Event", func() bool {
		var events eventsv1.EventList
		s.Must(s.Client.List(t.Context(), &events, client.InNamespace(s.Namespace)))
		return slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool { return e.Regarding.UID == run.UID && e.Reason == "Succeeded" })
	})
}

func TestCancelKillsEveryChildAndKeepsTheWork(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	run := s.Run("a", `echo work > file; nohup tail -f /dev/null >/dev/null 2>&1 & echo "$! started"; `+forever).Says("started")
	expect.Contains(t, run.Shows(v1alpha1.ReasonRunning, "").Cancel().IsCancelled().Patch(), "+work")
	child, _ := strconv.Atoi(strings.Fields(run.Text())[0])
	if err := syscall.Kill(child, 0); err == nil {
		t.Errorf("the agent's child %d is alive", child)
	}
}

func TestCancelBeforeThereIsAPod(t *testing.T) {
	s := parallel(t)
	s.Run("a", "true").Shows(v1alpha1.ReasonSandboxNotFound, "").Cancel().IsCancelled()
}

func TestCancelDuringSetup(t *testing.T) {
	s := parallel(t)
	s.Sandbox(func(spec *sandboxSpec) { spec.Workspace.Setup = []string{"echo $((6 * 7)); " + forever} })
	s.Run("a", "true").Says("42").Shows(v1alpha1.ReasonPreparing, "setup line 1").Cancel().IsCancelled()
	awaitNoPods(s)
}

func TestTimeoutKeepsTheWork(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	s.Run("warm-up", "echo work > file", scene.InThread("t")).Succeeds()
	run := s.Run("a", forever, scene.InThread("t"), func(spec *runSpec) { spec.Timeout = &metav1.Duration{Duration: 4 * time.Second} })
	expect.Contains(t, run.Fails(event.CodeTimedOut, "4s").Patch(), "+work")
}

func TestTimeoutSaysWhatTheRunWaitedFor(t *testing.T) {
	s := parallel(t)
	s.Run("a", "true", func(spec *runSpec) { spec.Timeout = &metav1.Duration{Duration: 4 * time.Second} }).
		Fails(event.CodeTimedOut, `Sandbox "app" does not exist`)
}

func TestTTLDeletesTheRunAndThenItsPod(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	run := s.Run("a", "true", func(spec *runSpec) { spec.TTLSecondsAfterFinished = new(int32(0)) })
	run.Ending()
	s.Eventually("the run to go", func() bool {
		return apierrors.IsNotFound(s.Client.Get(t.Context(), client.ObjectKeyFromObject(run), run.AgentRun))
	})
	awaitNoPods(s)
}

func TestDeletingARunEndsItsLogAndFreesItsName(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	old := s.Run("a", "echo work > file; echo started; "+forever).Says("started")
	s.Must(s.Client.Delete(t.Context(), old.AgentRun))
	s.Run("a", "ls; echo new").Prints("new\n")
	if ending, ok := old.Ending().(*event.RunFinished); !ok || !ending.Cancelled() {
		t.Errorf("the deleted run ended with %+v", ending)
	}
	expect.Contains(t, old.Patch(), "+work")
}

func TestAPromptLargerThanAMessageArrivesWhole(t *testing.T) {
	s := parallel(t)
	s.Sandbox(func(spec *sandboxSpec) { spec.Harness.Command = []string{"cat"} })
	prompt := strings.Repeat("語", 400_000)
	if run := s.Run("a", prompt).Succeeds(); strings.TrimSpace(run.Text()) != prompt || len(run.Status.Result) > event.MaxResultBytes || !strings.HasPrefix(prompt, run.Status.Result) {
		t.Errorf("got %d bytes of text and %d of result", len(run.Text()), len(run.Status.Result))
	}
}

func TestASecretsValueIsNowhere(t *testing.T) {
	s := parallel(t)
	const value = "s3cr3t-value-of-the-token"
	s.Secret("token", "value", value+"\n")
	gate := s.Gate()
	s.Sandbox(func(spec *sandboxSpec) {
		spec.Env = []corev1.EnvVar{{Name: "TOKEN", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
			LocalObjectReference: corev1.LocalObjectReference{Name: "token"}, Key: "value",
		}}}}
		spec.Workspace.Setup, spec.FileEvents.Diff = []string{"echo setup has $TOKEN"}, true
	})
	run := s.Run("a", fmt.Sprintf(`echo $TOKEN > leak; echo fine > other; printf 'half %%.9s' $TOKEN; %s; echo ${TOKEN#?????????}; echo $TOKEN >&2; exit 1`, gate.Wait))
	run.Says("half ")
	gate.Open()
	run.Fails(event.CodeAgentFailed, "[redacted]")
	all, err := json.Marshal([]any{run.Events, run.Status})
	s.Must(err)
	expect.Lacks(t, string(all), value[:9], value[9:])
	expect.Contains(t, string(all), "setup has [redacted]", "+fine", `{"path":"leak","reason":"secret"}`)
	expect.Contains(t, run.Text(), "half [redacted]")
}

func TestTheStatusNamesAFileThatThePatchLeavesOut(t *testing.T) {
	s := parallel(t)
	s.Secret("model", "key", "postgres")
	s.Sandbox(func(spec *sandboxSpec) {
		spec.Harness.BaseURL, spec.Harness.APIKey = "http://127.0.0.1:1", &v1alpha1.SecretKey{Name: "model", Key: "key"}
	})
	expect.Contains(t, s.Run("a", "echo 'image: postgres' > compose.yaml").Succeeds().Condition().Message, `leaves out "compose.yaml" (secret)`)
}

func TestAnAgentsEscapeSequencesStayOutOfTheStatus(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	run := s.Run("a", `printf '\033[31mred\033[0m\0'`).Prints("\x1b[31mred\x1b[0m\x00")
	if run.Status.Result != "red" {
		t.Errorf("status.result is %q", run.Status.Result)
	}
}

func TestADaemonOfSetupOutlivesTurns(t *testing.T) {
	s := parallel(t)
	s.Sandbox(func(spec *sandboxSpec) { spec.Workspace.Setup = []string{"tail -f /dev/null & echo $! > ~/daemon"} })
	for _, name := range []string{"a", "b"} {
		s.Run(name, "kill -0 $(cat ~/daemon) && echo alive", scene.InThread("t")).Prints("alive\n")
	}
}
