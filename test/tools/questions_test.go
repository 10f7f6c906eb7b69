package tools

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

// It is not parallel, as it stops the controller.
func TestAnApprovalOutlastsTheController(t *testing.T) {
	s, server := withTools(t, askBeforeDrop)
	run := s.Run("a", call("drop", none))
	q := question(run, "drop")
	expect.Same(t, "the phase", run.Status.Phase, v1alpha1.PhaseWaiting)
	expect.Same(t, "the question", q, v1alpha1.Question{ID: q.ID, Kind: v1alpha1.QuestionApproval, Tool: "db/drop", Input: "{}", Deadline: q.Deadline})
	expect.Same(t, "calls of drop", server.Drops.Load(), 0)

	s.Must(s.StopController())
	answer(s, run, q.ID, v1alpha1.Answer{Approved: new(true)})
	s.StartController()
	expect.Same(t, "the events", outline(run.Prints("dropped\n")), []string{"call drop", "approval-requested", "result"})
	expect.Same(t, "the approval's id", scene.Values[event.ApprovalRequested](run)[0].Approval.ID, q.ID)
	expect.Same(t, "the open questions", run.Status.Questions, nil)
	expect.Same(t, "the answers", run.Status.Answers, []v1alpha1.SettledQuestion{{ID: q.ID, Tool: "db/drop", Outcome: "Approved", By: "field manager tools.test"}})
}

func TestNoAnswerMeansNo(t *testing.T) {
	t.Parallel()
	s, server := withTools(t, askBeforeDrop, func(spec *sandboxSpec) { spec.Policy.AnswerTimeout = &metav1.Duration{Duration: time.Second} })
	run := s.Run("a", call("drop", none)+"true").Succeeds()
	expect.Same(t, "the events", outline(run), []string{"call drop", "approval-requested", "result output-error denied"})
	expect.Contains(t, run.Text(), "nobody answered within 1s")
	expect.Same(t, "the outcome", run.Status.Answers[0].Outcome, "Expired")
	expect.Same(t, "calls of drop", server.Drops.Load(), 0)
}

func TestOnlyAYesLetsACallRun(t *testing.T) {
	t.Parallel()
	s, server := withTools(t, askBeforeDrop)
	for _, c := range []struct {
		name, outcome, says string
		given               v1alpha1.Answer
	}{
		{"no", "Denied", "the user refused it", v1alpha1.Answer{Approved: new(false)}},
		{"result", "Invalid", "the answer was of the wrong kind", v1alpha1.Answer{Result: new("yes")}},
	} {
		run := s.Run(c.name, execute("await external_drop({})")+"true", scene.InThread("t"))
		answer(s, run, question(run, "drop").ID, c.given)
		expect.Contains(t, run.Succeeds().Text(), c.says)
		expect.Same(t, "the outcome", run.Status.Answers[0].Outcome, c.outcome)
	}
	run := s.Run("cancelled", call("drop", none), scene.InThread("t"))
	question(run, "drop")
	expect.Same(t, "the events", outline(run.Cancel().IsCancelled()), []string{"call drop", "approval-requested", "result output-error cancelled"})
	expect.Same(t, "the outcome", run.Status.Answers[0].Outcome, "Withdrawn")
	expect.Same(t, "calls of drop", server.Drops.Load(), 0)
}

func TestAClientToolWaitsForItsResult(t *testing.T) {
	t.Parallel()
	s := scene.New(t, &runwire)
	s.Sandbox()
	run := s.Run("a", call("pick_colour", map[string]int{"of": 3}), withColourPicker, scene.InThread("t"))
	q := question(run, "pick_colour")
	expect.Same(t, "the input", q.Input, `{"of":3}`)
	answer(s, run, q.ID, v1alpha1.Answer{Result: new("teal")})
	expect.Same(t, "the events", outline(run.Prints("teal\n")), []string{"call pick_colour", "tool-input-available", "result"})
	expect.Contains(t, s.Run("b", call("pick_colour", none)+"true", scene.InThread("t")).Succeeds().Text(), "no tool is on offer")
}

func TestAnApprovalNamesTheToolsServer(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t, askBeforeDrop, withTwinServer("prod"))
	run := s.Run("a", call("drop", none)+execute("await external_prod_drop({})"))
	for _, tool := range []string{"db/drop", "prod/drop"} {
		q := question(run, tool)
		expect.Same(t, "the tool", q.Tool, tool)
		answer(s, run, q.ID, v1alpha1.Answer{Approved: new(true)})
	}
	var asked []string
	for _, request := range scene.Values[event.ApprovalRequested](run.Succeeds()) {
		asked = append(asked, request.ToolName+" of "+request.ServerID)
	}
	expect.Same(t, "the requests", asked, []string{"drop of db", "drop of prod"})
}
