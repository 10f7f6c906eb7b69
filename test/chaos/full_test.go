//go:build chaos && linux

package chaos

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/test/scene"
)

// enough is more lines than fit in the rest of a disk's last pages.
const enough = 100_000

// stalls has an agent print into a full disk, and returns its run.
func (s *stack) stalls(full disk) (run *witnessed, makeRoom func()) {
	gate := s.Gate()
	run = s.start("run", "t", "echo work > file; seq 9; "+gate.Wait+"; seq 10 100000", numbers(enough))
	run.Says("9\n")
	makeRoom = full.fill()
	s.T.Cleanup(makeRoom)
	gate.Open()
	return run, makeRoom
}

func TestFullDisks(t *testing.T) {
	s := newStack(t, 1)
	s.scenario("the pod's", func(s *stack) {
		run, makeRoom := s.stalls(s.nodeDisk)
		run.Shows(v1alpha1.ReasonLogUnavailable, "no space left")
		makeRoom()
		run.verify()
	})
	s.scenario("the database's", func(s *stack) {
		run, makeRoom := s.stalls(s.dataDisk)
		run.Succeeds()
		s.Eventually("the streamer to say why", func() bool { return strings.Contains(s.streamer.output(), "No space left") })
		if _, err := s.caller().Messages(s.T.Context(), scene.SandboxName, "t", client.Paging{}); err == nil || !strings.Contains(err.Error(), "full") {
			s.T.Errorf("asking for a transcript that cannot be stored gave %v", err)
		}
		makeRoom()
		s.awaitTranscripts()
		run.verify()
	})
	s.scenario("JetStream's", func(s *stack) {
		run, makeRoom := s.stalls(s.natsDisk)
		run.Shows(v1alpha1.ReasonLogUnavailable, "disk is full")
		makeRoom()
		// NATS takes no more writes until it is restarted, which is up to the chart's probe.
		chart, err := os.ReadFile("../../charts/runwire/templates/nats.yaml")
		s.Must(err)
		probe := regexp.MustCompile(`livenessProbe: .*?(/healthz[^",{]*)`).FindSubmatch(chart)
		if _, alive := get(s.natsMonitors[0], string(probe[1])); alive {
			s.T.Errorf("the liveness probe %s would not restart NATS", probe[1])
		}
		s.nats[0].kill()
		s.nats[0].start()
		run.verify()
	})
}

func TestOneTenantsFloodLeavesTheOthersAlone(t *testing.T) {
	s := newStack(t, 1, "--log-bytes=300000")
	quiet := s.tenant()
	s.Sandbox()
	quiet.Sandbox()
	before, own := quiet.start("before", "t", "seq 9", numbers(9)).verify(), s.start("before", "t", "seq 9", numbers(9)).verify()

	flood := s.start("flood", "t", "seq 100000", numbers(enough))
	flood.Shows(v1alpha1.ReasonLogUnavailable, "full")
	// Not even this one's first event fits, so its ending has to wait too.
	late := s.Run("late", "# "+strings.Repeat("long ", 20_000)).Shows(v1alpha1.ReasonLogUnavailable, "full").Cancel()
	quiet.start("during", "t", "seq 9", numbers(9)).verify()
	before.verify()
	own.verify()

	s.controller.kill()
	s.controller.args = append(s.controller.args, "--log-bytes=100000000")
	s.startController()
	flood.verify()
	late.IsCancelled()
}
