//go:build e2e

package e2e

import (
	"bufio"
	"net/http"
	"slices"
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness/harnesstest"
)

// TestHarnesses takes each real CLI through the shared scenarios, as the turns of one thread.
func TestHarnesses(t *testing.T) {
	for _, name := range harnesstest.Harnesses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newNamespace(t).startFixtures()
			f.create(f.sandbox("agent", v1alpha1.Harness{
				Name:         v1alpha1.HarnessName(name),
				Instructions: "Mind the marmots.",
				Skills:       map[string]string{"yak-herding": "---\nname: yak-herding\ndescription: Herds the yaks.\n---\nSlowly.\n"},
			}))
			thread := &harnessThread{fixtures: f}
			var first *v1alpha1.AgentRun
			for _, s := range harnesstest.Scenarios {
				if s.Resumes {
					f.kubectl("delete", "pod", first.Status.Pod)
				}
				got := thread.turn(s)
				t.Run(s.Name, func(t *testing.T) { s.Check(t, name, got) })
				switch {
				case first == nil:
					first = thread.last
					thread.wantModelSaw(s.Prompt, "Mind the marmots.", "yak-herding")
				case s.Resumes:
					thread.wantModelSaw(s.Prompt, harnesstest.Scenarios[0].Texts...)
					if now := thread.last.Status; now.Pod == first.Status.Pod || now.SessionID != first.Status.SessionID {
						t.Errorf("session %s on %s went on as %s on %s", first.Status.SessionID, first.Status.Pod, now.SessionID, now.Pod)
					}
				}
			}
			thread.cancelLeavesNoChild()
			thread.stopsPastMaxTokens()
			if log := f.modelLog(); !strings.Contains(log, modelKey) || strings.Contains(log, `runwire-`) {
				t.Errorf("the model should get the real key, and never the stand-in:\n%s", log)
			}
		})
	}
}

type harnessThread struct {
	*fixtures
	last *v1alpha1.AgentRun
}

func (h *harnessThread) ask(run, prompt string, maxTokens int64) {
	h.t.Helper()
	h.start(run, v1alpha1.AgentRunSpec{Sandbox: "agent", ThreadID: "thread", Prompt: prompt, MaxTokens: maxTokens})
	h.await(run, func(run *v1alpha1.AgentRun) bool { return run.Status.Subject != "" })
}

func (h *harnessThread) turn(s harnesstest.Scenario) harnesstest.Outcome {
	h.t.Helper()
	h.ask(s.Name, s.Prompt, 0)
	if s.Cancel {
		h.awaitText(s.Name)
		h.call(http.MethodPost, "/runs/"+s.Name+"/cancel", "*/*", "")
	}
	return h.outcome(s.Name)
}

func (h *harnessThread) awaitText(run string) {
	h.t.Helper()
	stream, err := h.open(http.MethodGet, "/runs/"+run+"/events", "application/x-ndjson", "")
	if err != nil {
		h.t.Fatal(err)
	}
	defer stream.Close()
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if strings.Contains(lines.Text(), string(event.TypeTextMessageContent)) {
			return
		}
	}
}

func (h *harnessThread) outcome(run string) harnesstest.Outcome {
	h.t.Helper()
	h.last = h.await(run, func(run *v1alpha1.AgentRun) bool { return run.Status.Phase.Finished() })
	got := harnesstest.Outcome{Events: h.events(run)}
	switch ending := got.Events[len(got.Events)-1].(type) {
	case *event.RunFinished:
		got.Usage, got.Cancelled = ending.Usage, ending.Cancelled()
	case *event.RunError:
		got.Usage, got.Failure = ending.Usage, ending
	default:
		h.t.Fatalf("the run %s ends with %s", run, ending.Type())
	}
	return got
}

// wantModelSaw checks that one request to the model held the prompt and all of the texts.
func (h *harnessThread) wantModelSaw(prompt string, texts ...string) {
	h.t.Helper()
	if !slices.ContainsFunc(h.modelRequests(), func(body string) bool {
		return strings.Contains(body, prompt) && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(body, text) })
	}) {
		h.t.Errorf("no request for %q held %q", prompt, texts)
	}
}

func (h *harnessThread) cancelLeavesNoChild() {
	h.t.Helper()
	h.ask("sleep", "Sleep a while.", 0)
	pod := h.phase("sleep", v1alpha1.PhaseRunning).Status.Pod
	sleeping := func() bool {
		names := h.kubectl("exec", pod, "--container=agent", "--", "sh", "-c", "cat /proc/[0-9]*/comm; true")
		return slices.Contains(strings.Fields(names), "sleep")
	}
	h.await("sleep", func(*v1alpha1.AgentRun) bool { return sleeping() })
	h.call(http.MethodPost, "/runs/sleep/cancel", "*/*", "")
	if got := h.outcome("sleep"); !got.Cancelled || sleeping() {
		h.t.Errorf("after a cancel: cancelled = %v, failure = %v, the command still runs = %v", got.Cancelled, got.Failure, sleeping())
	}
}

func (h *harnessThread) stopsPastMaxTokens() {
	h.t.Helper()
	h.ask("costly", "Make two files.", 200)
	got := h.outcome("costly")
	// The turn needs three calls, and the second passes the limit.
	if used := event.SumUsage(got.Usage).TotalTokens; got.Failure == nil || got.Failure.Code != event.CodeTokenLimit || used <= 200 || used > 300 {
		h.t.Errorf("with maxTokens 200: failure = %#v after %d tokens", got.Failure, used)
	}
}
