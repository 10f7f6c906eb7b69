package control

import (
	"encoding/json"
	"time"

	"runwire.dev/runwire/event"
)

// Ending is how a run ended. The sidecar and the controller make its last event from it.
type Ending struct {
	// Failure is nil for a run that succeeded or was cancelled.
	Failure   *event.RunError
	Cancelled bool

	Usage        []event.Usage
	CostUSD      float64
	Model        string
	FinishReason string
	// Result is the structured output.
	Result json.RawMessage
	// Left is what the run leaves behind.
	Left event.RunwireMetadata
}

// Event returns the last event of the run that began with started.
func (e Ending) Event(started *event.RunStarted) event.Event {
	tanstack := &event.TanstackMetadata{Model: e.Model}
	if e.CostUSD > 0 {
		tanstack.Usage = &event.TanstackUsage{Cost: e.CostUSD}
	}
	base := event.Base{Metadata: &event.Metadata{Tanstack: tanstack, Runwire: &e.Left}}
	if e.Failure != nil {
		tanstack.ThreadID, tanstack.RunID = started.ThreadID, started.RunID
		return &event.RunError{Code: e.Failure.Code, Message: e.Failure.Message, Usage: e.Usage, Base: base}
	}
	outcome := &event.Outcome{Type: event.OutcomeSuccess}
	if e.Cancelled {
		outcome.Type = event.OutcomeCancelled
	}
	if tanstack.FinishReason = e.FinishReason; e.FinishReason == "" {
		tanstack.FinishReason = event.FinishStop
	}
	return &event.RunFinished{ThreadID: started.ThreadID, RunID: started.RunID, Outcome: outcome, Result: e.Result, Usage: e.Usage, Base: base}
}

// TimedOut is the failure of a run that took longer than timeout.
func TimedOut(timeout time.Duration) *event.RunError {
	return event.Failf(event.CodeTimedOut, "The run did not end within its timeout of %s. Raise spec.timeout if it needs longer.", timeout)
}

// OutOfMemory is the failure of a run whose agent the kernel killed.
func OutOfMemory() *event.RunError {
	return event.Failf(event.CodeOutOfMemory, "The agent's container ran out of memory. Raise the Sandbox's pod.resources.limits.memory.")
}
