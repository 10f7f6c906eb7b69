package event_test

import (
	"encoding/json"
	"slices"
	"testing"

	"runwire.dev/runwire/event"
)

func TestClosingEndsAllThatIsOpen(t *testing.T) {
	var order event.Order
	for _, e := range []event.Event{
		&event.ReasoningStart{MessageID: "k"}, &event.ReasoningMessageStart{MessageID: "k"},
		&event.TextMessageStart{MessageID: "m"},
		&event.ToolCallStart{ToolCallID: "answered"}, &event.ToolCallEnd{ToolCallID: "answered"}, event.NewToolResult("answered", "", false),
		&event.ToolCallStart{ToolCallID: "running"}, &event.ToolCallEnd{ToolCallID: "running"},
		&event.ToolCallStart{ToolCallID: "cut"}, &event.ToolCallArgs{ToolCallID: "cut", Delta: `{"a":["b`},
	} {
		if err := order.Observe(e); err != nil {
			t.Fatal(err)
		}
	}
	var got []event.Type
	for _, e := range order.Closing() {
		if err := order.Observe(e); err != nil {
			t.Fatal(err)
		}
		got = append(got, e.Type())
	}
	want := []event.Type{
		event.TypeToolCallArgs, event.TypeToolCallEnd, event.TypeToolCallResult, event.TypeToolCallResult,
		event.TypeTextMessageEnd, event.TypeReasoningMessageEnd, event.TypeReasoningEnd,
	}
	if !slices.Equal(got, want) || len(order.Closing()) > 0 {
		t.Errorf("got %v, want %v and then nothing", got, want)
	}
}

func TestObserveRefusesWhatClientsWould(t *testing.T) {
	start, end := &event.TextMessageStart{MessageID: "m"}, &event.TextMessageEnd{MessageID: "m"}
	call, callEnd := &event.ToolCallStart{ToolCallID: "c"}, &event.ToolCallEnd{ToolCallID: "c"}
	result := event.NewToolResult("c", "", false)
	for name, events := range map[string][]event.Event{
		"content before its start": {&event.TextMessageContent{MessageID: "m"}},
		"a second start":           {start, start},
		"a reopened message":       {start, end, start},
		"no id":                    {&event.TextMessageStart{}},
		"a result before the end":  {call, result},
		"a second result":          {call, callEnd, result, result},
	} {
		var order event.Order
		for i, e := range events {
			if err := order.Observe(e); (err != nil) != (i == len(events)-1) {
				t.Errorf("%s: event %d gave %v", name, i, err)
			}
		}
	}
}

func FuzzArgumentsCutAnywhereAreCompleted(f *testing.F) {
	f.Add(`{"command": "a \"b\" \u00e9\\", "n": [-1.5e+10, 0, 1234567.25, true, false, null, {}, []], "o": {"k": {"é": ""}}} `)
	f.Add(`[[{"a":1},"x"],2]`)
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) || len(text) > 2000 {
			return
		}
		var order event.Order
		_ = order.Observe(&event.ToolCallStart{ToolCallID: "c"})
		for i := range len(text) + 1 {
			rest := order.MissingArgs("c")
			if !json.Valid([]byte(text[:i]+rest)) || i == len(text) && rest != "" {
				t.Fatalf("%q was completed with %q", text[:i], rest)
			}
			_ = order.Observe(&event.ToolCallArgs{ToolCallID: "c", Delta: text[i:min(i+1, len(text))]})
		}
	})
}
