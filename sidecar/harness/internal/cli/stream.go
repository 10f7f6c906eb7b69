package cli

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
)

// Stream turns what an agent says and does into events, with ids that are unique in the thread.
// One message is open at a time. Calls are known by the CLI's own ids.
type Stream struct {
	harness, turn string
	emit          func(event.Event)
	count         int
	session       string

	text, reasoning string // the id of the open message, in one of the two
	parent          string // the message that the next call belongs to
	calls           map[string]*call
	halves          Halves
}

type call struct {
	id             string
	hasArgs, ended bool
}

// NewStream returns the stream of one turn.
func NewStream(harness, turnID string, emit func(event.Event)) *Stream {
	return &Stream{harness: harness, turn: turnID, emit: emit, calls: map[string]*call{}}
}

func (s *Stream) newID(kind string) string {
	s.count++
	return s.turn + "-" + kind + strconv.Itoa(s.count)
}

// Session names the session, once the CLI has taken the prompt into it. Only the first call counts.
func (s *Stream) Session(id string) {
	if s.session == "" && id != "" {
		s.session = id
		s.emit(event.NewCustom(event.SessionID{Harness: s.harness, SessionID: id}))
	}
}

// Delta returns the text of a JSON string that is one of a series. See [Halves].
func (s *Stream) Delta(v gjson.Result) string { return s.halves.Join(v) }

// Text adds to the open text message, or starts one.
func (s *Stream) Text(delta string) {
	if delta == "" {
		return
	}
	if s.text == "" {
		s.EndMessage()
		s.text = s.newID("m")
		s.parent = s.text
		s.emit(&event.TextMessageStart{MessageID: s.text, Role: event.RoleAssistant})
	}
	s.emit(&event.TextMessageContent{MessageID: s.text, Delta: delta})
}

// Reasoning adds to the open reasoning message, or starts one.
func (s *Stream) Reasoning(delta string) {
	if delta == "" {
		return
	}
	if s.reasoning == "" {
		s.EndMessage()
		s.reasoning, s.parent = s.newID("r"), ""
		s.emit(&event.ReasoningStart{MessageID: s.reasoning})
		s.emit(&event.ReasoningMessageStart{MessageID: s.reasoning, Role: event.RoleReasoning})
	}
	s.emit(&event.ReasoningMessageContent{MessageID: s.reasoning, Delta: delta})
}

// EndMessage ends the open message, if there is one.
func (s *Stream) EndMessage() {
	if s.text != "" {
		s.emit(&event.TextMessageEnd{MessageID: s.text})
	}
	if s.reasoning != "" {
		s.emit(&event.ReasoningMessageEnd{MessageID: s.reasoning})
		s.emit(&event.ReasoningEnd{MessageID: s.reasoning})
	}
	s.text, s.reasoning = "", ""
}

// StartCall starts a call, unless it is under way.
func (s *Stream) StartCall(key, name string) {
	if s.calls[key] != nil {
		return
	}
	s.EndMessage()
	if s.parent == "" {
		s.parent = s.newID("m")
	}
	c := &call{id: s.newID("c")}
	s.calls[strings.Clone(key)] = c
	s.emit(&event.ToolCallStart{
		ToolCallID: c.id, ToolCallName: cmp.Or(name, "tool"), ParentMessageID: s.parent,
		Base: event.Base{Metadata: &event.Metadata{SandboxObserved: true}},
	})
}

// Args adds JSON text to the arguments of a call that has not ended.
func (s *Stream) Args(key, delta string) {
	if c := s.calls[key]; c != nil && !c.ended && delta != "" {
		c.hasArgs = true
		s.emit(&event.ToolCallArgs{ToolCallID: c.id, Delta: delta})
	}
}

// EndCall ends a call's arguments, unless they have ended.
func (s *Stream) EndCall(key string) {
	c := s.calls[key]
	if c == nil || c.ended {
		return
	}
	if !c.hasArgs {
		s.Args(key, "{}")
	}
	c.ended = true
	s.emit(&event.ToolCallEnd{ToolCallID: c.id})
}

// Call sends what has not been sent of a call whose arguments are all known.
func (s *Stream) Call(key, name, args string) {
	s.StartCall(key, name)
	if c := s.calls[key]; !c.hasArgs && !c.ended && args != "null" && json.Valid([]byte(args)) {
		s.Args(key, args)
	}
	s.EndCall(key)
}

// Result answers a call that is under way.
func (s *Stream) Result(key, content string, failed bool) {
	c := s.calls[key]
	if c == nil {
		return
	}
	s.EndCall(key)
	delete(s.calls, key)
	s.parent = ""
	s.emit(event.NewToolResult(c.id, content, failed))
}

// ContentText renders a tool's result, which is a string or a list of content blocks.
// A block that holds media is named, not copied.
func ContentText(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var parts []string
	for _, block := range content.Array() {
		switch kind := block.Get("type").Str; kind {
		case "text":
			parts = append(parts, block.Get("text").Str)
		case "image", "audio", "document":
			parts = append(parts, "["+kind+"]")
		default:
			parts = append(parts, block.Raw)
		}
	}
	return strings.Join(parts, "\n")
}

// Halves rejoins a character that a JavaScript program cut between its two UTF-16 halves.
type Halves struct{ first string }

const escapeBytes = len(`\ud83d`)

var endsInFirstHalf = regexp.MustCompile(`[^\\](\\\\)*\\u[dD][89abAB][[:xdigit:]]{2}"$`)

// Join returns the text of the JSON string v, moving a first half at its end to the next string.
func (h *Halves) Join(v gjson.Result) string {
	if v.Type != gjson.String {
		return ""
	}
	raw := v.Raw
	if h.first != "" {
		raw, h.first = `"`+h.first+raw[1:], ""
	}
	if at := len(raw) - 1 - escapeBytes; at > 0 && raw[at] == '\\' && endsInFirstHalf.MatchString(raw) {
		raw, h.first = raw[:at]+`"`, raw[at:len(raw)-1]
	}
	if raw == v.Raw {
		return v.Str
	}
	return gjson.Parse(raw).Str
}
