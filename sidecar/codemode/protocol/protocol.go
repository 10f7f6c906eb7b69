// Package protocol is what the sidecar and runwire-code say to each other, one JSON object a line.
package protocol

import (
	"encoding/json"

	"runwire.dev/runwire/event"
)

const (
	// Program is the runner's name.
	Program = "runwire-code"
	// ToolPrefix and SnippetPrefix start the names of the functions that code is given.
	ToolPrefix    = "external_"
	SnippetPrefix = "snippet_"
	// MaxValueBytes caps what code returns, and what it passes to a tool or a snippet.
	MaxValueBytes = 4 << 20
	// MaxLogBytes is where one console call's text is cut.
	MaxLogBytes = 64 << 10
	// ExitOutOfMemory is the runner's exit status when code passes its memory limit.
	ExitOutOfMemory = 3
)

// The phases that an execution can end in.
const (
	PhaseValidate  = "validate-input"
	PhaseTranspile = "transpile"
	PhaseContext   = "create-context"
	PhaseExecute   = "execute"
	PhaseUnhandled = "unhandled"
)

// Op says what a message is.
type Op string

// From the sidecar.
const (
	// OpRun has the code as Text, and Functions.
	OpRun Op = "run"
	// OpParse has code as Text, which is compiled and not run.
	OpParse Op = "parse"
	// OpReply answers request ID with Value, a snippet's code as Text, or Error.
	OpReply Op = "reply"
)

// From the runner.
const (
	// OpLog has the level as Name, and Text.
	OpLog Op = "log"
	// OpCall and OpSnippet are requests with a Name and a Value.
	OpCall    Op = "call"
	OpSnippet Op = "snippet"
	// OpSnippetDone has the Value or Error of the snippet that request ID fetched.
	OpSnippetDone Op = "snippetDone"
	// OpIdle says that the code only waits for tools, having taken ID replies.
	OpIdle Op = "idle"
	// OpDone has the phase as Name, and Value or Error.
	OpDone Op = "done"
)

// Message is a line in either direction.
type Message struct {
	Op        Op                    `json:"op"`
	ID        int64                 `json:"id,omitempty"`
	Name      string                `json:"name,omitempty"`
	Text      string                `json:"text,omitempty"`
	Value     json.RawMessage       `json:"value,omitempty"`
	Error     *event.ExecutionError `json:"error,omitempty"`
	Functions []string              `json:"functions,omitempty"`
}
