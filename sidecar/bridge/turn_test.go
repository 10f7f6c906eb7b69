package bridge_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/policy"
)

// rig plays a harness that reports its calls, on a bridge with the tool "get.time".
type rig struct {
	*testing.T
	*bridge.Turn
	endpoint harness.Bridge
	asked    chan control.Question
	order    event.Order
	shown    []string
}

func newRig(t *testing.T) *rig {
	rules, err := policy.New("", nil, []string{"shell(make)"}, []string{"shell(rm)"})
	if err != nil {
		t.Fatal(err)
	}
	tool := &bridge.Tool{Name: "get.time", Run: func(context.Context, *bridge.Call) (*mcp.CallToolResult, error) { return bridge.Text("noon"), nil }}
	b, err := bridge.Start(bridge.Config{
		Policy: rules, AnswerTimeout: time.Minute, Redact: func(text string) string { return text },
		Local: func([]*bridge.Tool) []*bridge.Tool { return []*bridge.Tool{tool} },
	})
	if err == nil {
		t.Cleanup(b.Close)
		_, err = b.Offer(t.Context(), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{T: t, endpoint: *b.Endpoint(), asked: make(chan control.Question, 1)}
	r.Turn = b.Begin(t.Context(), bridge.TurnConfig{ID: "t", Announces: true, Emit: r.record, Asked: func(open []control.Question, _ []event.Answer) {
		if len(open) > 0 {
			r.asked <- open[0]
		}
	}})
	return r
}

func (r *rig) record(e event.Event) {
	if err := r.order.Observe(e); err != nil {
		r.Error(err)
	}
	switch e := e.(type) {
	case *event.TextMessageContent:
		r.shown = append(r.shown, e.Delta)
	case *event.ToolCallStart:
		r.shown = append(r.shown, e.ToolCallName)
	case *event.ToolCallResult:
		r.shown = append(r.shown, fmt.Sprintf("%.9s%s", e.Content, e.Tanstack().ToolResultOutcome))
	case *event.Custom:
		r.shown = append(r.shown, fmt.Sprintf("%s with %d to close", e.Name, len(r.order.Closing())))
	}
}

func (r *rig) report(id, name string) {
	r.FromAgent(&event.ToolCallStart{ToolCallID: id, ToolCallName: name, ParentMessageID: "m"})
	r.FromAgent(&event.ToolCallArgs{ToolCallID: id, Delta: "{}"})
	r.FromAgent(&event.ToolCallEnd{ToolCallID: id})
}

func (r *rig) call() {
	if _, err := bridge.CallTool(r.Context(), r.endpoint, "get_time", nil); err != nil {
		r.Error(err)
	}
}

func (r *rig) wantShown(want ...string) {
	r.Helper()
	r.End()
	if diff := cmp.Diff(want, r.shown); diff != "" || len(r.order.Closing()) > 0 {
		r.Errorf("%d events are missing; -want +got:\n%s", len(r.order.Closing()), diff)
	}
}

func TestACallShowsOnceHoweverTheHarnessReportsIt(t *testing.T) {
	r := newRig(t)
	for i, name := range []string{"mcp__runwire__get_time", "runwire_get_time", "runwire__get_time"} {
		r.report(fmt.Sprint(i), name)
		r.call()
		r.FromAgent(event.NewToolResult(fmt.Sprint(i), "the CLI's", false))
	}
	r.report("unsent", "runwire_get_time")
	r.FromAgent(event.NewToolResult("unsent", "bad input", true))
	r.call()
	r.report("late", "runwire_get_time")
	r.FromAgent(event.NewToolResult("late", "the CLI's", false))
	r.wantShown("get.time", "noon", "get.time", "noon", "get.time", "noon", "get.time", "bad input", "get.time", "noon")
}

func TestTextAfterACallIsANewMessage(t *testing.T) {
	r := newRig(t)
	r.FromAgent(&event.TextMessageStart{MessageID: "m"})
	r.FromAgent(&event.TextMessageContent{MessageID: "m", Delta: "before"})
	r.call()
	if len(r.order.Closing()) > 0 {
		t.Error("the message is still open")
	}
	r.FromAgent(&event.TextMessageContent{MessageID: "m", Delta: "after"})
	r.FromAgent(&event.TextMessageEnd{MessageID: "m"})
	r.wantShown("before", "get.time", "noon", "after")
}

func TestTheHarnessOwnCallsAreGuarded(t *testing.T) {
	r := newRig(t)
	guard := func(id, command string) string {
		return r.Guard(t.Context(), harness.Request{Action: policy.Action{Kind: policy.Shell, Subject: command}, CallID: id, Name: "subagent's"})
	}
	r.report("a", "Bash")
	if guard("a", "ls") != "" || guard("a", "ls; rm a") == "" {
		t.Error("only rm should be refused")
	}
	r.FromAgent(event.NewToolResult("a", "the CLI's", false))

	// A question waits until the call beside it has all of its arguments.
	r.FromAgent(&event.ToolCallStart{ToolCallID: "b", ToolCallName: "Read", ParentMessageID: "m"})
	refusal := make(chan string)
	go func() { refusal <- guard("", "make") }()
	r.FromAgent(&event.ToolCallEnd{ToolCallID: "b"})
	id := (<-r.asked).ID
	r.Answer(control.Answer{ID: id, Approved: true})
	r.Answer(control.Answer{ID: id})
	if text := <-refusal; text != "" {
		t.Errorf("the first answer was yes, and the guard says %q", text)
	}
	r.FromAgent(event.NewToolResult("b", "read", false))
	r.wantShown("Bash", "This calldenied", "Read", "subagent's", "approval-requested with 2 to close", "Approved.", "read")
}
