package event

import "encoding/json"

// SubagentStarted opens a subagent's work. Its id is Base.SubagentRunID.
type SubagentStarted struct {
	Name string `json:"name"`
	Base
}

// SubagentFinished closes a subagent's work.
type SubagentFinished struct {
	Base
}

// SubagentError closes the work of a subagent that failed.
type SubagentError struct {
	Message string `json:"message"`
	Base
}

// StepStarted opens a named step.
type StepStarted struct {
	StepName string `json:"stepName"`
	Base
}

// StepFinished closes a named step.
type StepFinished struct {
	StepName string `json:"stepName"`
	Base
}

// StateSnapshot replaces the state that the agent shares with clients.
type StateSnapshot struct {
	Snapshot json.RawMessage `json:"snapshot"`
	Base
}

// StateDelta changes that state by a JSON Patch.
type StateDelta struct {
	Delta json.RawMessage `json:"delta"`
	Base
}

// ActivitySnapshot sets the content of an activity message.
type ActivitySnapshot struct {
	MessageID    string          `json:"messageId"`
	ActivityType string          `json:"activityType"`
	Content      json.RawMessage `json:"content"`
	Replace      *bool           `json:"replace,omitempty"`
	Base
}

// ActivityDelta changes an activity message by a JSON Patch.
type ActivityDelta struct {
	MessageID    string          `json:"messageId"`
	ActivityType string          `json:"activityType"`
	Patch        json.RawMessage `json:"patch"`
	Base
}

// ReasoningEncryptedValue carries reasoning that only the model's provider can read.
type ReasoningEncryptedValue struct {
	Subtype        string `json:"subtype"`
	EntityID       string `json:"entityId"`
	EncryptedValue string `json:"encryptedValue"`
	Base
}

// TextMessageChunk is shorthand for a text message's start, content and end.
// An ag-ui harness may print it; a run's log holds the long form.
type TextMessageChunk struct {
	MessageID string `json:"messageId,omitempty"`
	Role      Role   `json:"role,omitempty"`
	Delta     string `json:"delta,omitempty"`
	Name      string `json:"name,omitempty"`
	Base
}

// ToolCallChunk is the same shorthand for a tool call.
type ToolCallChunk struct {
	ToolCallID      string `json:"toolCallId,omitempty"`
	ToolCallName    string `json:"toolCallName,omitempty"`
	ParentMessageID string `json:"parentMessageId,omitempty"`
	Delta           string `json:"delta,omitempty"`
	Base
}

// ReasoningMessageChunk is the same shorthand for a reasoning message.
type ReasoningMessageChunk struct {
	MessageID string `json:"messageId,omitempty"`
	Delta     string `json:"delta,omitempty"`
	Base
}

// Raw passes on an event of another system.
type Raw struct {
	Event  json.RawMessage `json:"event"`
	Source string          `json:"source,omitempty"`
	Base
}
