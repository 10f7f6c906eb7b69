package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// ErrUnknownType is returned by [Unmarshal] for JSON whose "type" is not one of AG-UI 1.0.
var ErrUnknownType = errors.New("unknown event type")

// Marshal returns e as one line of JSON, in valid UTF-8, that starts with its type.
func Marshal(e Event) ([]byte, error) {
	out := append(make([]byte, 0, 192), `{"type":"`...)
	out = append(append(out, e.Type()...), '"')
	brace := len(out)
	out, err := appendJSON(out, e)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", e.Type(), err)
	}
	if len(out) == brace+len("{}") {
		return append(out[:brace], '}'), nil
	}
	out[brace] = ','
	if !utf8.Valid(out) { // a json.RawMessage is copied as it is
		out = bytes.ToValidUTF8(out, []byte("\ufffd"))
	}
	return out, nil
}

// Unmarshal reads one event. The result does not refer to data.
func Unmarshal(data []byte) (Event, error) {
	kind := TypeOf(data)
	construct, ok := constructors[kind]
	if !ok {
		return nil, fmt.Errorf("%w %q", ErrUnknownType, kind)
	}
	e := construct()
	if err := json.Unmarshal(data, e); err != nil {
		return nil, fmt.Errorf("decode %s: %w", kind, err)
	}
	return e, nil
}

// TypeOf returns the type of an encoded event without decoding the rest.
func TypeOf(data []byte) Type { return Type(gjson.GetBytes(data, "type").Str) }

// JSON encodes a value as events do, with <, > and & as they are. One that has no JSON form is null.
func JSON(value any) json.RawMessage {
	data, err := appendJSON(nil, value)
	if err != nil {
		return json.RawMessage("null")
	}
	return data
}

// appendJSON leaves <, > and & alone: escaping them can make a diff six times larger.
func appendJSON(dst []byte, v any) ([]byte, error) {
	buf := bytes.NewBuffer(dst)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), nil
}
