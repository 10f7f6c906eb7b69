package agui

import (
	"encoding/json"
	"errors"
	"slices"

	"runwire.dev/runwire/event"
)

var textRoles = []event.Role{"", event.RoleAssistant, event.RoleUser, "system", "developer"}

// checkFields refuses an event that lacks what clients insist on. [event.Order] checks the ids.
func checkFields(e event.Event) error {
	ok, need := true, ""
	switch e := e.(type) {
	case *event.TextMessageStart:
		ok, need = slices.Contains(textRoles, e.Role), "the role assistant, user, system or developer"
	case *event.ToolCallStart:
		ok, need = e.ToolCallName != "", "a toolCallName"
	case *event.Custom:
		ok, need = e.Name != "", "a name"
	case *event.SubagentStarted:
		ok, need = e.Name != "", "a name"
	case *event.StateSnapshot:
		ok, need = e.Snapshot != nil, "a snapshot"
	case *event.StateDelta:
		ok, need = isArray(e.Delta), "a delta that is a list"
	case *event.MessagesSnapshot:
		ok, need = e.Messages != nil, "a list of messages"
	case *event.ActivitySnapshot:
		ok, need = e.MessageID != "" && len(e.Content) > 0 && e.Content[0] == '{', "a messageId, and content that is an object"
	case *event.ActivityDelta:
		ok, need = e.MessageID != "" && isArray(e.Patch), "a messageId, and a patch that is a list"
	case *event.ReasoningEncryptedValue:
		ok, need = e.Subtype == "message" || e.Subtype == "tool-call", "the subtype message or tool-call"
	}
	if !ok {
		return errors.New(string(e.Type()) + " needs " + need)
	}
	return nil
}

func isArray(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] == '[' }

func idsOf(e event.Event) []*string {
	switch e := e.(type) {
	case *event.TextMessageStart:
		return []*string{&e.MessageID}
	case *event.TextMessageContent:
		return []*string{&e.MessageID}
	case *event.TextMessageEnd:
		return []*string{&e.MessageID}
	case *event.ReasoningStart:
		return []*string{&e.MessageID}
	case *event.ReasoningMessageStart:
		return []*string{&e.MessageID}
	case *event.ReasoningMessageContent:
		return []*string{&e.MessageID}
	case *event.ReasoningMessageEnd:
		return []*string{&e.MessageID}
	case *event.ReasoningEnd:
		return []*string{&e.MessageID}
	case *event.ReasoningEncryptedValue:
		return []*string{&e.EntityID}
	case *event.ToolCallStart:
		return []*string{&e.ToolCallID, &e.ParentMessageID}
	case *event.ToolCallArgs:
		return []*string{&e.ToolCallID}
	case *event.ToolCallEnd:
		return []*string{&e.ToolCallID}
	case *event.ToolCallResult:
		return []*string{&e.ToolCallID, &e.MessageID}
	case *event.ActivitySnapshot:
		return []*string{&e.MessageID}
	case *event.ActivityDelta:
		return []*string{&e.MessageID}
	}
	return nil
}

// deltaOf is [event.DeltaOf], for the shorthands too.
func deltaOf(e event.Event) *string {
	switch e := e.(type) {
	case *event.TextMessageChunk:
		return &e.Delta
	case *event.ReasoningMessageChunk:
		return &e.Delta
	case *event.ToolCallChunk:
		return &e.Delta
	}
	_, delta := event.DeltaOf(e)
	return delta
}
