package integration

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

var inThread = scene.InThread("any id: *.>/é")

func pushTo(branch v1alpha1.GitRef) func(*runSpec) {
	return func(spec *runSpec) { spec.Push = &v1alpha1.Push{Branch: branch} }
}

func noIdlePods(spec *sandboxSpec) { spec.Lifecycle.IdleTimeout = &metav1.Duration{} }

// withMemory makes the agent a stand-in for Claude Code that keeps its prompts in its session's
// file, and answers with them all.
func withMemory(spec *sandboxSpec) {
	spec.Harness = v1alpha1.Harness{Name: "claude-code", Command: []string{"sh", "-c", `
session=s$$; for arg; do [ "$last" = --resume ] && session=$arg; case $arg in --resume=*) session=${arg#*=};; esac; last=$arg; done
mkdir -p ~/.claude/projects; memory=~/.claude/projects/$session
while read -r line; do case $line in
*control_request*) echo "$line" | sed 's/.*"request_id":\("[^"]*"\).*/{"type":"control_response","response":{"subtype":"success","request_id":\1}}/';;
*) echo "$line" | sed -n 's/.*\(word-[a-z]*\).*/\1/p' | tr '\n' ' ' >> "$memory"
   echo '{"type":"system","subtype":"init","session_id":"'$session'"}'
   echo '{"type":"assistant","message":{"id":"m'$$'","content":[{"type":"text","text":"'"$(cat "$memory")"'"}]}}'
   echo '{"type":"result","subtype":"success","session_id":"'$session'"}';;
esac; done`, "claude"}}
}

func TestRunsOfAThreadGoInOrderOnOnePod(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	gate := s.Gate()
	runs := []*scene.Run{s.Run("z", gate.Wait+"; echo z >> log", inThread)}
	for _, name := range []string{"y", "x", "w"} {
		runs = append(runs, s.Run(name, "echo "+name+" >> log; cat log", inThread))
	}
	runs[3].Shows(v1alpha1.ReasonQueued, "run x").Says("queued: Waiting for run x")
	runs[2].Cancel().IsCancelled()
	gate.Open()
	expect.Contains(t, runs[3].Prints("z\ny\nw\n").Patch(), "+z\n+y\n+w\n")
	if pods := s.Pods(); len(pods) != 1 || pods[0].Name != runs[0].Succeeds().Status.Pod {
		t.Errorf("the thread has %d pods", len(pods))
	}
}

func TestAThreadResumesOnANewPod(t *testing.T) {
	for name, lose := range map[string]func(*sandboxSpec){
		"after idleTimeout":  noIdlePods,
		"with reuse none":    func(spec *sandboxSpec) { spec.Lifecycle.Reuse = v1alpha1.ReuseNone },
		"when it is deleted": nil,
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			repo := s.Repo()
			s.Sandbox(repo.AsWorkspace, func(spec *sandboxSpec) {
				if spec.Workspace.Setup = []string{"cat README.md > ~/seen-by-setup"}; lose != nil {
					lose(spec)
				}
			})
			first := s.Run("first", "echo one >> README.md; git commit -qam 'By the agent'; echo loose > new", inThread).Succeeds()
			repo.Commit("README.md", "moved on\n")
			if lose == nil {
				s.DeletePod(first.Status.Pod)
			}
			awaitNoPods(s)
			second := s.Run("second", "cat ~/seen-by-setup new; git log -1 --format=%s; git status --short", inThread).
				Prints("hello\none\nloose\nBy the agent\n?? new\n")
			expect.Contains(t, second.Progress(), "restoring: ")
			if second.Status.Commit != first.Status.Commit || second.Patch() != first.Patch() {
				t.Errorf("the baseline or the patch has moved:\n%s", second.Patch())
			}
		})
	}
}

func TestReuseNoneGivesEachQueuedRunAFreshPod(t *testing.T) {
	s := parallel(t)
	s.Sandbox(func(spec *sandboxSpec) { spec.Lifecycle.Reuse = v1alpha1.ReuseNone })
	first, second := s.Run("first", "touch ~/left kept", inThread), s.Run("second", "ls . ~ | grep -e left -e kept", inThread)
	if second.Prints("kept\n").Status.Pod == first.Succeeds().Status.Pod {
		t.Error("both had one pod")
	}
}

func TestASessionIDContinuesItsThreadAndAForkHasItsOwn(t *testing.T) {
	s := parallel(t)
	s.Sandbox(withMemory, noIdlePods)
	bySession := func(run *scene.Run) func(*runSpec) {
		ids := scene.Values[event.SessionID](run)
		if len(ids) != 1 || ids[0].SessionID != run.Status.SessionID {
			t.Fatalf("run %s sent %v, and its status has %q", run.Name, ids, run.Status.SessionID)
		}
		return func(spec *runSpec) { spec.SessionID = ids[0].SessionID }
	}
	first := s.Run("first", "word-a").Prints("word-a ")
	second := s.Run("second", "word-b", bySession(first)).Prints("word-a word-b ")
	if second.Status.ThreadID != first.Status.ThreadID || second.Events[0].(*event.RunStarted).ThreadID != first.Status.ThreadID {
		t.Errorf("the second run is in thread %q", second.Status.ThreadID)
	}
	s.Run("mixed", "word-x", bySession(first), inThread).Fails(event.CodeInvalidRun, "another thread")

	fork := s.Run("fork", "word-c", func(spec *runSpec) { spec.ForkFrom = "first" }).Prints("word-a word-c ")
	s.Run("third", "word-d", bySession(second)).Prints("word-a word-b word-d ")
	s.Must(s.Log.PurgeThread(t.Context(), runlog.ThreadOf(s.Namespace, scene.SandboxName, first.Status.ThreadID)))
	awaitNoPods(s)
	s.Run("after-fork", "word-e", bySession(fork)).Prints("word-a word-c word-e ")
}

func TestASessionHearsOnceThatItsInstructionsHaveChanged(t *testing.T) {
	s := parallel(t)
	sandbox := s.Sandbox(withMemory)
	s.Run("first", "word-a", inThread).Succeeds()
	s.Edit(sandbox, func() { sandbox.Spec.Harness.Instructions = "word-new" })
	s.AwaitSandbox(sandbox, v1alpha1.ReasonReady)
	// The stand-in remembers the last word of each prompt that it gets.
	s.Run("second", "Go on.", inThread).Prints("word-a word-new ")
	expect.Lacks(t, strings.TrimPrefix(s.Run("third", "Go on.", inThread).Succeeds().Text(), "word-a word-new "), "word-new")
}

func TestARestoreReplacesTheSessionFilesThatThePodHad(t *testing.T) {
	s := parallel(t)
	s.Sandbox(withMemory, noIdlePods, func(spec *sandboxSpec) {
		// Each pod makes a file of its own name, and the agent adds their number to its answer.
		spec.Workspace.Setup = []string{"mkdir -p ~/.claude/projects; mktemp ~/.claude/projects/journal.XXXXXX"}
		spec.Harness.Command[2] = strings.Replace(spec.Harness.Command[2], `cat "$memory"`, `cat "$memory"; ls ~/.claude/projects | grep -c journal`, 1)
	})
	s.Run("first", "word-a", inThread).Prints("word-a 1")
	awaitNoPods(s)
	s.Run("second", "word-b", inThread).Prints("word-a word-b 1")
}

func TestAForkStartsFromThatRunsFiles(t *testing.T) {
	s := parallel(t)
	s.Sandbox(s.Repo().AsWorkspace)
	s.Run("first", "echo one > file", inThread)
	fork := s.Run("fork", "echo fork >> file; cat file", func(spec *runSpec) { spec.ForkFrom = "first" })
	s.Run("second", "echo two >> file; cat file", inThread).Prints("one\ntwo\n")
	expect.Contains(t, fork.Prints("one\nfork\n").Patch(), "+one\n+fork\n")
	s.Run("into-old-thread", "true", inThread, func(spec *runSpec) { spec.ForkFrom = "first" }).Fails(event.CodeInvalidRun, "has had runs")
}

func TestALostCheckpointNeverStartsAnEmptyWorkspace(t *testing.T) {
	for name, keepHead := range map[string]bool{"missing": false, "damaged": true} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			s.Sandbox(noIdlePods)
			first := s.Run("first", "echo work > file", inThread).Succeeds()
			awaitNoPods(s)
			thread := runlog.ThreadOf(s.Namespace, scene.SandboxName, first.Status.ThreadID)
			head, err := s.Log.Head(t.Context(), thread)
			s.Must(err)
			s.Must(s.Log.PurgeThread(t.Context(), thread))
			if keepHead {
				s.Must(s.Log.Advance(t.Context(), thread, head))
			}
			if run := s.Run("second", "echo ran", inThread).Fails(event.CodeCheckpointFailed, "missing"); run.Text() != "" {
				t.Error("the agent ran")
			}
		})
	}
}

func TestASetupLineThatCannotBeRepeatedIsExplained(t *testing.T) {
	s := parallel(t)
	s.Sandbox(s.Repo().AsWorkspace, func(spec *sandboxSpec) {
		spec.Lifecycle.Reuse, spec.Workspace.Setup = v1alpha1.ReuseNone, []string{"mkdir out\r\ntrue\r\n"}
	})
	s.Run("first", "echo work > out/file", inThread).Succeeds()
	s.Run("second", "true", inThread).Fails(event.CodeSetupFailed, "safe to repeat")
}

func TestAThreadKeepsItsBaseline(t *testing.T) {
	s := parallel(t)
	repo := s.Repo()
	repo.Git("tag", "v1")
	repo.Commit("README.md", "newer\n")
	s.Sandbox(repo.AsWorkspace)
	on := func(ref v1alpha1.GitRef) func(*runSpec) { return func(spec *runSpec) { spec.Ref = ref } }
	s.Run("first", "cat README.md", inThread, on("v1")).Prints("hello\n")
	s.Run("other", "true", inThread, on("main")).Fails(event.CodeInvalidRun, "started on v1")
	s.Run("same", "cat README.md", inThread, on("v1")).Prints("hello\n")
}

func TestAChangedSandboxReachesAThreadsNextTurn(t *testing.T) {
	s := parallel(t)
	sandbox := s.Sandbox()
	gate := s.Gate()
	first := s.Run("first", "echo work > file; echo started; "+gate.Wait, inThread).Says("started")
	s.Edit(sandbox, func() { sandbox.Spec.Workspace.Setup = []string{"echo new > ~/setup"} })
	s.AwaitSandbox(sandbox, v1alpha1.ReasonReady)
	gate.Open()
	first.Succeeds()
	s.Run("second", "cat file ~/setup", inThread).Prints("work\nnew\n")
}

func TestEachTurnAddsACommitToTheBranch(t *testing.T) {
	s := parallel(t)
	repo := s.Repo()
	s.Sandbox(repo.AsWorkspace, noIdlePods)
	push := pushTo("agent/docs")
	if run := s.Run("nothing", "true", inThread, push).Succeeds(); run.Status.Branch != "" || repo.Git("branch", "--list", "agent/*") != "" {
		t.Error("a run that changed nothing pushed")
	}
	s.Run("failed", "echo 0 > file; exit 1", inThread, push).Fails(event.CodeAgentFailed)
	for i := 1; i <= 2; i++ {
		run := s.Run(fmt.Sprint("turn-", i), fmt.Sprintf("echo %d >> file\n# and more", i), inThread, push).Succeeds()
		if run.Status.Branch != "agent/docs" {
			t.Errorf("status.branch is %q", run.Status.Branch)
		}
	}
	if got := repo.Git("log", "--format=%s", "main..agent/docs") + "\n" + repo.Git("show", "agent/docs:file"); !strings.HasPrefix(got, "echo 2 >> file") ||
		strings.Count(got, "echo") != 2 || !strings.HasSuffix(got, "\n0\n1\n2") {
		t.Errorf("the branch has:\n%s", got)
	}

	before := repo.Git("rev-parse", "agent/docs")
	expect.Contains(t, s.Run("rival", "echo rival > file", push).Fails(event.CodePushFailed, "agent/docs").Patch(), "+rival")
	if repo.Git("rev-parse", "agent/docs") != before {
		t.Error("the branch was forced")
	}
}
