package event

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Order holds a run's events to the order that clients expect, and knows what is still open.
// The zero value is ready to use.
type Order struct {
	spans map[spanKey]*span
	used  map[spanKey]bool
	count int
}

type spanKind string

const (
	spanText      spanKind = "text message"
	spanReasoning spanKind = "reasoning span"
	spanThought   spanKind = "reasoning message"
	spanCall      spanKind = "tool call"
	spanResult    spanKind = "wait for the result of tool call"
	spanStep      spanKind = "step"
	spanSubagent  spanKind = "subagent"
)

type spanKey struct {
	kind spanKind
	id   string
}

type span struct {
	spanKey
	subagent string
	number   int
	args     jsonPrefix
}

// Observe takes the next event. If the event is out of order, it says why and changes nothing.
func (o *Order) Observe(e Event) error {
	switch e := e.(type) {
	case *TextMessageStart:
		return o.open(spanText, e.MessageID, e)
	case *TextMessageContent:
		_, err := o.find(spanText, e.MessageID)
		return err
	case *TextMessageEnd:
		return o.close(spanText, e.MessageID)
	case *ReasoningStart:
		return o.open(spanReasoning, e.MessageID, e)
	case *ReasoningMessageStart:
		return o.open(spanThought, e.MessageID, e)
	case *ReasoningMessageContent:
		_, err := o.find(spanThought, e.MessageID)
		return err
	case *ReasoningMessageEnd:
		return o.close(spanThought, e.MessageID)
	case *ReasoningEnd:
		return o.close(spanReasoning, e.MessageID)
	case *ToolCallStart:
		return o.open(spanCall, e.ToolCallID, e)
	case *ToolCallArgs:
		call, err := o.find(spanCall, e.ToolCallID)
		if err == nil {
			call.args.add(e.Delta)
		}
		return err
	case *ToolCallEnd:
		if err := o.close(spanCall, e.ToolCallID); err != nil {
			return err
		}
		return o.open(spanResult, e.ToolCallID, e)
	case *ToolCallResult:
		return o.close(spanResult, e.ToolCallID)
	case *StepStarted:
		return o.open(spanStep, e.StepName, e)
	case *StepFinished:
		return o.close(spanStep, e.StepName)
	case *SubagentStarted:
		return o.open(spanSubagent, e.SubagentRunID, e)
	case *SubagentFinished, *SubagentError:
		return o.close(spanSubagent, e.Common().SubagentRunID)
	}
	return nil
}

// MissingArgs returns the text that would make an open call's arguments whole JSON.
func (o *Order) MissingArgs(toolCallID string) string {
	call, err := o.find(spanCall, toolCallID)
	if err != nil {
		return ""
	}
	return call.args.completion()
}

// Closing returns the events that end all that is open, innermost first, and give each
// unanswered call a result. It does not observe them.
func (o *Order) Closing() []Event {
	var all []Event
	for _, s := range slices.SortedFunc(maps.Values(o.spans), func(a, b *span) int { return cmp.Compare(b.number, a.number) }) {
		for _, e := range s.closing() {
			e.Common().SubagentRunID = s.subagent
			all = append(all, e)
		}
	}
	return all
}

func (s *span) closing() []Event {
	switch s.kind {
	case spanText:
		return []Event{&TextMessageEnd{MessageID: s.id}}
	case spanReasoning:
		return []Event{&ReasoningEnd{MessageID: s.id}}
	case spanThought:
		return []Event{&ReasoningMessageEnd{MessageID: s.id}}
	case spanStep:
		return []Event{&StepFinished{StepName: s.id}}
	case spanSubagent:
		return []Event{&SubagentError{Message: "The run ended before this subagent did."}}
	}
	var events []Event
	if s.kind == spanCall {
		if rest := s.args.completion(); rest != "" {
			events = append(events, &ToolCallArgs{ToolCallID: s.id, Delta: rest})
		}
		events = append(events, &ToolCallEnd{ToolCallID: s.id})
	}
	result := NewToolResult(s.id, "The run ended before this tool gave a result.", true)
	result.Metadata.Tanstack.ToolResultOutcome = ToolResultCancelled
	return append(events, result)
}

func (o *Order) open(kind spanKind, id string, e Event) error {
	key := spanKey{kind, id}
	switch {
	case id == "":
		return errors.New("a " + string(kind) + " needs an id")
	case o.used[key] || o.spans[key] != nil:
		return fmt.Errorf("%s %q has started before", kind, id)
	case o.spans == nil:
		o.spans, o.used = map[spanKey]*span{}, map[spanKey]bool{}
	}
	o.count++
	o.spans[key] = &span{spanKey: key, subagent: e.Common().SubagentRunID, number: o.count}
	o.used[key] = kind != spanStep // a step has a name, which may come again
	return nil
}

func (o *Order) find(kind spanKind, id string) (*span, error) {
	if s := o.spans[spanKey{kind, id}]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("no %s %q is open", kind, id)
}

func (o *Order) close(kind spanKind, id string) error {
	_, err := o.find(kind, id)
	delete(o.spans, spanKey{kind, id})
	return err
}
