package event

import "encoding/json"

// StructuredOutputStart says that the open text message is the run's JSON answer.
type StructuredOutputStart struct {
	MessageID string `json:"messageId"`
}

// StructuredOutputComplete carries the answer that passed the run's schema.
type StructuredOutputComplete struct {
	Object    json.RawMessage `json:"object"`
	Raw       string          `json:"raw"`
	Reasoning string          `json:"reasoning,omitempty"`
	MessageID string          `json:"messageId,omitempty"`
}

// ApprovalRequested says that a tool call waits for a yes or a no.
type ApprovalRequested struct {
	ToolCallID string          `json:"toolCallId"`
	ToolName   string          `json:"toolName"`
	Input      json.RawMessage `json:"input"`
	Approval   Approval        `json:"approval"`
	// ServerID names the Sandbox's MCP server that has the tool, if one has.
	ServerID string `json:"serverId,omitempty"`
}

// QualifiedTool names a tool as SERVER/NAME, as a policy's rules do, or by its name alone if it has no server.
func QualifiedTool(server, name string) string {
	if server == "" {
		return name
	}
	return server + "/" + name
}

// Approval names the question to answer. NeedsApproval is always true.
type Approval struct {
	ID            string `json:"id"`
	NeedsApproval bool   `json:"needsApproval"`
}

// ToolInputAvailable says that a call waits for the caller to run one of its own tools.
type ToolInputAvailable struct {
	ToolCallID string          `json:"toolCallId"`
	ToolName   string          `json:"toolName"`
	Input      json.RawMessage `json:"input"`
}

// UIResource is a piece of user interface that a tool gave back.
type UIResource struct {
	Resource   Resource        `json:"resource"`
	ToolCallID string          `json:"toolCallId"`
	ToolName   string          `json:"toolName"`
	ServerID   string          `json:"serverId,omitempty"`
	Meta       json.RawMessage `json:"meta,omitempty"`
}

// Resource is an MCP resource, with either Text or a base64 Blob.
type Resource struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType"`
	Text     string `json:"text,omitempty"`
	Blob     string `json:"blob,omitempty"`
}

func (StructuredOutputStart) CustomName() string    { return "structured-output.start" }
func (StructuredOutputComplete) CustomName() string { return "structured-output.complete" }
func (ApprovalRequested) CustomName() string        { return "approval-requested" }
func (ToolInputAvailable) CustomName() string       { return "tool-input-available" }
func (UIResource) CustomName() string               { return "ui-resource" }
