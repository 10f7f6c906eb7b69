package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/policy"
)

const (
	// maxOpenQuestions and maxInputBytes keep a pod's report, and so a status, small.
	maxOpenQuestions = 64
	maxInputBytes    = 1 << 10
	maxToolBytes     = 128
	// restPatience is how long a question waits for the model to finish the calls beside it.
	restPatience = time.Minute
)

type question struct {
	control.Question
	// outcome and answer are set before done is closed.
	outcome event.AnswerOutcome
	answer  control.Answer
	done    chan struct{}
}

// Answer settles an open question. Any later answer to it changes nothing.
func (t *Turn) Answer(answer control.Answer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.open, func(q *question) bool { return q.ID == answer.ID })
	switch {
	case i < 0:
	case t.open[i].Approval == (answer.Result != nil || answer.Error != ""):
		t.settle(t.open[i], event.AnswerInvalid, answer)
	case t.open[i].Approval && answer.Approved:
		t.settle(t.open[i], event.AnswerApproved, answer)
	case t.open[i].Approval:
		t.settle(t.open[i], event.AnswerDenied, answer)
	default:
		t.settle(t.open[i], event.AnswerGiven, answer)
	}
}

func (t *Turn) settle(q *question, outcome event.AnswerOutcome, answer control.Answer) {
	if q.outcome != "" {
		return
	}
	q.outcome, q.answer = outcome, answer
	close(q.done)
	t.open = slices.DeleteFunc(t.open, func(other *question) bool { return other == q })
	t.settled = append(t.settled, event.Answer{ID: q.ID, Tool: q.Tool, Outcome: outcome, By: answer.By})
	t.report()
}

func (t *Turn) report() {
	var open []control.Question
	for _, q := range t.open {
		open = append(open, q.Question)
	}
	t.Asked(open, slices.Clone(t.settled))
}

// ask sends the notice and waits. It returns why there is no answer, or the answer.
func (t *Turn) ask(ctx context.Context, id string, call *Call, notice event.Value) (answer control.Answer, unanswered string) {
	config := &t.bridge.config
	_, approval := notice.(event.ApprovalRequested)
	q := &question{done: make(chan struct{}), Question: control.Question{
		ID: id, Approval: approval,
		Tool:  event.Abridge(config.Redact(event.QualifiedTool(call.server, call.name)), maxToolBytes),
		Input: event.Abridge(config.Redact(string(call.Args)), maxInputBytes),
	}}
	t.mu.Lock()
	// A chat client's run ends at the notice, and nothing may be open then.
	t.await(ctx, restPatience, t.view.atRest)
	q.Deadline = time.Now().Add(config.AnswerTimeout)
	if t.ended || len(t.open) >= maxOpenQuestions || len(t.open)+len(t.settled) >= control.MaxQuestions {
		t.mu.Unlock()
		return answer, fmt.Sprintf("a run may ask %d questions, and %d at a time", control.MaxQuestions, maxOpenQuestions)
	}
	t.open = append(t.open, q)
	t.cutText()
	t.emitLocked(event.NewCustom(notice))
	t.report()
	t.mu.Unlock()

	outcome := event.AnswerWithdrawn
	select {
	case <-q.done:
	case <-ctx.Done():
	case <-time.After(config.AnswerTimeout):
		outcome = event.AnswerExpired
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.settle(q, outcome, answer); q.outcome {
	case event.AnswerExpired:
		return answer, fmt.Sprintf("nobody answered within %s", config.AnswerTimeout)
	case event.AnswerWithdrawn:
		return answer, "it was broken off"
	case event.AnswerInvalid:
		return answer, "the answer was of the wrong kind: an approval takes approved, and a client tool result or error"
	case event.AnswerDenied:
		return answer, "the user refused it"
	}
	return q.answer, ""
}

// permit returns why a call may not run, or "".
func (t *Turn) permit(ctx context.Context, call *Call, decision policy.Decision) (refusal string) {
	switch decision.Verdict {
	case policy.Deny:
		return "This call was not run: the Sandbox's policy denies it by " + decision.Reason + "."
	case policy.Ask:
		id := "ap-" + strings.ToLower(rand.Text()[:12])
		notice := event.ApprovalRequested{
			ToolCallID: call.ID, ToolName: call.name, ServerID: call.server, Input: call.Args, Approval: event.Approval{ID: id, NeedsApproval: true},
		}
		if _, unanswered := t.ask(ctx, id, call, notice); unanswered != "" {
			return "This call was not run: it needs approval, and " + unanswered + "."
		}
	}
	return ""
}

func askCaller(ctx context.Context, call *Call) (*mcp.CallToolResult, error) {
	answer, unanswered := call.turn.ask(ctx, call.ID, call, event.ToolInputAvailable{ToolCallID: call.ID, ToolName: call.name, Input: call.Args})
	if answer.Result == nil {
		return Failure("%s", cmp.Or(answer.Error, "This call has no result: "+unanswered+".")), nil
	}
	return Text(*answer.Result), nil
}
