package integration

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

func TestARunWhosePodFailsEndsWithItsWorkKept(t *testing.T) {
	kill := func(container string) func(*scene.Scene, string) {
		return func(s *scene.Scene, pod string) {
			s.Must(syscall.Kill(s.PID(s.T, s.Namespace, pod, container), syscall.SIGKILL))
		}
	}
	for words, fault := range map[string]func(*scene.Scene, string){
		"was deleted":   (*scene.Scene).DeletePod,
		"was restarted": kill("sidecar"),
		"ontainer":      kill("agent"),
	} {
		t.Run(words, func(t *testing.T) {
			s := parallel(t)
			s.Sandbox(s.Repo().AsWorkspace)
			starts := filepath.Join(t.TempDir(), "starts")
			run := s.Run("first", "echo start >> "+starts+"; echo work > file; echo started; "+forever, inThread).Says("started")
			fault(s, run.Shows(v1alpha1.ReasonRunning, "").Status.Pod)
			expect.Contains(t, run.Fails(event.CodePodLost, words).Patch(), "+work")
			s.Run("second", "cat file "+starts, inThread).Prints("work\nstart\n")
		})
	}
}

func TestAPodThatIsDeletedAsItWarmsFailsItsRunAsLost(t *testing.T) {
	s := parallel(t)
	s.Sandbox(warm(1), func(spec *sandboxSpec) { spec.Lifecycle.MaxPods, spec.Workspace.Setup = 1, []string{forever} })
	s.Eventually("a pod", func() bool { return len(s.Pods()) > 0 })
	run := s.Run("a", "true").Says("setup: Running setup line 1")
	pod := s.Pods()[0].Name
	s.DeletePod(pod)
	run.Fails(event.CodePodLost, pod)
}

// The tests below stop the controller, and so run alone.

func TestRunsOutliveTheController(t *testing.T) {
	s := scene.New(t, &runwire)
	s.Sandbox()
	starts := filepath.Join(t.TempDir(), "starts")
	gate, lateGate := s.Gate(), s.Gate()
	ends := s.Run("z", "echo z >> "+starts+"; echo started; "+gate.Wait, inThread).Says("started")
	queued := []*scene.Run{s.Run("y", "echo y >> "+starts, inThread), s.Run("x", "echo x >> "+starts, inThread)}
	goesOn := s.Run("goes-on", "echo started; "+lateGate.Wait+"; echo done").Says("started")
	deleted := s.Run("deleted", "echo started; "+forever).Says("started")
	deletedInQueue := s.Run("deleted-in-queue", "echo never >> "+starts, inThread).Says("queued")
	for _, run := range queued {
		run.Shows(v1alpha1.ReasonQueued, "")
	}

	s.Must(s.StopController())
	gate.Open()
	ends.Ending()
	s.Must(s.Client.Delete(t.Context(), deleted.AgentRun))
	s.Must(s.Client.Delete(t.Context(), deletedInQueue.AgentRun))
	s.StartController()

	ends.Succeeds()
	queued[1].Succeeds()
	lateGate.Open()
	goesOn.Prints("started\ndone\n")
	for _, run := range []*scene.Run{deleted, deletedInQueue} {
		if ending, ok := run.Ending().(*event.RunFinished); !ok || !ending.Cancelled() {
			t.Errorf("run %s ended with %+v", run.Name, ending)
		}
	}
	if got, _ := os.ReadFile(starts); string(got) != "z\ny\nx\n" {
		t.Errorf("the agents started as %q", got)
	}
	if queued[1].Status.Pod != ends.Status.Pod {
		t.Error("the thread lost its pod")
	}
}

func TestAWarmPoolOutlivesTheController(t *testing.T) {
	s := scene.New(t, &runwire)
	pool := awaitPool(s, s.Sandbox(warm(1)), 1)
	s.Must(s.StopController())
	run := s.Run("a", "true")
	s.StartController()
	if run.Succeeds().Status.Pod != pool[0] {
		t.Errorf("the run had pod %s, and not the warm %s", run.Status.Pod, pool[0])
	}
}
