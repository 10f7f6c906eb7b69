package chat

import (
	"encoding/json"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/runs"
)

// Hydration is a thread in the form that TanStack AI restores it from.
type Hydration struct {
	Messages   []uiMessage  `json:"messages"`
	ActiveRun  *activeRun   `json:"activeRun"`
	Interrupts *interrupts  `json:"interrupts"`
	Page       httpapi.Page `json:"page"`

	calls map[string]*callPart
}

type activeRun struct {
	RunID string `json:"runId"`
}

type uiMessage struct {
	ID        string          `json:"id"`
	Role      event.Role      `json:"role"`
	Parts     []any           `json:"parts"`
	CreatedAt time.Time       `json:"createdAt,omitzero"`
	Metadata  *event.Metadata `json:"metadata,omitempty"`
}

type textPart struct {
	Type    string `json:"type"`
	Content string `json:"content"`
}

type structuredPart struct {
	Type   string          `json:"type"`
	Status string          `json:"status"`
	Data   json.RawMessage `json:"data"`
	Raw    string          `json:"raw"`
}

type callPart struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments string          `json:"arguments"`
	Input     json.RawMessage `json:"input,omitempty"`
	State     string          `json:"state"`
	Output    *string         `json:"output,omitempty"`
	Approval  *event.Approval `json:"approval,omitempty"`
	Metadata  *event.Metadata `json:"metadata,omitempty"`

	message int // the index of the message that holds it
}

type resultPart struct {
	Type       string `json:"type"`
	ToolCallID string `json:"toolCallId"`
	Content    string `json:"content"`
	State      string `json:"state"`
	Error      string `json:"error,omitempty"`
	Outcome    string `json:"outcome,omitempty"`
}

// Hydrate converts a page of a thread. A result goes into the message of its call.
func Hydrate(thread runs.Settled) Hydration {
	h := Hydration{Messages: []uiMessage{}, Page: thread.Page}
	if thread.Active != nil {
		h.ActiveRun = &activeRun{thread.Active.RunID}
	}
	calls := map[string]*callPart{}
	h.calls = calls
	for _, m := range thread.Messages {
		if m.Role == event.RoleTool {
			if call := calls[m.ToolCallID]; call != nil {
				h.Messages[call.message].Parts = append(h.Messages[call.message].Parts, call.answer(m))
			}
			continue
		}
		message := uiMessage{ID: m.ID, Role: m.Role, Parts: []any{}, CreatedAt: m.CreatedAt, Metadata: m.Metadata}
		if m.Role != event.RoleUser && m.Role != event.RoleAssistant {
			message.Role = "system"
		}
		if output := (&event.Base{Metadata: m.Metadata}).Runwire().Output; output != nil {
			message.Parts = append(message.Parts, structuredPart{"structured-output", "complete", output, m.Content})
		} else if m.Content != "" {
			message.Parts = append(message.Parts, textPart{"text", m.Content})
		}
		for _, call := range m.ToolCalls {
			calls[call.ID] = newCallPart(call, len(h.Messages))
			message.Parts = append(message.Parts, calls[call.ID])
		}
		h.Messages = append(h.Messages, message)
	}
	return h
}

func newCallPart(call httpapi.ToolCall, message int) *callPart {
	part := &callPart{
		Type: "tool-call", ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments,
		State: "input-complete", Metadata: call.Metadata, message: message,
	}
	if input := []byte(part.Arguments); json.Valid(input) {
		part.Input = input
	}
	return part
}

func (c *callPart) answer(result httpapi.Message) resultPart {
	c.State, c.Output = "complete", &result.Content
	if result.Error != "" {
		c.State = "error"
	}
	outcome := (&event.Base{Metadata: result.Metadata}).Tanstack().ToolResultOutcome
	return resultPart{"tool-result", c.ID, result.Content, c.State, result.Error, outcome}
}
