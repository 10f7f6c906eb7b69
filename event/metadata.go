package event

import (
	"encoding/json"
	"maps"
)

// Metadata holds what AG-UI has no field for.
type Metadata struct {
	Runwire  *RunwireMetadata  `json:"runwire,omitempty"`
	Tanstack *TanstackMetadata `json:"tanstack,omitempty"`
	// SandboxObserved marks a tool call that the harness ran inside the pod.
	SandboxObserved bool `json:"sandboxObserved,omitempty"`
	// Extra keeps every other key.
	Extra map[string]json.RawMessage `json:"-"`
}

// RunwireMetadata makes a run's log complete without its AgentRun. No agent can set it.
type RunwireMetadata struct {
	// On RUN_STARTED: the AgentRun, its NATS subject, and what it asked for.
	Name    string            `json:"name,omitempty"`
	Subject string            `json:"subject,omitempty"`
	Sandbox string            `json:"sandbox,omitempty"`
	Prompt  string            `json:"prompt,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	// MessageID is the id of the user message that holds Prompt.
	MessageID string `json:"messageId,omitempty"`

	// On the ending: what the run left behind.
	SessionID string `json:"sessionId,omitempty"`
	// Commit is the baseline.
	Commit string `json:"commit,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Result is the agent's last text, cut to [MaxResultBytes].
	Result     string   `json:"result,omitempty"`
	Changes    *Changes `json:"changes,omitempty"`
	Checkpoint string   `json:"checkpoint,omitempty"`
	// Turn counts the thread's checkpoints, from 1.
	Turn    int      `json:"turn,omitempty"`
	Answers []Answer `json:"answers,omitempty"`

	// Output is on a transcript's message that is the run's structured output.
	Output json.RawMessage `json:"output,omitempty"`

	// On file.changed: the files that its diff lacks. The ending repeats the first [MaxOmittedOnEnding].
	Omitted []OmittedFile `json:"omitted,omitempty"`
	// Patch is the URL path of the whole diff, on a file.changed that was cut for a chat client.
	Patch string `json:"patch,omitempty"`
	// TruncatedBytes is how much was cut from this event's or message's text.
	TruncatedBytes int64 `json:"truncatedBytes,omitempty"`
}

// MaxResultBytes caps RunwireMetadata.Result, and so an AgentRun's status.result.
const MaxResultBytes = 8 << 10

// MaxOmittedOnEnding caps the omitted files that an ending, and so an AgentRun's status, names.
const MaxOmittedOnEnding = 10

// Changes sizes a patch.
type Changes struct {
	Files      int `json:"files"`
	Insertions int `json:"insertions"`
	Deletions  int `json:"deletions"`
}

// OmittedFile names a changed file that a diff leaves out.
type OmittedFile struct {
	// Path is relative to the workspace.
	Path   string     `json:"path"`
	Reason OmitReason `json:"reason"`
}

// OmitReason says why a diff leaves a file out.
type OmitReason string

// The reasons to leave a file out.
const (
	OmitSecret     OmitReason = "secret"
	OmitUnreadable OmitReason = "unreadable"
	OmitTooLarge   OmitReason = "too-large"
	// OmitInvalidPath is for a name that git refuses, such as ".GIT".
	OmitInvalidPath OmitReason = "invalid-path"
	// OmitNodeModules is for what git's index has in a node_modules of which the baseline has nothing.
	OmitNodeModules OmitReason = "node-modules"
)

// TanstackMetadata is what TanStack AI's clients read.
type TanstackMetadata struct {
	ThreadID          string         `json:"threadId,omitempty"`
	RunID             string         `json:"runId,omitempty"`
	FinishReason      string         `json:"finishReason,omitempty"`
	Model             string         `json:"model,omitempty"`
	Usage             *TanstackUsage `json:"usage,omitempty"`
	State             string         `json:"state,omitempty"`
	ToolResultOutcome string         `json:"toolResultOutcome,omitempty"`
	ToolResultKind    string         `json:"toolResultKind,omitempty"`
}

// TanstackUsage is the part of a run's usage that AG-UI has no field for.
type TanstackUsage struct {
	// Cost is in US dollars.
	Cost float64 `json:"cost"`
}

// Values of the fields of [TanstackMetadata].
const (
	FinishStop          = "stop"
	FinishLength        = "length"
	FinishContentFilter = "content_filter"
	FinishToolCalls     = "tool_calls"
	StateOutputError    = "output-error"
	ToolResultDenied    = "denied"
	ToolResultCancelled = "cancelled"
	ToolResultText      = "text"
)

// knownMetadata is Metadata without its JSON methods.
type knownMetadata Metadata

// MarshalJSON writes the known keys and those of Extra.
func (m *Metadata) MarshalJSON() ([]byte, error) {
	known, err := appendJSON(nil, (*knownMetadata)(m))
	if err != nil || len(m.Extra) == 0 {
		return known, err
	}
	all := maps.Clone(m.Extra)
	if err := json.Unmarshal(known, &all); err != nil {
		return nil, err
	}
	return appendJSON(nil, all)
}

// UnmarshalJSON puts the keys that it does not know into Extra.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*knownMetadata)(m)); err != nil {
		return err
	}
	if err := json.Unmarshal(data, &m.Extra); err != nil {
		return err
	}
	for _, key := range []string{"runwire", "tanstack", "sandboxObserved"} {
		delete(m.Extra, key)
	}
	if len(m.Extra) == 0 {
		m.Extra = nil
	}
	return nil
}
