package sidecar

import (
	"log/slog"
	"strings"
	"sync"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/sidecar/redact"
)

// recorder is the one way into a run's log. It redacts events, and keeps them in a valid order.
type recorder struct {
	redactor *redact.Redactor
	writer   *runlog.Writer

	mu    sync.Mutex
	order event.Order
	// held are the ends of open messages and calls that may be the start of a secret.
	held map[deltaKey]event.Event
	// result is the start of the main agent's last text message, resultID.
	result   []byte
	resultID string
	warned   bool
}

type deltaKey struct {
	kind event.Type
	id   string
}

func newRecorder(redactor *redact.Redactor) *recorder {
	return &recorder{redactor: redactor, held: map[deltaKey]event.Event{}}
}

func (r *recorder) add(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addLocked(e)
}

func (r *recorder) addLocked(e event.Event) {
	if id, text := event.DeltaOf(e); text != nil {
		r.addDelta(e, deltaKey{e.Type(), id}, text)
		return
	}
	switch e := e.(type) {
	case *event.TextMessageEnd:
		r.release(deltaKey{event.TypeTextMessageContent, e.MessageID})
	case *event.ReasoningMessageEnd:
		r.release(deltaKey{event.TypeReasoningMessageContent, e.MessageID})
	case *event.ToolCallEnd:
		r.release(deltaKey{event.TypeToolCallArgs, e.ToolCallID})
		if rest := r.order.MissingArgs(e.ToolCallID); rest != "" {
			r.write(&event.ToolCallArgs{ToolCallID: e.ToolCallID, Delta: rest, Base: event.Base{SubagentRunID: e.SubagentRunID}})
		}
	}
	r.write(e)
}

func (r *recorder) addDelta(e event.Event, key deltaKey, text *string) {
	if before := r.held[key]; before != nil {
		_, heldText := event.DeltaOf(before)
		*text = *heldText + *text
		delete(r.held, key)
	}
	var held string
	if *text, held = r.redactor.Piece(*text); held != "" {
		r.held[key] = deltaEvent(key, held, e.Common().SubagentRunID)
	}
	if *text != "" {
		r.write(e)
	}
}

func deltaEvent(key deltaKey, text, subagent string) event.Event {
	base := event.Base{SubagentRunID: subagent}
	switch key.kind {
	case event.TypeTextMessageContent:
		return &event.TextMessageContent{MessageID: key.id, Delta: text, Base: base}
	case event.TypeReasoningMessageContent:
		return &event.ReasoningMessageContent{MessageID: key.id, Delta: text, Base: base}
	}
	return &event.ToolCallArgs{ToolCallID: key.id, Delta: text, Base: base}
}

func (r *recorder) release(key deltaKey) {
	if e := r.held[key]; e != nil {
		delete(r.held, key)
		r.write(e)
	}
}

func (r *recorder) write(e event.Event) {
	r.redactor.Event(e)
	if err := r.observe(e); err == nil {
		r.writer.Append(e)
	} else if !r.warned {
		r.warned = true
		slog.Warn("The agent sent an event out of order; it and any more like it are dropped", "error", err)
	}
}

// observe notes an event that is, or is about to be, in the log.
func (r *recorder) observe(e event.Event) error {
	if err := r.order.Observe(e); err != nil {
		return err
	}
	if text, ok := e.(*event.TextMessageContent); ok && text.SubagentRunID == "" {
		if text.MessageID != r.resultID {
			r.result, r.resultID = r.result[:0], text.MessageID
		}
		r.result = append(r.result, text.Delta[:min(len(text.Delta), event.MaxResultBytes-len(r.result))]...)
	}
	return nil
}

// closeAll ends what the agent left open, and returns its last text.
func (r *recorder) closeAll() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.held {
		r.release(key)
	}
	for _, e := range r.order.Closing() {
		r.write(e)
	}
	return strings.ToValidUTF8(string(r.result[:event.WholeCharacters(r.result)]), "\ufffd")
}
