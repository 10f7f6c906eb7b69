package agui

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
)

// checkFields refuses an event that lacks what clients insist on. [event.Order] checks the ids.
func checkFields(e event.Event) error {
	ok, need := true, ""
	switch e := e.(type) {
	case *event.TextMessageStart:
		ok, need = e.Role == "" || e.Role == event.RoleAssistant, "the role assistant: an agent cannot speak as anyone else"
	case *event.ToolCallStart:
		ok, need = e.ToolCallName != "", "a toolCallName"
	case *event.Custom:
		ok, need = e.Name != "" && hasValue(e), "a name and a value"
	case *event.SubagentStarted:
		ok, need = e.Name != "", "a name"
	case *event.StateSnapshot:
		ok, need = e.Snapshot != nil, "a snapshot"
	case *event.StateDelta:
		ok, need = isJSONPatch(e.Delta), "a delta that is a JSON Patch"
	case *event.ActivitySnapshot:
		ok, need = e.MessageID != "" && len(e.Content) > 0 && e.Content[0] == '{', "a messageId, and content that is an object"
	case *event.ActivityDelta:
		ok, need = e.MessageID != "" && isJSONPatch(e.Patch), "a messageId, and a JSON Patch"
	case *event.ReasoningEncryptedValue:
		ok, need = e.Subtype == "message" || e.Subtype == "tool-call", "the subtype message or tool-call"
	}
	if !ok {
		return errors.New(string(e.Type()) + " needs " + need)
	}
	return nil
}

func hasValue(e *event.Custom) bool {
	raw, _ := e.Value.(event.RawValue)
	return raw.JSON != nil
}

func isJSONPatch(raw json.RawMessage) bool {
	patch := gjson.ParseBytes(raw)
	return patch.IsArray() && !slices.ContainsFunc(patch.Array(), func(step gjson.Result) bool {
		complete := false
		switch step.Get("op").Str {
		case "add", "replace", "test":
			complete = step.Get("value").Exists()
		case "move", "copy":
			complete = step.Get("from").Type == gjson.String
		case "remove":
			complete = true
		}
		return !complete || step.Get("path").Type != gjson.String
	})
}

// withTextContent turns a tool's result that is a list of parts into text, which all clients take.
// Parts that are not text stay as their JSON.
func withTextContent(line []byte) []byte {
	if event.TypeOf(line) != event.TypeToolCallResult {
		return line
	}
	content := gjson.GetBytes(line, "content")
	if !content.IsArray() {
		return line
	}
	var texts []string
	for _, part := range content.Array() {
		if part.Get("type").Str == "text" {
			texts = append(texts, part.Get("text").Str)
		} else {
			texts = append(texts, part.Raw)
		}
	}
	text, _ := json.Marshal(strings.Join(texts, "\n"))
	return slices.Concat(line[:content.Index], text, line[content.Index+len(content.Raw):])
}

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
