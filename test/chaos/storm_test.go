//go:build chaos && linux

package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
)

// runsAtOnce is how many runs a storm keeps under way.
const runsAtOnce = 10

// storm is runs and faults, interleaved. The seed picks both; the machine picks their exact timing.
type storm struct {
	*stack
	random *rand.Rand
	runs   []*witnessed
	// hitPods and hitRuns are those that faults were aimed at.
	hitPods, hitRuns map[string]bool
	faults           map[string]int
	lostBytes        int64
}

func (s *stack) newStorm() *storm {
	chosen := cmp.Or(*seed, rand.Uint64())
	s.T.Logf("seed %d", chosen)
	s.Sandbox(func(spec *v1alpha1.SandboxSpec) {
		spec.Lifecycle.Warm, spec.Lifecycle.MaxPods, spec.Lifecycle.IdleTimeout = 2, runsAtOnce, &metav1.Duration{Duration: 2 * time.Second}
	})
	return &storm{stack: s, random: rand.New(rand.NewPCG(chosen, 0)), hitPods: map[string]bool{}, hitRuns: map[string]bool{}, faults: map[string]int{}}
}

// rage goes through the faults in shuffled rounds, so that even a short storm has each.
func (s *storm) rage(runs, faults int, kinds map[string]func(*storm)) {
	var round []string
	for i := range faults {
		for len(s.runs) < (i+1)*runs/faults {
			s.addRun()
		}
		if len(round) == 0 {
			round = slices.Sorted(maps.Keys(kinds))
			s.random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		}
		s.pause(500 * time.Millisecond)
		kinds[round[0]](s)
		s.faults[round[0]]++
		round = round[1:]
	}
}

// pause is part of a fault: how long it lasts, or when it comes.
func (s *storm) pause(longest time.Duration) {
	time.Sleep(time.Duration(s.random.Int64N(int64(longest))))
}

func (s *storm) underWay() []*witnessed {
	return slices.DeleteFunc(slices.Clone(s.runs), (*witnessed).hasBeenRead)
}

// addRun starts a thread, or adds a turn to the last. Each turn notes itself in the workspace.
func (s *storm) addRun() {
	s.Eventually("room for a run", func() bool { return len(s.underWay()) < runsAtOnce }, stuck{s})
	name := fmt.Sprint("run-", len(s.runs))
	thread := name
	if goesOn := s.random.IntN(2) == 0; goesOn && len(s.runs) > 0 {
		thread = s.runs[len(s.runs)-1].Spec.ThreadID
	}
	steps, lines := 5+s.random.IntN(10), 1+s.random.IntN(40)
	script := fmt.Sprintf(`echo %[1]s >> turns; cp turns %[2]s
for step in $(seq 0 %[4]d); do
	[ -e %[3]s ] && kill -9 $$
	seq $((step * %[5]d + 1)) $((step * %[5]d + %[5]d)); sleep 0.1
done`, name, s.file(name, "turns"), s.file(name, "die"), steps-1, lines)
	s.runs = append(s.runs, s.start(name, thread, script, numbers(steps*lines)))
}

// stuck describes the runs under way when it is printed.
type stuck struct{ *storm }

func (s stuck) String() (text string) {
	for _, run := range s.underWay() {
		run.isFinished()
		tail, err := s.Log.Tail(s.T.Context(), run.ID())
		text += fmt.Sprintf("\n%s of %s: %+v %v %s %+v", run.Name, run.Spec.ThreadID, tail, err, run.Status.Pod, run.Condition())
	}
	return text
}

// judge checks every run, and that each turn found the files of the earlier ones that kept any.
func (s *storm) judge() {
	s.Eventually("the runs to end", func() bool { return len(s.underWay()) == 0 }, stuck{s})
	s.awaitTranscripts()
	endings, kept, events := map[string]int{}, map[string]string{}, 0
	for _, run := range s.runs {
		run.gather()
		run.hit = s.hitRuns[run.Name] || s.hitPods[run.Status.Pod] || slices.ContainsFunc(slices.Collect(maps.Keys(s.hitPods)),
			func(pod string) bool { return strings.Contains(run.Condition().Message, pod) })
		if err := run.check(); err != nil {
			s.T.Errorf("run %s: %v", run.Name, err)
		}
		thread, found := run.Spec.ThreadID, s.readFile(run.Name, "turns")
		if found != "" && found != kept[thread]+run.Name+"\n" {
			s.T.Errorf("run %s found the turns %q in its workspace, after %q", run.Name, found, kept[thread])
		}
		if patch := run.Status.Changes; run.Status.Checkpoint != "" && patch.Insertions > int64(strings.Count(kept[thread], "\n")) {
			kept[thread] += run.Name + "\n"
		} else if run.Status.Phase == v1alpha1.PhaseSucceeded {
			s.T.Errorf("run %s succeeded, and left no checkpoint with its turn", run.Name)
		}
		endings[run.Condition().Reason]++
		events += len(run.log)
	}
	s.T.Logf("%d runs with %d events: %v", len(s.runs), events, endings)
	s.T.Logf("faults: %v; power cuts took %d bytes", s.faults, s.lostBytes)
}

func TestStorm(t *testing.T) {
	s := newStack(t, 1).newStorm()
	s.rage(sized(3*len(faults), 1000), sized(len(faults), 200), faults)
	s.judge()
	s.awaitNothingLeft()
}

func TestThreeReplicasLoseTheirLeader(t *testing.T) {
	s := newStack(t, 3).newStorm()
	s.rage(sized(8, 60), sized(1, 6), map[string]func(*storm){"leader killed": (*storm).killLeader})
	s.judge()
}

func (s *storm) killLeader() {
	// This run is sure to be in the middle of its output, and must end while the server is away.
	gate := s.Gate()
	name := fmt.Sprint("across-", len(s.runs))
	run := s.start(name, name, "seq 100; "+gate.Wait+"; seq 101 200", numbers(200))
	run.Says("100\n")
	leader := s.leaderOfLog()
	leader.kill()
	gate.Open()
	if _, ok := run.Ending().(*event.RunFinished); !ok {
		s.T.Errorf("run %s ended with %+v", name, run.Events[len(run.Events)-1])
	}
	leader.start()
	run.verify()
}

func TestTurnsCreatedWhileNoControllerRunsKeepTheirOrder(t *testing.T) {
	s := newStack(t, 1)
	s.Sandbox()
	s.controller.kill()
	var last *witnessed
	for i := range 8 {
		last = s.start(fmt.Sprint("run-", 8-i), "t", fmt.Sprint("echo ", i+1, " >> file; cat file"), numbers(i+1))
	}
	s.startController()
	last.verify()
}
