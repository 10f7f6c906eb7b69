package harnesstest

import (
	"testing"

	"runwire.dev/runwire/event"
)

// Said is a turn's events, joined into messages and calls.
type Said struct {
	Texts, Reasoning []string
	Calls            []Call
	Sessions         []event.SessionID
	// TextDeltas is how many events carried Texts.
	TextDeltas int
	// Open holds the events that it would take to close the turn.
	Open []event.Type
}

// Read joins events, and reports any that a client would refuse.
func Read(t testing.TB, events []event.Event) Said {
	t.Helper()
	var said Said
	var order event.Order
	index := map[string]int{}
	for _, e := range events {
		if err := order.Observe(e); err != nil {
			t.Fatalf("%s is out of order: %v", e.Type(), err)
		}
		switch e := e.(type) {
		case *event.TextMessageStart:
			index[e.MessageID], said.Texts = len(said.Texts), append(said.Texts, "")
		case *event.TextMessageContent:
			said.Texts[index[e.MessageID]] += e.Delta
			said.TextDeltas++
		case *event.ReasoningMessageStart:
			index[e.MessageID], said.Reasoning = len(said.Reasoning), append(said.Reasoning, "")
		case *event.ReasoningMessageContent:
			said.Reasoning[index[e.MessageID]] += e.Delta
		case *event.ToolCallStart:
			index[e.ToolCallID], said.Calls = len(said.Calls), append(said.Calls, Call{})
			if e.ToolCallName == "" || e.ParentMessageID == "" || e.Metadata == nil || !e.Metadata.SandboxObserved {
				t.Errorf("%+v lacks its name, its parent or sandboxObserved", e)
			}
		case *event.ToolCallArgs:
			said.Calls[index[e.ToolCallID]].Args += e.Delta
		case *event.ToolCallResult:
			call := &said.Calls[index[e.ToolCallID]]
			call.Result, call.Failed = e.Content, e.Tanstack().State == event.StateOutputError
		case *event.Custom:
			if session, ok := e.Value.(event.SessionID); ok {
				said.Sessions = append(said.Sessions, session)
			}
		}
	}
	for _, e := range order.Closing() {
		said.Open = append(said.Open, e.Type())
	}
	return said
}
