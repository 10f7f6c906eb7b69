package event

import "encoding/json"

// In the values below, times are Unix milliseconds and durations are milliseconds.

// ExecutionStarted comes before a piece of code runs.
type ExecutionStarted struct {
	Timestamp  int64 `json:"timestamp"`
	CodeLength int   `json:"codeLength"`
}

// Console is one console call. Level is "log", "warn", "error" or "info".
type Console struct {
	Level     string `json:"level"`
	Message   string `json:"message"`
	Timestamp int64  `json:"timestamp"`
}

// ExternalCall comes before code calls a tool. Function has the "external_" prefix.
type ExternalCall struct {
	Function  string          `json:"function"`
	Args      json.RawMessage `json:"args"`
	Timestamp int64           `json:"timestamp"`
}

// ExternalResult is what that tool returned.
type ExternalResult struct {
	Function string          `json:"function"`
	Result   json.RawMessage `json:"result"`
	Duration int64           `json:"duration"`
}

// ExternalError is what that tool threw.
type ExternalError struct {
	Function string `json:"function"`
	Error    string `json:"error"`
	Duration int64  `json:"duration"`
}

// ExecutionFinished is the last event of a piece of code. Phase is "validate-input",
// "transpile", "create-context", "execute" or "unhandled".
type ExecutionFinished struct {
	Timestamp  int64           `json:"timestamp"`
	DurationMs int64           `json:"durationMs"`
	Phase      string          `json:"phase"`
	Success    bool            `json:"success"`
	LogCount   int             `json:"logCount"`
	Error      *ExecutionError `json:"error,omitempty"`
}

// ExecutionError is why a piece of code failed.
type ExecutionError struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	Stack   string `json:"stack,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// SnippetCall comes before a snippet runs.
type SnippetCall struct {
	Snippet   string          `json:"snippet"`
	Input     json.RawMessage `json:"input"`
	Timestamp int64           `json:"timestamp"`
}

// SnippetResult is what a snippet returned.
type SnippetResult struct {
	Snippet   string          `json:"snippet"`
	Result    json.RawMessage `json:"result"`
	Duration  int64           `json:"duration"`
	Timestamp int64           `json:"timestamp"`
}

// SnippetError is what a snippet threw.
type SnippetError struct {
	Snippet   string `json:"snippet"`
	Error     string `json:"error"`
	Duration  int64  `json:"duration"`
	Timestamp int64  `json:"timestamp"`
}

// SnippetRegistered says that a snippet was saved.
type SnippetRegistered struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Timestamp   int64  `json:"timestamp"`
}

func (ExecutionStarted) CustomName() string  { return "code_mode:execution_started" }
func (Console) CustomName() string           { return "code_mode:console" }
func (ExternalCall) CustomName() string      { return "code_mode:external_call" }
func (ExternalResult) CustomName() string    { return "code_mode:external_result" }
func (ExternalError) CustomName() string     { return "code_mode:external_error" }
func (ExecutionFinished) CustomName() string { return "code_mode:execution_finished" }
func (SnippetCall) CustomName() string       { return "code_mode:snippet_call" }
func (SnippetResult) CustomName() string     { return "code_mode:snippet_result" }
func (SnippetError) CustomName() string      { return "code_mode:snippet_error" }
func (SnippetRegistered) CustomName() string { return "snippet:registered" }
