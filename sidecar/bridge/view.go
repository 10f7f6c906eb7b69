package bridge

import (
	"cmp"
	"encoding/json"
	"regexp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
)

// bridgedName is how the CLIs name a tool of the bridge.
var bridgedName = regexp.MustCompile(`^(?:mcp__` + harness.BridgeName + `__|` + harness.BridgeName + `__?)(.+)$`)

// agentView is what the turn knows of the agent's own events.
type agentView struct {
	calls map[string]*agentCall
	// announced counts, for each tool, the harness's reports less the calls that came in.
	// shown counts the calls that the bridge has shown, less the harness's results.
	announced, shown map[*Tool]int

	// text is the agent's id for its open message. textAs is the id that it goes on under,
	// which is empty from when a call has cut it off.
	text, textAs string
	// reasoning counts the open spans of reasoning.
	reasoning int
	// parent is the message that the next call belongs to.
	parent string
}

// agentCall is a call that the agent has reported, and that has no result yet.
type agentCall struct {
	name  string
	args  []byte
	ended bool
	// bridged is set if the bridge shows the call, so that the agent's report is held back.
	bridged *Tool
	refusal string
}

func newAgentView() agentView {
	return agentView{calls: map[string]*agentCall{}, announced: map[*Tool]int{}, shown: map[*Tool]int{}}
}

// FromAgent takes the harness's next event.
func (t *Turn) FromAgent(e event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.takeText(e) && t.takeCall(e) {
		t.emitLocked(e)
	}
}

// takeText reports whether the event is passed on.
func (t *Turn) takeText(e event.Event) bool {
	v := &t.view
	if e.Common().SubagentRunID != "" {
		return true
	}
	switch e := e.(type) {
	case *event.ReasoningStart:
		v.reasoning++
		v.parent = ""
	case *event.ReasoningEnd:
		v.reasoning--
		t.wake()
	case *event.TextMessageStart:
		if v.textAs != v.text {
			t.cutText()
		}
		v.text, v.textAs, v.parent = e.MessageID, e.MessageID, e.MessageID
	case *event.TextMessageContent:
		if e.MessageID != v.text {
			break
		}
		if v.textAs == "" {
			v.textAs = t.newID("t")
			v.parent = v.textAs
			t.emitLocked(&event.TextMessageStart{MessageID: v.textAs, Role: event.RoleAssistant})
		}
		e.MessageID = v.textAs
	case *event.TextMessageEnd:
		if e.MessageID == v.text {
			e.MessageID, v.text, v.textAs = v.textAs, "", ""
			return e.MessageID != ""
		}
	}
	return true
}

// cutText ends the agent's open message, as text after a call is a new one.
func (t *Turn) cutText() {
	if v := &t.view; v.textAs != "" {
		t.emitLocked(&event.TextMessageEnd{MessageID: v.textAs})
		v.textAs = ""
	}
}

// takeCall reports whether the event is passed on.
func (t *Turn) takeCall(e event.Event) bool {
	v := &t.view
	var c *agentCall
	switch e := e.(type) {
	case *event.ToolCallStart:
		c = &agentCall{name: e.ToolCallName}
		if name := bridgedName.FindStringSubmatch(c.name); name != nil {
			c.bridged = t.bridge.offer.Load().tools[name[1]]
		}
		if v.calls[e.ToolCallID] = c; e.SubagentRunID == "" {
			v.parent = e.ParentMessageID
		}
	case *event.ToolCallArgs:
		if c = v.calls[e.ToolCallID]; c != nil && len(c.args) < MaxMessageBytes {
			c.args = append(c.args, e.Delta...)
		}
	case *event.ToolCallEnd:
		if c = v.calls[e.ToolCallID]; c != nil {
			if c.ended = true; c.bridged != nil {
				v.announced[c.bridged]++
			}
			t.wake()
		}
	case *event.ToolCallResult:
		if c = v.calls[e.ToolCallID]; c != nil {
			delete(v.calls, e.ToolCallID)
			t.takeResult(c, e)
		}
	}
	return c == nil || c.bridged == nil
}

func (t *Turn) takeResult(c *agentCall, result *event.ToolCallResult) {
	v := &t.view
	switch {
	case c.refusal != "":
		*result = *refused(result.ToolCallID, c.refusal)
	case c.bridged == nil:
	case v.shown[c.bridged] > 0:
		v.shown[c.bridged]--
	default: // the CLI failed the call before it reached the bridge
		v.announced[c.bridged]--
		id := t.showCall(c.bridged.Name, c.input(), true)
		t.emitLocked(event.NewToolResult(id, result.Content, result.Tanstack().State != ""))
	}
	v.parent = ""
}

// atRest reports whether no reasoning, and no call's arguments, are on their way.
func (v *agentView) atRest() bool {
	for _, c := range v.calls {
		if !c.ended && c.bridged == nil {
			return false
		}
	}
	return v.reasoning <= 0
}

func (c *agentCall) input() json.RawMessage { return objectOr(c.args) }

func objectOr(args []byte) json.RawMessage {
	if !json.Valid(args) || string(args) == "null" {
		return json.RawMessage("{}")
	}
	return args
}

// showCall sends a whole call, and returns its id. inPod is false for one that the caller runs.
func (t *Turn) showCall(name string, args json.RawMessage, inPod bool) string {
	t.cutText()
	t.view.parent = cmp.Or(t.view.parent, t.newID("t"))
	id := t.newID("b")
	start := &event.ToolCallStart{ToolCallID: id, ToolCallName: name, ParentMessageID: t.view.parent}
	if inPod {
		start.Metadata = &event.Metadata{SandboxObserved: true}
	}
	t.emitLocked(start, &event.ToolCallArgs{ToolCallID: id, Delta: string(args)}, &event.ToolCallEnd{ToolCallID: id})
	return id
}

func refused(callID, refusal string) *event.ToolCallResult {
	result := event.NewToolResult(callID, refusal, true)
	result.Metadata.Tanstack.ToolResultOutcome = event.ToolResultDenied
	return result
}
