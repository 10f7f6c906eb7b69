package harness

import (
	"context"
	"encoding/json"
	"time"

	"runwire.dev/runwire/sidecar/policy"
)

const (
	// BridgeName is the name that a CLI knows the sidecar's MCP server by.
	BridgeName = "runwire"
	// URLVariable and AuthorizationVariable give a Bridge to a program of the user's own.
	URLVariable           = "RUNWIRE_MCP_URL"
	AuthorizationVariable = "RUNWIRE_MCP_AUTHORIZATION"
	// BridgePatience is what a CLI's own limit on a bridged call is raised to. A call may wait for
	// a person, and the sidecar keeps every deadline.
	BridgePatience = 168 * time.Hour
)

// Bridge is the way to the sidecar's MCP server.
type Bridge struct {
	URL string
	// Authorization is the value of that header.
	Authorization string
}

// Request is something that a CLI is about to do with a tool of its own.
type Request struct {
	policy.Action
	// CallID is the toolCallId of the call. One that is not in the stream, such as a
	// subagent's, has none, and is shown by Name and Input if it has to be approved.
	CallID string
	Name   string
	Input  json.RawMessage
}

// Guard returns why a request is refused, or "" if it may go ahead. It can wait for a person,
// so a harness calls it beside the goroutine that reads the CLI's output.
type Guard func(ctx context.Context, request Request) (refusal string)
