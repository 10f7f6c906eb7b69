// Package structured gets an answer that fits a JSON Schema from any agent: it asks for one in the
// prompt, marks it as it streams, and checks it when the agent is done.
package structured

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/schema"
)

const (
	// Attempts is how many answers an agent may give.
	Attempts = 3
	// MaxBytes caps an answer.
	MaxBytes = 4 << 20
	// quotedBytes is how much of a wrong answer goes back, for an agent that has no memory of it.
	quotedBytes = 32 << 10
)

var fenced = regexp.MustCompile("(?s)(?:^|\n)```(?i:json)?[ \t\r]*\n(.*?)\n[ \t]*```")

// Output follows the agent's messages for one run.
type Output struct {
	text   json.RawMessage
	schema *schema.Schema
	emit   func(event.Event)

	mu sync.Mutex // guards all below
	// id is the main agent's last message, and said its text.
	id   string
	said []byte
	// started is set once that message has more than white space, and marked if it looks like JSON.
	started, marked, open bool
}

// New returns the output that passes events on to emit.
func New(schemaText json.RawMessage, emit func(event.Event)) (*Output, error) {
	compiled, err := schema.Compile(schemaText)
	if err != nil {
		return nil, event.Failf(event.CodeInvalidRun, "spec.outputSchema is not a valid JSON Schema: %v", err)
	}
	return &Output{text: schemaText, schema: compiled, emit: emit}, nil
}

// Prompt adds the request for JSON to the user's prompt.
func (o *Output) Prompt(prompt string) string {
	return prompt + "\n\nWhen you are done, your last message must be one JSON value that is valid under this JSON Schema, " +
		"with no other text and no code fence:\n" + string(o.text)
}

// Take passes an event on, and announces a message that begins as JSON does.
func (o *Output) Take(e event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if e.Common().SubagentRunID != "" {
		o.emit(e)
		return
	}
	switch e := e.(type) {
	case *event.TextMessageStart:
		o.id, o.said, o.started, o.marked, o.open = e.MessageID, o.said[:0], false, false, true
	case *event.TextMessageEnd:
		o.open = o.open && e.MessageID != o.id
	case *event.TextMessageContent:
		if e.MessageID != o.id {
			break
		}
		if !o.started {
			// A client would show white space before the notice as a text of its own.
			if e.Delta = strings.TrimLeft(e.Delta, " \t\r\n\ufeff"); e.Delta == "" {
				return
			}
			if o.started, o.marked = true, e.Delta[0] == '{' || e.Delta[0] == '['; o.marked {
				o.emit(event.NewCustom(event.StructuredOutputStart{MessageID: o.id}))
			}
		}
		if len(o.said) <= MaxBytes {
			o.said = append(o.said, e.Delta...)
		}
	}
	o.emit(e)
}

// Finish checks the agent's last message after redact, as that is what clients get. It sends
// structured-output.complete and returns the value, or returns the prompt for another attempt.
func (o *Output) Finish(redact func(string) string) (value json.RawMessage, retry string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.open {
		o.open = false
		o.emit(&event.TextMessageEnd{MessageID: o.id})
	}
	said := redact(strings.ToValidUTF8(strings.TrimSpace(string(o.said)), "\ufffd"))
	raw := said
	if blocks := fenced.FindAllStringSubmatch(said, -1); blocks != nil && !json.Valid([]byte(said)) {
		raw = strings.TrimSpace(blocks[len(blocks)-1][1])
	}
	switch {
	case len(o.said) > MaxBytes:
		err = fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	case raw == "":
		err = errors.New("there was no text")
	default:
		err = o.schema.Validate([]byte(raw))
	}
	if o.said = o.said[:0]; err != nil {
		return nil, o.Prompt(fmt.Sprintf("Your last message was not a valid answer: %v\n\nIt was:\n%s\n\nCorrect it. Do not repeat the work.",
			err, event.Abridge(said, quotedBytes))), err
	}
	if !o.marked || raw != said {
		o.id += "-json"
		o.emit(&event.TextMessageStart{MessageID: o.id, Role: event.RoleAssistant})
		o.emit(event.NewCustom(event.StructuredOutputStart{MessageID: o.id}))
		o.emit(&event.TextMessageContent{MessageID: o.id, Delta: raw})
		o.emit(&event.TextMessageEnd{MessageID: o.id})
	}
	o.emit(event.NewCustom(event.StructuredOutputComplete{MessageID: o.id, Object: json.RawMessage(raw), Raw: raw}))
	return json.RawMessage(raw), "", nil
}
