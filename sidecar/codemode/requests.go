package codemode

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/codemode/protocol"
)

// take returns the limit that a message passes, or "".
func (x *execution) take(ctx context.Context, m protocol.Message) (excess string) {
	switch m.Op {
	case protocol.OpLog:
		if x.logBytes += len(m.Text); x.logBytes > maxLogsBytes || len(x.logs) >= maxLogs {
			return fmt.Sprintf("%d console calls or %d MiB of their text", maxLogs, maxLogsBytes>>20)
		}
		if !slices.Contains([]string{"warn", "error", "info"}, m.Name) {
			m.Name = "log"
		}
		x.logs = append(x.logs, m.Text)
		x.call.Emit(event.Console{Level: m.Name, Message: m.Text, Timestamp: now()})
	case protocol.OpSnippetDone:
		x.snippetDone(m)
	case protocol.OpCall, protocol.OpSnippet:
		if x.requests++; x.requests > maxRequests {
			return fmt.Sprintf("%d calls of tools and snippets", maxRequests)
		}
		if m.Op == protocol.OpCall {
			x.call.Emit(event.ExternalCall{Function: m.Name, Args: m.Value, Timestamp: now()})
			x.reply(ctx, m, x.callTool)
		} else {
			x.running[m.ID] = &snippetRun{name: m.Name, started: time.Now()}
			x.call.Emit(event.SnippetCall{Snippet: m.Name, Input: m.Value, Timestamp: now()})
			x.reply(ctx, m, x.fetchSnippet)
		}
	}
	return ""
}

func (x *execution) reply(ctx context.Context, request protocol.Message, serve func(context.Context, protocol.Message) protocol.Message) {
	x.pending.Go(func() {
		x.inFlight <- struct{}{}
		reply := serve(ctx, request)
		<-x.inFlight
		reply.Op, reply.ID = protocol.OpReply, request.ID
		select {
		case x.replies <- reply:
		case <-ctx.Done():
		}
	})
}

func (x *execution) callTool(ctx context.Context, m protocol.Message) protocol.Message {
	started, result := time.Now(), bridge.Failure("There is no such function.")
	if tool := x.functions[m.Name]; ctx.Err() != nil {
		result = bridge.Failure("The code ended before this call began.")
	} else if tool != nil {
		result = x.call.Invoke(ctx, tool, m.Value)
	}
	if result.IsError {
		text := bridge.TextOf(result)
		x.call.Emit(event.ExternalError{Function: m.Name, Error: text, Duration: time.Since(started).Milliseconds()})
		return failed("", "Error", "%s", text)
	}
	value := valueOf(result)
	x.call.Emit(event.ExternalResult{Function: m.Name, Result: value, Duration: time.Since(started).Milliseconds()})
	return protocol.Message{Value: value}
}

// valueOf is a result's structured content, or else its text, parsed if it is an object or a list.
func valueOf(result *mcp.CallToolResult) json.RawMessage {
	if result.StructuredContent != nil {
		return event.JSON(result.StructuredContent)
	}
	text := bridge.TextOf(result)
	if trimmed := strings.TrimSpace(text); json.Valid([]byte(trimmed)) && (trimmed[0] == '{' || trimmed[0] == '[') {
		return json.RawMessage(trimmed)
	}
	return event.JSON(text)
}

func (x *execution) fetchSnippet(ctx context.Context, m protocol.Message) protocol.Message {
	code, err := x.library().codeFor(ctx, m.Name, m.Value)
	if err != nil {
		return failed("", "Error", "%v", err)
	}
	// The code runs in the runner, so this call only has the policy judge it.
	permit := x.call.Invoke(ctx, &bridge.Tool{
		Name: protocol.SnippetPrefix + m.Name, CodeNames: []string{m.Name},
		Run: func(context.Context, *bridge.Call) (*mcp.CallToolResult, error) {
			return bridge.Text(`{"approved":true}`), nil
		},
	}, m.Value)
	if permit.IsError {
		return failed("", "Error", "%s", bridge.TextOf(permit))
	}
	return protocol.Message{Text: code}
}

func (x *execution) snippetDone(m protocol.Message) {
	run := x.running[m.ID]
	if run == nil {
		return
	}
	delete(x.running, m.ID)
	took := time.Since(run.started).Milliseconds()
	if run.succeeded = m.Error == nil; run.succeeded {
		x.call.Emit(event.SnippetResult{Snippet: run.name, Result: m.Value, Duration: took, Timestamp: now()})
	} else {
		x.call.Emit(event.SnippetError{Snippet: run.name, Error: cmp.Or(m.Error.Message, m.Error.Name), Duration: took, Timestamp: now()})
	}
	x.ran = append(x.ran, *run)
}
