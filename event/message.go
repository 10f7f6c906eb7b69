package event

import "encoding/json"

// Role is the author of a message.
type Role string

// The roles that runs use.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
	RoleReasoning Role = "reasoning"
)

// TextMessageStart opens a text message.
type TextMessageStart struct {
	MessageID string `json:"messageId"`
	Role      Role   `json:"role,omitempty"`
	Name      string `json:"name,omitempty"`
	Base
}

// TextMessageContent adds to an open text message.
type TextMessageContent struct {
	MessageID string `json:"messageId"`
	Delta     string `json:"delta"`
	Base
}

// TextMessageEnd closes a text message.
type TextMessageEnd struct {
	MessageID string `json:"messageId"`
	Base
}

// ReasoningStart opens a span of reasoning messages.
type ReasoningStart struct {
	MessageID string `json:"messageId"`
	Base
}

// ReasoningMessageStart opens a reasoning message. Its Role is always [RoleReasoning].
type ReasoningMessageStart struct {
	MessageID string `json:"messageId"`
	Role      Role   `json:"role"`
	Base
}

// ReasoningMessageContent adds to an open reasoning message.
type ReasoningMessageContent struct {
	MessageID string `json:"messageId"`
	Delta     string `json:"delta"`
	Base
}

// ReasoningMessageEnd closes a reasoning message.
type ReasoningMessageEnd struct {
	MessageID string `json:"messageId"`
	Base
}

// ReasoningEnd closes a span of reasoning messages.
type ReasoningEnd struct {
	MessageID string `json:"messageId"`
	Base
}

// ToolCallStart opens a tool call.
type ToolCallStart struct {
	ToolCallID      string `json:"toolCallId"`
	ToolCallName    string `json:"toolCallName"`
	ParentMessageID string `json:"parentMessageId,omitempty"`
	Base
}

// ToolCallArgs adds a piece of JSON text to an open call's arguments.
type ToolCallArgs struct {
	ToolCallID string `json:"toolCallId"`
	Delta      string `json:"delta"`
	Base
}

// ToolCallEnd says that a call's arguments are complete.
type ToolCallEnd struct {
	ToolCallID string `json:"toolCallId"`
	Base
}

// ToolCallResult is what a tool gave back.
type ToolCallResult struct {
	MessageID  string `json:"messageId"`
	ToolCallID string `json:"toolCallId"`
	Content    string `json:"content"`
	Role       Role   `json:"role,omitempty"`
	Base
}

// NewToolResult returns the result of a call that ran, marked so that clients keep it as text.
func NewToolResult(toolCallID, content string, failed bool) *ToolCallResult {
	tanstack := &TanstackMetadata{ToolResultKind: ToolResultText}
	if failed {
		tanstack.State = StateOutputError
	}
	return &ToolCallResult{
		MessageID: toolCallID + "-result", ToolCallID: toolCallID, Content: content, Role: RoleTool,
		Base: Base{Metadata: &Metadata{Tanstack: tanstack}},
	}
}

// DeltaOf returns the id and a pointer to the text of an event that carries a delta.
// For any other event the pointer is nil.
func DeltaOf(e Event) (id string, delta *string) {
	switch e := e.(type) {
	case *TextMessageContent:
		return e.MessageID, &e.Delta
	case *ReasoningMessageContent:
		return e.MessageID, &e.Delta
	case *ToolCallArgs:
		return e.ToolCallID, &e.Delta
	}
	return "", nil
}

// Message is one entry of a transcript.
type Message struct {
	ID         string     `json:"id"`
	Role       Role       `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"toolCalls,omitempty"`
	ToolCallID string     `json:"toolCallId,omitempty"`
	// Error is set on the result of a tool that failed.
	Error string `json:"error,omitempty"`
	// CreatedAt is in RFC 3339 form.
	CreatedAt string    `json:"createdAt,omitempty"`
	Metadata  *Metadata `json:"metadata,omitempty"`
}

// ToolCall is a call in a transcript. Its Type is always "function".
type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function FunctionCall `json:"function"`
	Metadata *Metadata    `json:"metadata,omitempty"`
}

// FunctionCall is a tool's name and its arguments as JSON text.
type FunctionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// MessagesSnapshot replaces a client's messages. Only an ag-ui harness sends it.
type MessagesSnapshot struct {
	Messages []json.RawMessage `json:"messages"`
	Base
}
