package control

import (
	"encoding/json"
	"time"

	"runwire.dev/runwire/internal/runlog"
)

const (
	// DefaultAnswerTimeout is how long a question waits unless the Sandbox says otherwise.
	DefaultAnswerTimeout = 15 * time.Minute
	// MaxQuestions is how many a run may ask, and so how many answers an AgentRun holds.
	MaxQuestions = 1000
)

// Policy is what an agent may do unasked.
type Policy struct {
	Default       string        `json:"default,omitempty"`
	Allow         []string      `json:"allow,omitempty"`
	Ask           []string      `json:"ask,omitempty"`
	Deny          []string      `json:"deny,omitempty"`
	AnswerTimeout time.Duration `json:"answerTimeout,omitempty"`
}

// MCPServer is a server whose tools the sidecar offers to the agent.
type MCPServer struct {
	Name    string            `json:"name"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	// Timeout bounds one call.
	Timeout time.Duration `json:"timeout"`
}

// CodeMode holds the limits of one piece of code.
type CodeMode struct {
	Timeout     time.Duration `json:"timeout"`
	MemoryBytes int64         `json:"memoryBytes"`
}

// ClientTool is a tool that the run's caller runs itself.
type ClientTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// Question is an approval or a client tool's call that waits for its answer.
type Question struct {
	ID       string `json:"id"`
	Approval bool   `json:"approval,omitempty"`
	Tool     string `json:"tool"`
	// Input is the start of the call's arguments.
	Input    string    `json:"input"`
	Deadline time.Time `json:"deadline"`
}

// Answer settles a question. An approval takes Approved, and a client tool Result or Error.
type Answer struct {
	Run      runlog.Run `json:"run"`
	ID       string     `json:"id"`
	Approved bool       `json:"approved,omitempty"`
	Result   *string    `json:"result,omitempty"`
	Error    string     `json:"error,omitempty"`
	By       string     `json:"by,omitempty"`
}
