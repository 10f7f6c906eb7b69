// Package event holds a Go type for each AG-UI 1.0 event that a run can send.
//
// [Unmarshal] gives a pointer to one of the types, so a reader is a type switch:
//
//	switch e := e.(type) {
//	case *event.TextMessageContent:
//		fmt.Print(e.Delta)
//	case *event.Custom:
//		if diff, ok := e.Value.(event.SandboxFileDiff); ok {
//			fmt.Print(diff.Diff)
//		}
//	}
package event

// Type is an event's "type" on the wire.
type Type string

// Event is a pointer to one of this package's event structs.
type Event interface {
	Type() Type
	// Common gives the fields that every event has.
	Common() *Base
}

// Base holds the fields that every event has.
type Base struct {
	// Timestamp is in Unix milliseconds.
	Timestamp int64     `json:"timestamp,omitempty"`
	Metadata  *Metadata `json:"metadata,omitempty"`
	// SubagentRunID is set on what a subagent, not the main agent, said or did.
	SubagentRunID string `json:"subagentRunId,omitempty"`
}

// Common implements [Event].
func (b *Base) Common() *Base { return b }

// Runwire returns metadata.runwire, which is empty if the event has none.
func (b *Base) Runwire() RunwireMetadata {
	if b.Metadata == nil || b.Metadata.Runwire == nil {
		return RunwireMetadata{}
	}
	return *b.Metadata.Runwire
}

// Tanstack returns metadata.tanstack, which is empty if the event has none.
func (b *Base) Tanstack() TanstackMetadata {
	if b.Metadata == nil || b.Metadata.Tanstack == nil {
		return TanstackMetadata{}
	}
	return *b.Metadata.Tanstack
}

// IsEnding reports whether an event of this type is the last of its run.
func (t Type) IsEnding() bool { return t == TypeRunFinished || t == TypeRunError }
