package httpapi

import "encoding/json"

// Answer settles a question: an approval with Approved, a client tool with Result or Error.
type Answer struct {
	Approved *bool `json:"approved,omitempty"`
	// Result is any JSON. The agent gets a string's text, and anything else as JSON.
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// ClientTool is a tool that the caller runs itself.
type ClientTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is the JSON Schema of its arguments.
	Parameters json.RawMessage `json:"parameters,omitempty"`
}

// Resume answers one interrupt of a chat. Status is "resolved" or "cancelled".
type Resume struct {
	InterruptID string          `json:"interruptId"`
	Status      string          `json:"status"`
	Payload     json.RawMessage `json:"payload,omitempty"`
}
