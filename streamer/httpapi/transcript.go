package httpapi

import (
	"time"

	"runwire.dev/runwire/event"
)

// Transcript is the latest page of a thread's messages, oldest first, and the thread's changed files.
type Transcript struct {
	Messages []Message `json:"messages"`
	Changes  []Change  `json:"changes"`
	Page     Page      `json:"page"`
}

// Message is an AG-UI message.
type Message struct {
	ID        string     `json:"id"`
	Role      event.Role `json:"role"`
	Content   string     `json:"content"`
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`
	// ToolCallID and Error are for a tool's result.
	ToolCallID string          `json:"toolCallId,omitempty"`
	Error      string          `json:"error,omitempty"`
	CreatedAt  time.Time       `json:"createdAt,omitzero"`
	Metadata   *event.Metadata `json:"metadata,omitempty"`
}

// ToolCall is a call that an assistant message made. Its Type is always "function".
type ToolCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function Function        `json:"function"`
	Metadata *event.Metadata `json:"metadata,omitempty"`
}

// Function is a tool's name, and its input as JSON text.
type Function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Change is one file that differs from the baseline.
type Change struct {
	// Path is relative to the workspace.
	Path       string       `json:"path"`
	Type       event.FileOp `json:"type,omitempty"`
	Insertions int          `json:"insertions"`
	Deletions  int          `json:"deletions"`
	Binary     bool         `json:"binary,omitempty"`
	// Omitted says why the patch lacks this file. Nothing else is known of it then.
	Omitted event.OmitReason `json:"omitted,omitempty"`
	// Run names the run whose files and patch hold this version.
	Run string `json:"run"`
}

// Status is how far a run has come, in the words of an AgentRun's phase.
type Status string

// The statuses of a run that has ended, and of one that has not.
const (
	StatusSucceeded Status = "Succeeded"
	StatusFailed    Status = "Failed"
	StatusCancelled Status = "Cancelled"
	StatusPending   Status = "Pending"
	StatusRunning   Status = "Running"
)

// RunList is the latest page of a thread's runs, oldest first.
type RunList struct {
	Runs []Run `json:"runs"`
	Page Page  `json:"page"`
}

// Run is one turn of a thread.
type Run struct {
	Name       string            `json:"name"`
	UID        string            `json:"uid"`
	RunID      string            `json:"runId"`
	ThreadID   string            `json:"threadId"`
	Sandbox    string            `json:"sandbox"`
	Status     Status            `json:"status"`
	Error      *RunError         `json:"error,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
	StartedAt  time.Time         `json:"startedAt"`
	FinishedAt time.Time         `json:"finishedAt,omitzero"`
	Usage      []event.Usage     `json:"usage,omitempty"`
	// Cost is in US dollars, where the harness reports it.
	Cost      float64        `json:"cost,omitempty"`
	SessionID string         `json:"sessionId,omitempty"`
	Commit    string         `json:"commit,omitempty"`
	Branch    string         `json:"branch,omitempty"`
	Changes   *event.Changes `json:"changes,omitempty"`
}

// RunError says why a run failed.
type RunError struct {
	Code    event.Code `json:"code,omitempty"`
	Message string     `json:"message"`
}

// ThreadList is a page of a Sandbox's threads, the most recently used first.
type ThreadList struct {
	Threads []Thread `json:"threads"`
	Page    Page     `json:"page"`
}

// Thread sums up one thread.
type Thread struct {
	ID string `json:"id"`
	// Title is the start of the first prompt.
	Title string `json:"title"`
	// Labels are those of all its runs.
	Labels map[string]string `json:"labels,omitempty"`
	// Active is set while one of its runs has not ended.
	Active    bool      `json:"active"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}
