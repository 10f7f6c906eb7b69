package cli

import (
	"context"
	"encoding/json"
	"strings"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/policy"
)

// Later is an answer to a program's request that has to wait. The program's output is read on meanwhile.
type Later func() any

// Permit returns a function that waits for the turn's guard, and says why an action is refused.
// key is the CLI's id for the call, and name and input show one that is not in the stream.
// An action of no kind is always allowed.
func (s *Stream) Permit(ctx context.Context, turn harness.Turn, action policy.Action, key, name, input string) (wait func() (refusal string)) {
	if turn.Guard == nil || action.Kind == "" {
		return func() string { return "" }
	}
	request := harness.Request{Action: action, Name: name, Input: json.RawMessage(input)}
	if c := s.calls[key]; c != nil {
		request.CallID = c.id
	}
	return func() string { return turn.Guard(ctx, request) }
}

// ToolAction is a call of a tool that a CLI names by its server, a separator and its own name.
// The bridge judges its own calls.
func ToolAction(qualified, separator string) policy.Action {
	server, tool, _ := strings.Cut(qualified, separator)
	if server == harness.BridgeName {
		return policy.Action{}
	}
	return policy.Action{Kind: policy.Tool, Server: server, Subject: tool}
}
