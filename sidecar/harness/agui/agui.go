// Package agui is the harness for a program that prints one AG-UI event a line.
package agui

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

// Driver is the ag-ui harness.
var Driver = cli.Piped("ag-ui", translate)

type translator struct {
	turn   string
	emit   func(event.Event)
	order  event.Order
	halves cli.Halves
	chunk  openChunk
	// arguments are those of the open calls so far.
	arguments map[string][]byte
	// parent is the message that a call belongs to if it names none.
	parent string
}

func translate(stdout io.Reader, turnID string, emit func(event.Event)) (harness.Result, bool, error) {
	t := &translator{turn: turnID, emit: emit, arguments: map[string][]byte{}}
	lines := cli.NewLines(stdout)
	var stray string
	events := 0
	for number := 1; ; number++ {
		line, ok := lines.Next()
		if !ok {
			break
		}
		e, err := t.decode(line)
		switch e := e.(type) {
		case nil:
			if stray == "" {
				stray = excerpt(line)
			}
		case *event.RunFinished:
			if err = t.endChunk(); err == nil {
				return resultOf(e), true, checkOutcome(e)
			}
		case *event.RunError:
			message := cmp.Or(e.Message, "it gave no reason")
			return harness.Result{Usage: usage(e.Usage)}, true, event.Failf(event.CodeAgentFailed, "the agent failed: %.4096s", message)
		default:
			events++
			err = t.take(e)
		}
		if err != nil {
			return harness.Result{}, true, event.Failf(event.CodeAgentFailed,
				"line %d of the agent's output is not valid AG-UI (%.200s): %s", number, err.Error(), excerpt(line))
		}
	}
	if events == 0 && stray != "" {
		return harness.Result{}, false, event.Failf(event.CodeAgentFailed,
			"the agent printed no AG-UI event; print one JSON event a line, or use the command harness for plain text. It printed: %s", stray)
	}
	if err := t.endChunk(); err != nil {
		return harness.Result{}, false, event.Failf(event.CodeAgentFailed, "the end of the agent's output is not valid AG-UI (%.200s)", err.Error())
	}
	return harness.Result{}, false, nil
}

func checkOutcome(e *event.RunFinished) error {
	if e.Outcome == nil || e.Outcome.Type == event.OutcomeSuccess {
		return nil
	}
	return event.Failf(event.CodeAgentFailed,
		"the agent ended with the outcome %.40q, and an ag-ui program cannot be resumed. End with success or RUN_ERROR", e.Outcome.Type)
}

func excerpt(line []byte) string { return fmt.Sprintf("%.200s", line) }

// decode returns no event and no error for a log line, and for an event of a later AG-UI.
func (t *translator) decode(line []byte) (event.Event, error) {
	if len(line) == 0 || line[0] != '{' {
		return nil, nil
	}
	e, err := event.Unmarshal(withTextContent(line))
	if errors.Is(err, event.ErrUnknownType) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if delta := deltaOf(e); delta != nil {
		*delta = t.halves.Join(gjson.GetBytes(line, "delta"))
	}
	return e, nil
}

func resultOf(e *event.RunFinished) harness.Result {
	result := harness.Result{Usage: usage(e.Usage)}
	said := e.Tanstack()
	if said.Usage != nil {
		result.AddCost(said.Usage.Cost)
	}
	if said.FinishReason == event.FinishLength || said.FinishReason == event.FinishContentFilter {
		result.FinishReason = said.FinishReason
	}
	return result
}

func usage(said []event.Usage) (all []event.Usage) {
	for _, u := range said {
		all = event.AddUsage(all, u)
	}
	return all
}

func (t *translator) take(e event.Event) error {
	if metadata := e.Common().Metadata; metadata != nil {
		metadata.Runwire = nil
	}
	if expanded, err := t.expand(e); expanded || err != nil {
		return err
	}
	switch e := e.(type) {
	case *event.RunStarted, *event.MessagesSnapshot: // the second would replace the user's own messages
		return nil
	case *event.Custom:
		if event.IsReserved(e.Name) {
			return fmt.Errorf("only runwire may send %q; give the event a name of your own", e.Name)
		}
	}
	return t.send(e)
}

// checkArguments refuses the end of a call whose arguments are not one JSON value.
func (t *translator) checkArguments(e event.Event) error {
	switch e := e.(type) {
	case *event.ToolCallArgs:
		t.arguments[e.ToolCallID] = append(t.arguments[e.ToolCallID], e.Delta...)
	case *event.ToolCallEnd:
		arguments := t.arguments[e.ToolCallID]
		delete(t.arguments, e.ToolCallID)
		if len(arguments) > 0 && !json.Valid(arguments) {
			return fmt.Errorf("the arguments of tool call %q are not JSON: %.80s", e.ToolCallID, arguments)
		}
	}
	return nil
}

// send checks an event, fills in what clients need, and makes its ids unique in the thread.
func (t *translator) send(e event.Event) error {
	if err := cmp.Or(checkFields(e), t.order.Observe(e), t.checkArguments(e)); err != nil {
		return err
	}
	switch e := e.(type) {
	case *event.TextMessageStart:
		e.Role = cmp.Or(e.Role, event.RoleAssistant)
		if e.Role == event.RoleAssistant && e.SubagentRunID == "" {
			t.parent = e.MessageID
		}
	case *event.ReasoningMessageStart:
		e.Role = event.RoleReasoning
	case *event.ToolCallStart:
		if e.ParentMessageID == "" && e.SubagentRunID == "" {
			e.ParentMessageID = t.parent
		}
		e.ParentMessageID = cmp.Or(e.ParentMessageID, e.ToolCallID+"-message")
		e.Metadata = cmp.Or(e.Metadata, &event.Metadata{})
		e.Metadata.SandboxObserved = true
	case *event.ToolCallResult:
		t.parent = ""
		e.MessageID, e.Role = cmp.Or(e.MessageID, e.ToolCallID+"-result"), event.RoleTool
	}
	if _, delta := event.DeltaOf(e); delta != nil && *delta == "" {
		return nil
	}
	for _, id := range append(idsOf(e), &e.Common().SubagentRunID) {
		if *id != "" {
			*id = t.turn + "-" + *id
		}
	}
	t.emit(e)
	return nil
}
