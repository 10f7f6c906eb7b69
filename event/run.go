package event

import (
	"encoding/json"
	"fmt"
	"slices"
)

// ProtocolVersion is the version of AG-UI that runs speak.
const ProtocolVersion = "1.0"

// RunStarted is the first event of a run.
type RunStarted struct {
	ThreadID        string `json:"threadId"`
	RunID           string `json:"runId"`
	ParentRunID     string `json:"parentRunId,omitempty"`
	ProtocolVersion string `json:"protocolVersion,omitempty"`
	Base
}

// RunFinished is the last event of a run that succeeded or was cancelled.
type RunFinished struct {
	ThreadID string          `json:"threadId"`
	RunID    string          `json:"runId"`
	Outcome  *Outcome        `json:"outcome,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Usage    []Usage         `json:"usage,omitempty"`
	Base
}

// Cancelled reports whether the run was stopped before the agent was done.
func (f *RunFinished) Cancelled() bool {
	return f.Outcome != nil && f.Outcome.Type == OutcomeCancelled
}

// RunError is the last event of a run that failed. It is also a Go error.
type RunError struct {
	Message string  `json:"message"`
	Code    Code    `json:"code,omitempty"`
	Usage   []Usage `json:"usage,omitempty"`
	Base
}

func (e *RunError) Error() string { return e.Message }

// Failf returns the error that ends a run with code. The message should say what to do.
func Failf(code Code, format string, args ...any) *RunError {
	return &RunError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// OutcomeType says how a run finished.
type OutcomeType string

// The outcomes. Only the chat endpoint sends OutcomeInterrupt.
const (
	OutcomeSuccess   OutcomeType = "success"
	OutcomeInterrupt OutcomeType = "interrupt"
	OutcomeCancelled OutcomeType = "cancelled"
)

// Outcome is how a run finished, and what it still waits for.
type Outcome struct {
	Type               OutcomeType `json:"type"`
	PendingToolCallIDs []string    `json:"pendingToolCallIds,omitempty"`
	Interrupts         []Interrupt `json:"interrupts,omitempty"`
}

// Interrupt is a question that a chat client answers with a new run.
type Interrupt struct {
	ID             string          `json:"id"`
	Reason         string          `json:"reason"`
	Message        string          `json:"message,omitempty"`
	ToolCallID     string          `json:"toolCallId,omitempty"`
	ResponseSchema json.RawMessage `json:"responseSchema,omitempty"`
	Metadata       json.RawMessage `json:"metadata,omitempty"`
}

// Usage counts one model's tokens. InputTokens includes the cached ones, and
// OutputTokens includes reasoning.
type Usage struct {
	Provider              string `json:"provider,omitempty"`
	Model                 string `json:"model,omitempty"`
	InputTokens           int64  `json:"inputTokens"`
	OutputTokens          int64  `json:"outputTokens"`
	TotalTokens           int64  `json:"totalTokens"`
	ReasoningTokens       int64  `json:"reasoningTokens,omitempty"`
	CachedInputTokens     int64  `json:"cachedInputTokens,omitempty"`
	CacheWriteInputTokens int64  `json:"cacheWriteInputTokens,omitempty"`
}

// SumUsage adds up the counts of several models.
func SumUsage(all []Usage) Usage {
	var sum Usage
	for _, u := range all {
		sum.InputTokens += u.InputTokens
		sum.OutputTokens += u.OutputTokens
		sum.TotalTokens += u.TotalTokens
		sum.ReasoningTokens += u.ReasoningTokens
		sum.CachedInputTokens += u.CachedInputTokens
		sum.CacheWriteInputTokens += u.CacheWriteInputTokens
	}
	return sum
}

// An agent reports its own usage, and may claim anything.
const (
	// maxTokens caps one report, so that sums do not overflow.
	maxTokens = 1 << 36
	// maxModels is how many models are told apart. The rest share an entry with no name.
	maxModels = 100
)

// AddUsage adds u to its model's entry in all, and works out the total. A count below zero is none.
func AddUsage(all []Usage, u Usage) []Usage {
	for _, count := range []*int64{&u.InputTokens, &u.OutputTokens, &u.ReasoningTokens, &u.CachedInputTokens, &u.CacheWriteInputTokens} {
		*count = min(max(*count, 0), maxTokens)
	}
	u.TotalTokens = u.InputTokens + u.OutputTokens
	if u.TotalTokens == 0 {
		return all
	}
	i := slices.IndexFunc(all, func(other Usage) bool { return other.Model == u.Model })
	switch {
	case i < 0 && len(all) >= maxModels && u.Model != "":
		u.Provider, u.Model = "", ""
		return AddUsage(all, u)
	case i < 0:
		return append(all, u)
	}
	all[i] = SumUsage([]Usage{all[i], u})
	all[i].Provider, all[i].Model = u.Provider, u.Model
	return all
}
