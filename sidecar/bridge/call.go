package bridge

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/policy"
)

const (
	// announcePatience is how long a call waits for the harness's report of it, so that it comes
	// after what the agent said before. A subagent's call is never reported.
	announcePatience = 250 * time.Millisecond
	// argsPatience is how long an approval waits for the rest of its call's arguments.
	argsPatience = 5 * time.Second
)

// Call is a tool's call under way.
type Call struct {
	// ID is the toolCallId that the call's events belong to.
	ID   string
	Args json.RawMessage
	// name is the tool's own, and server that of the MCP server that has it, if one has.
	name, server string
	turn         *Turn
}

// Emit sends an event about the call.
func (c *Call) Emit(value event.Value) { c.turn.emit(event.NewCustom(value)) }

// Invoke calls another tool on this call's behalf, under the policy. It shows as a call of its
// own only if it has to be approved.
func (c *Call) Invoke(ctx context.Context, tool *Tool, args json.RawMessage) *mcp.CallToolResult {
	t, inner := c.turn, &Call{ID: c.ID, Args: objectOr(args), name: tool.Name, server: tool.Server, turn: c.turn}
	decision := t.judge(tool)
	if decision.Verdict == policy.Ask {
		t.mu.Lock()
		inner.ID = t.showCall(tool.Name, inner.Args, true)
		t.mu.Unlock()
		return t.complete(ctx, tool, inner, decision)
	}
	result, _ := t.run(ctx, tool, inner, decision)
	return result
}

func (t *Turn) judge(tool *Tool) policy.Decision {
	if tool.callers {
		return policy.Decision{}
	}
	action := policy.Action{Kind: policy.Tool, Subject: tool.Name, Server: tool.Server}
	return t.bridge.config.Policy.JudgeByAnyName(action, append(tool.Aliases(), tool.CodeNames...))
}

func (t *Turn) serve(ctx context.Context, tool *Tool, args json.RawMessage) *mcp.CallToolResult {
	call := &Call{Args: objectOr(args), name: tool.Name, server: tool.Server, turn: t}
	t.mu.Lock()
	if t.Announces {
		t.await(ctx, announcePatience, func() bool { return t.view.announced[tool] > 0 })
	}
	t.view.announced[tool] = max(t.view.announced[tool]-1, 0)
	t.view.shown[tool]++
	call.ID = t.showCall(tool.Name, call.Args, !tool.callers)
	t.mu.Unlock()
	return t.complete(ctx, tool, call, t.judge(tool))
}

// complete runs a call that is in the stream, and sends its result.
func (t *Turn) complete(ctx context.Context, tool *Tool, call *Call, decision policy.Decision) *mcp.CallToolResult {
	result, ran := t.run(ctx, tool, call, decision)
	shown := event.NewToolResult(call.ID, TextOf(result), result.IsError)
	switch {
	case t.life.Err() != nil:
		return result // the run's ending closes the call
	case !ran:
		shown = refused(call.ID, shown.Content)
	case tool.Server == "":
		shown.Metadata.Tanstack.ToolResultKind = "" // it is JSON
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.view.parent = ""
	t.emitLocked(shown)
	return result
}

func (t *Turn) run(ctx context.Context, tool *Tool, call *Call, decision policy.Decision) (result *mcp.CallToolResult, ran bool) {
	if refusal := t.permit(ctx, call, decision); refusal != "" {
		return Failure("%s", refusal), false
	}
	result, err := tool.Run(ctx, call)
	if err != nil {
		return Failure("The call failed: %s.", t.bridge.config.Redact(err.Error())), true
	}
	return result, true
}

// Guard is the [harness.Guard] of the turn.
func (t *Turn) Guard(ctx context.Context, request harness.Request) (refusal string) {
	decision := t.bridge.config.Policy.Judge(request.Action)
	if decision.Verdict == policy.Allow {
		return ""
	}
	call := &Call{ID: request.CallID, Args: objectOr(request.Input), name: request.Name, turn: t}
	t.mu.Lock()
	reported := t.view.calls[call.ID]
	if reported != nil {
		t.await(ctx, argsPatience, func() bool { return reported.ended })
	}
	if reported != nil && reported.ended {
		call.name, call.Args = reported.name, reported.input()
	} else {
		reported, call.ID = nil, t.showCall(call.name, call.Args, true)
	}
	t.mu.Unlock()

	refusal = t.permit(ctx, call, decision)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case reported != nil:
		reported.refusal = refusal
	case refusal != "":
		t.emitLocked(refused(call.ID, refusal))
	default:
		t.emitLocked(event.NewToolResult(call.ID, "Approved.", false))
	}
	return refusal
}

// TextOf renders a result. Media is named, not copied.
func TextOf(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.ImageContent:
			parts = append(parts, "[image]")
		case *mcp.AudioContent:
			parts = append(parts, "[audio]")
		default:
			parts = append(parts, string(event.JSON(content)))
		}
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		return string(event.JSON(result.StructuredContent))
	}
	return strings.Join(parts, "\n")
}
