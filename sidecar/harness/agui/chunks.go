package agui

import (
	"cmp"

	"runwire.dev/runwire/event"
)

// openChunk is the message or call that *_CHUNK shorthands are adding to.
type openChunk struct {
	kind     event.Type
	id       string
	subagent string
}

// expand sends the long form of a shorthand. Another message or call ends what shorthands began.
func (t *translator) expand(e event.Event) (expanded bool, err error) {
	switch e := e.(type) {
	case *event.TextMessageChunk:
		id := cmp.Or(e.MessageID, t.chunk.id)
		return true, t.addChunk(e, id,
			&event.TextMessageStart{MessageID: e.MessageID, Role: e.Role, Name: e.Name, Base: e.Base},
			&event.TextMessageContent{MessageID: id, Delta: e.Delta})
	case *event.ReasoningMessageChunk:
		id := cmp.Or(e.MessageID, t.chunk.id)
		return true, t.addChunk(e, id,
			&event.ReasoningMessageStart{MessageID: e.MessageID, Base: e.Base},
			&event.ReasoningMessageContent{MessageID: id, Delta: e.Delta})
	case *event.ToolCallChunk:
		id := cmp.Or(e.ToolCallID, t.chunk.id)
		return true, t.addChunk(e, id,
			&event.ToolCallStart{ToolCallID: e.ToolCallID, ToolCallName: e.ToolCallName, ParentMessageID: e.ParentMessageID, Base: e.Base},
			&event.ToolCallArgs{ToolCallID: id, Delta: e.Delta})
	case *event.Custom, *event.Raw, *event.StateSnapshot, *event.StateDelta,
		*event.ActivitySnapshot, *event.ActivityDelta, *event.ReasoningEncryptedValue:
		return false, nil
	}
	return false, t.endChunk()
}

// addChunk sends content, after start if the chunk begins something new.
func (t *translator) addChunk(chunk event.Event, id string, start, content event.Event) error {
	if t.chunk.kind != chunk.Type() || t.chunk.id != id {
		if err := cmp.Or(t.endChunk(), t.send(start)); err != nil {
			return err
		}
		t.chunk = openChunk{chunk.Type(), id, chunk.Common().SubagentRunID}
	}
	content.Common().SubagentRunID = t.chunk.subagent
	return t.send(content)
}

func (t *translator) endChunk() error {
	chunk := t.chunk
	t.chunk = openChunk{}
	base := event.Base{SubagentRunID: chunk.subagent}
	switch chunk.kind {
	case event.TypeTextMessageChunk:
		return t.send(&event.TextMessageEnd{MessageID: chunk.id, Base: base})
	case event.TypeReasoningMessageChunk:
		return t.send(&event.ReasoningMessageEnd{MessageID: chunk.id, Base: base})
	case event.TypeToolCallChunk:
		return t.send(&event.ToolCallEnd{ToolCallID: chunk.id, Base: base})
	}
	return nil
}
