package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/terminal"
)

const pollInterval = 50 * time.Millisecond

// question is a call that waits for an answer.
type question struct {
	id, callID, tool string
	isApproval       bool
}

// questions follows which of a run's questions are open, and puts its approvals to the user.
type questions struct {
	app     *app
	run     *client.Run
	printer *terminal.Printer
	// keyboard is nil when there is nobody to ask.
	keyboard *terminal.Keyboard
	// live is unset for a stored log, whose open questions are known only at its end.
	live bool
	open []question
	// asked is the id of the question that was last put.
	asked string
	// pause ends at the next poll.
	pause <-chan time.Time
}

// observe also sees when someone else has answered.
func (q *questions) observe(e event.Event) {
	switch e := e.(type) {
	case *event.Custom:
		switch v := e.Value.(type) {
		case event.ApprovalRequested:
			q.open = append(q.open, question{v.Approval.ID, v.ToolCallID, event.QualifiedTool(v.ServerID, v.ToolName), true})
		case event.ToolInputAvailable:
			q.open = append(q.open, question{v.ToolCallID, v.ToolCallID, v.ToolName, false})
		}
	case *event.ToolCallResult:
		q.open = slices.DeleteFunc(q.open, func(open question) bool { return open.callID == e.ToolCallID })
	case *event.RunFinished, *event.RunError:
		q.open = nil
	}
}

// due says when to call poll. With no keyboard each event starts the pause anew, so that a log being
// replayed explains nothing that it goes on to settle.
func (q *questions) due() <-chan time.Time {
	if len(q.open) == 0 || !q.live {
		return nil
	}
	if q.pause == nil || q.keyboard == nil {
		q.pause = time.After(pollInterval)
	}
	return q.pause
}

// explain says how to answer the open questions with another command.
func (q *questions) explain() {
	for _, open := range q.open {
		for _, line := range q.app.howToAnswer(q.run.Name, open) {
			q.printer.Note(line)
		}
	}
	q.open = nil
}

func (q *questions) poll(ctx context.Context) {
	next := q.open[0]
	q.pause = nil
	if q.keyboard == nil || !next.isApproval {
		q.explain()
		return
	}
	if q.asked != next.id {
		q.asked = next.id
		q.keyboard.Forget()
	}
	q.printer.Ask(fmt.Sprintf("Allow %s (%s)? [y/n]", next.tool, next.id))
	line, entered := q.keyboard.Line()
	if !entered {
		return
	}
	q.printer.Answered()
	approved := verdictOf(line)
	if approved == nil {
		return
	}
	err := q.run.Approve(ctx, next.id, *approved)
	if err != nil {
		q.printer.Check(false, "The answer was not taken: "+err.Error())
	}
	// After any other error, it is worth asking again.
	if status := statusOf(err); err == nil || status != 0 && status < http.StatusInternalServerError {
		q.open = q.open[1:]
	}
}
