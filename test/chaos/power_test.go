//go:build chaos && linux

package chaos

import (
	"io"
	"strings"
	"syscall"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
)

// loseWrites waits for the link to go deaf, and then brings NATS back without what the streams got since lastSync.
func (s *stack) loseWrites(streams string, lastSync synced, meanwhile func()) {
	s.T.Helper()
	s.Eventually("the link to go deaf", func() bool { return s.natsLink.isDeaf() && s.natsDisk.hasGrown(streams, lastSync) })
	meanwhile()
	s.nats[0].kill()
	s.natsDisk.rollBack(streams, lastSync)
	s.natsLink.mend()
	s.nats[0].start()
}

func (w *witnessed) endsUnfinished() {
	w.stack.T.Helper()
	if w.Ending(); w.isFinished() {
		w.stack.T.Errorf("run %s is Finished before NATS can have synced it", w.Name)
	}
}

// scenario runs a test in a namespace of its own, on the stack's processes.
func (s *stack) scenario(name string, test func(*stack)) {
	parent := s.T
	defer func() { s.T = parent }()
	parent.(*testing.T).Run(name, func(t *testing.T) {
		s.T, s.Namespace = t, s.Runwire.Namespace(t)
		t.Cleanup(s.natsLink.mend)
		s.Sandbox()
		test(s)
	})
}

func TestPowerCuts(t *testing.T) {
	s := newStack(t, 1)
	for name, streams := range map[string]string{"all": "*", "the log": "*LOG*", "the checkpoint": "*THREADS*"} {
		s.scenario("a run's end is lost in "+name, func(s *stack) {
			gate := s.Gate()
			first := s.start("first", "t", "seq 50; "+gate.Wait+"; seq 51 99; echo one > file", numbers(99))
			first.Says("50\n")
			second := s.start("second", "t", "echo two >> file", "")
			second.Shows(v1alpha1.ReasonQueued, "")
			lastSync := s.natsDisk.blocks(streams)
			s.natsLink.goDeafAfter("Runwire-End", runlog.SyncInterval)
			gate.Open()
			s.loseWrites(streams, lastSync, first.endsUnfinished)
			first.verify()
			// Once a run is Finished, nothing more is needed of its pod.
			s.destroyPod(second.verify().Status.Pod)
			fork := s.start("fork", "f", "cat file", "one\n", func(spec *v1alpha1.AgentRunSpec) { spec.ForkFrom = "first" })
			s.start("third", "t", "cat file", "one\ntwo\n").verify()
			fork.verify()
			s.awaitTranscripts()
		})
	}

	s.scenario("a log that only the controller wrote is lost", func(s *stack) {
		s.Must(s.Log.EnsureNamespace(s.T.Context(), s.Namespace, runlog.Storage{}))
		lastSync := s.natsDisk.blocks("*")
		s.natsLink.goDeafAfter("Runwire-End", runlog.SyncInterval)
		run := s.start("refused", "t", "", "", func(spec *v1alpha1.AgentRunSpec) { spec.Ref = "needs-a-repository" })
		s.loseWrites("*", lastSync, run.endsUnfinished)
		run.verifyHit().Fails(event.CodeInvalidRun)
		s.awaitTranscripts()
	})

	for name, podDies := range map[string]bool{"a claim is lost": false, "a claim is lost with its pod": true} {
		s.scenario(name, func(s *stack) {
			pod := s.start("first", "t", "", "").verify().Status.Pod
			gate := s.Gate()
			// The claim gets through and is acknowledged, but neither the pod nor the controller is heard again.
			s.natsLink.goDeafAfter("Runwire-Writer", 0)
			lastSync := s.natsDisk.blocks("*")
			run := s.Run("second", "echo >> "+s.file("second", "starts")+"; "+gate.Wait+"; echo done", func(spec *v1alpha1.AgentRunSpec) { spec.ThreadID = "t" })
			s.loseWrites("*", lastSync, func() {
				s.Eventually("the agent to start", func() bool { return s.readFile("second", "starts") != "" })
				if podDies {
					s.destroyPod(pod)
				}
			})
			if podDies {
				run.Fails(event.CodePodLost)
			} else {
				gate.Open()
				run.Prints("done\n")
			}
			if starts := s.readFile("second", "starts"); starts != "\n" {
				s.T.Errorf("the agent started %d times", len(starts))
			}
		})
	}

	s.scenario("the sidecar is killed as it stores a checkpoint, and again as it recovers", func(s *stack) {
		s.natsLink.goDeafAfter(".chunk.", 0)
		run := s.start("first", "t", "seq 9; echo one > file", numbers(9))
		s.Eventually("the checkpoint to begin", s.natsLink.isDeaf)
		pod := s.Pods()[0].Name
		for range 2 {
			pid := s.PID(s.T, s.Namespace, pod, "sidecar")
			s.Must(syscall.Kill(pid, syscall.SIGKILL))
			s.natsLink.mend()
			s.natsLink.goDeafAfter(".chunk.", 0)
			s.Eventually("the next sidecar to store the checkpoint", func() bool {
				return s.natsLink.isDeaf() && s.PID(s.T, s.Namespace, pod, "sidecar") != pid
			})
		}
		s.natsLink.mend()
		patch, err := s.caller().Run(run.verifyHit().Name).TurnPatch(s.T.Context())
		s.Must(err)
		defer patch.Close()
		if diff, err := io.ReadAll(patch); !strings.Contains(string(diff), "+one") {
			s.T.Errorf("the turn's patch is %q, %v", diff, err)
		}
		s.start("second", "t", "cat file", "one\n").verify()
	})
}
