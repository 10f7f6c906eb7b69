package control

import (
	"encoding/json"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/internal/runlog"
)

// Command goes from the controller to a pod. The empty command asks for a report.
type Command struct {
	Assign *Assignment `json:"assign,omitempty"`
	Stop   *Stop       `json:"stop,omitempty"`
	Answer *Answer     `json:"answer,omitempty"`
}

// Assignment offers a run to a pod. The first that a pod takes binds it to that thread for good.
type Assignment struct {
	Run         runlog.Run         `json:"run"`
	Thread      runlog.Thread      `json:"thread"`
	Credentials runlog.Credentials `json:"credentials"`
	// Job is nil if it is too large for a message. It is then the thread's blob JobBlob.
	Job     *Job              `json:"job,omitempty"`
	JobBlob checkpoint.BlobID `json:"jobBlob,omitempty"`
}

// Job is what a run asks of its pod.
type Job struct {
	// Log starts with RUN_STARTED, which holds the prompt.
	Log         runlog.Handover `json:"log"`
	Attachments []Attachment    `json:"attachments,omitempty"`
	Ref         string          `json:"ref,omitempty"`
	Model       string          `json:"model,omitempty"`
	MaxTokens   int64           `json:"maxTokens,omitempty"`
	// TimeLeft is what remains of Timeout. It is no point in time, as clocks differ.
	Timeout  time.Duration `json:"timeout"`
	TimeLeft time.Duration `json:"timeLeft"`
	Push     *Push         `json:"push,omitempty"`

	Tools        []ClientTool    `json:"tools,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`

	// Checkpoint is the state to go on from. Source has it: this thread, or the one it forks from.
	Checkpoint checkpoint.BlobID `json:"checkpoint,omitempty"`
	Source     runlog.Thread     `json:"source"`
	// Turn is the number that the run's checkpoint will have in its thread.
	Turn int `json:"turn"`
	// MoreTurns is set when another run is likely to come to this pod.
	MoreTurns bool `json:"moreTurns,omitempty"`
}

// Attachment has either its data, or the thread's blob that holds it.
type Attachment struct {
	MIMEType string            `json:"mimeType"`
	Data     []byte            `json:"data,omitempty"`
	Blob     checkpoint.BlobID `json:"blob,omitempty"`
}

// Push is where a successful run's work goes.
type Push struct {
	Branch  string `json:"branch"`
	Message string `json:"message,omitempty"`
}

// Stop ends a run: with Failure, or without one as cancelled.
type Stop struct {
	Run     runlog.Run      `json:"run"`
	Failure *event.RunError `json:"failure,omitempty"`
}

// State is what a pod is doing.
type State string

// The states. A pod sends no report before its agent's container is up.
const (
	StateWarming State = "warming"
	StateIdle    State = "idle"
	StateBusy    State = "busy"
	// StateBroken is final: the pod takes no more runs.
	StateBroken State = "broken"
)

// Report is a pod's whole state. It is sent at each change, and when asked for.
type Report struct {
	State State `json:"state"`
	// Failure says why the pod is broken.
	Failure *event.RunError `json:"failure,omitempty"`
	// Thread is the key of the thread that the pod is bound to.
	Thread string `json:"thread,omitempty"`
	// IdleFor is how long ago the last run ended.
	IdleFor time.Duration `json:"idleFor,omitempty"`
	// Run is the one whose log the pod has won: now if it is busy, or else last.
	Run RunReport `json:"run,omitzero"`
	// Unsynced has the UIDs of the runs that the pod has won and does not know to be durable yet.
	Unsynced []string `json:"unsynced,omitempty"`
}

// RunReport is how far a pod has come with a run.
type RunReport struct {
	runlog.Run
	// Progress is the last sandbox.status.
	Progress  string `json:"progress,omitempty"`
	Prompted  bool   `json:"prompted,omitempty"`
	Commit    string `json:"commit,omitempty"`
	SessionID string `json:"sessionId,omitempty"`
	// Stalled says why the run's events cannot be stored just now.
	Stalled string `json:"stalled,omitempty"`
	// Questions are open, and Answers are for those that were.
	Questions []Question     `json:"questions,omitempty"`
	Answers   []event.Answer `json:"answers,omitempty"`
}
