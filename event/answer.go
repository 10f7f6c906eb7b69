package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Answer records how one of a run's questions was settled.
type Answer struct {
	// ID is that of the approval, or of the client tool's call.
	ID      string        `json:"id"`
	Tool    string        `json:"tool"`
	Outcome AnswerOutcome `json:"outcome"`
	By      string        `json:"by,omitempty"`
}

// AnswerOutcome says what a question got.
type AnswerOutcome string

// The outcomes of a question.
const (
	AnswerApproved AnswerOutcome = "Approved"
	AnswerDenied   AnswerOutcome = "Denied"
	// AnswerGiven is a client tool's result or error.
	AnswerGiven   AnswerOutcome = "Given"
	AnswerExpired AnswerOutcome = "Expired"
	// AnswerInvalid is an answer of the wrong kind, such as a result for an approval.
	AnswerInvalid AnswerOutcome = "Invalid"
	// AnswerWithdrawn is for a call or a run that ended while it waited.
	AnswerWithdrawn AnswerOutcome = "Withdrawn"
)

// Limits on an event that an app names itself.
const (
	MaxAppNameBytes  = 200
	MaxAppValueBytes = 1 << 20
)

// NewAppEvent returns a CUSTOM event with an app's own name. An empty value is null.
func NewAppEvent(name string, value []byte) (*Custom, error) {
	text := strings.TrimSpace(strings.TrimPrefix(strings.ToValidUTF8(string(value), "\ufffd"), "\ufeff"))
	switch {
	case name == "" || len(name) > MaxAppNameBytes || Printable(name) != name || strings.ContainsAny(name, " \t\n"):
		return nil, fmt.Errorf("an event's name is one word of at most %d bytes, such as my-app:progress", MaxAppNameBytes)
	case IsReserved(name) || strings.HasSuffix(name, ".session-id"):
		return nil, fmt.Errorf("only runwire may send %q; give the event a name of your own", name)
	case len(value) > MaxAppValueBytes:
		return nil, fmt.Errorf("an event's value may have at most %d MiB", MaxAppValueBytes>>20)
	case text == "":
		text = "null"
	case !json.Valid([]byte(text)):
		return nil, errors.New(`an event's value must be JSON; put text in double quotes, as in '"done"'`)
	}
	return NewCustom(RawValue{Name: name, JSON: json.RawMessage(text)}), nil
}

// JSON encodes a value as events do, with <, > and & as they are. One that has no JSON form is null.
func JSON(value any) json.RawMessage {
	data, err := appendJSON(nil, value)
	if err != nil {
		return json.RawMessage("null")
	}
	return data
}
