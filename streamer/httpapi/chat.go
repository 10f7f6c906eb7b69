package httpapi

import (
	"encoding/json"

	"runwire.dev/runwire/event"
)

// MaxAttachmentBytes caps one image or document of a message.
const MaxAttachmentBytes = 32 << 20

// ChatRequest is what runwire reads of AG-UI's RunAgentInput.
type ChatRequest struct {
	ThreadID       string        `json:"threadId"`
	RunID          string        `json:"runId"`
	Messages       []ChatMessage `json:"messages"`
	ForwardedProps RunOptions    `json:"forwardedProps"`
	Resume         []Resume      `json:"resume,omitempty"`
	ParentRunID    string        `json:"parentRunId,omitempty"`
	Tools          []ClientTool  `json:"tools,omitempty"`
}

// ChatMessage is a message of the client's history.
type ChatMessage struct {
	ID   string     `json:"id"`
	Role event.Role `json:"role"`
	// Content is a string, or for a user message also a list of [ContentPart].
	Content json.RawMessage `json:"content,omitempty"`
	// ToolCallID and Error are for a client tool's result.
	ToolCallID string `json:"toolCallId,omitempty"`
	Error      string `json:"error,omitempty"`
}

// ContentPart is text, an image or a document.
type ContentPart struct {
	Type   string        `json:"type"`
	Text   string        `json:"text,omitempty"`
	Source ContentSource `json:"source,omitzero"`
}

// ContentSource holds base64 when its Type is "data", and a URL when it is "url".
type ContentSource struct {
	Type     string `json:"type"`
	Value    string `json:"value"`
	MIMEType string `json:"mimeType,omitempty"`
}

// RunOptions are the forwardedProps that runwire knows. They set the AgentRun's fields of the same names.
type RunOptions struct {
	Model        string            `json:"model,omitempty"`
	Ref          string            `json:"ref,omitempty"`
	SessionID    string            `json:"sessionId,omitempty"`
	ForkFrom     string            `json:"forkFrom,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
	OutputSchema json.RawMessage   `json:"outputSchema,omitempty"`
	// PushBranch is the AgentRun's push.branch. No browser token allows it.
	PushBranch string `json:"pushBranch,omitempty"`
}

// CancelRequest is what TanStack AI posts to its cancelUrl.
type CancelRequest struct {
	ThreadID string `json:"threadId"`
	RunID    string `json:"runId"`
}
