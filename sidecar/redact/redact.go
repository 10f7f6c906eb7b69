// Package redact keeps the values of Secrets out of events.
package redact

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"runwire.dev/runwire/event"
)

const (
	// Mark stands in for a value.
	Mark = "[redacted]"
	// MinLength is the length below which a value is left alone: "true" or "5432" is in any text.
	MinLength = 8
	// minLineLength is the same for one line of a longer value, which tools often print alone.
	minLineLength = 20
)

// Redactor replaces a set of values. A nil Redactor changes nothing.
type Redactor struct {
	// byFirstByte has the longest first, so that no value hides only the start of another.
	byFirstByte [256][]string
}

// Values returns the secrets as they would be printed, without those that are too short.
func Values(secrets []string) []string {
	var values []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(strings.TrimPrefix(secret, "\ufeff")); len(secret) >= MinLength {
			values = append(values, secret)
		}
	}
	return values
}

// New returns nil if there is nothing to redact.
func New(secrets []string) *Redactor {
	var forms []string
	for _, value := range Values(secrets) {
		forms = append(forms, value, inJSON(value))
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minLineLength && !strings.HasPrefix(line, "-----") {
				forms = append(forms, line, inJSON(line))
			}
		}
	}
	if len(forms) == 0 {
		return nil
	}
	slices.Sort(forms)
	forms = slices.Compact(forms)
	slices.SortStableFunc(forms, func(a, b string) int { return len(b) - len(a) })
	r := new(Redactor)
	for _, form := range forms {
		r.byFirstByte[form[0]] = append(r.byFirstByte[form[0]], form)
	}
	return r
}

// inJSON is how a value looks in a tool call's arguments.
func inJSON(value string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return text.String()[1 : text.Len()-len("\"\n")]
}

// Text redacts a whole text.
func (r *Redactor) Text(text string) string {
	safe, _ := r.scan(text, true)
	return safe
}

// Piece redacts a text that goes on. It holds back an end that may be the start of a value,
// for the caller to put before the next piece.
func (r *Redactor) Piece(text string) (safe, held string) { return r.scan(text, false) }

func (r *Redactor) scan(text string, final bool) (safe, held string) {
	if r == nil {
		return text, ""
	}
	var out strings.Builder
	copied, end := 0, len(text)
	for i := 0; i < end; i++ {
		for _, form := range r.byFirstByte[text[i]] {
			if strings.HasPrefix(text[i:], form) {
				out.WriteString(text[copied:i])
				out.WriteString(Mark)
				copied = i + len(form)
				i = copied - 1
				break
			}
			if !final && strings.HasPrefix(form, text[i:]) {
				end = i
				break
			}
		}
	}
	if copied == 0 {
		return text[:end], text[end:]
	}
	return out.String() + text[copied:end], text[end:]
}

// Event redacts every string of e in place. Diffs are left alone, as they must still apply;
// the workspace keeps a file that holds a value out of them.
func (r *Redactor) Event(e event.Event) {
	if r == nil {
		return
	}
	if custom, ok := e.(*event.Custom); ok {
		switch value := custom.Value.(type) {
		case event.FileChanged:
			r.walk(reflect.ValueOf(custom.Common())) // it names the files that are left out
			return
		case event.SandboxFileDiff:
			// A file with a value in its name has only a note for a diff.
			if r.Text(value.Path) == value.Path {
				return
			}
		}
	}
	r.walk(reflect.ValueOf(e))
}

func (r *Redactor) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(r.Text(v.String()))
	case reflect.Pointer:
		r.walk(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			r.walk(field)
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(r.redactedCopy(v.Elem()))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			value := r.redactedCopy(v.MapIndex(key))
			v.SetMapIndex(key, reflect.Value{})
			v.SetMapIndex(r.redactedCopy(key), value)
		}
	case reflect.Slice:
		if raw, ok := reflect.TypeAssert[json.RawMessage](v); ok {
			v.SetBytes(r.json(raw))
			return
		}
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	}
}

func (r *Redactor) redactedCopy(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	r.walk(c)
	return c
}

func (r *Redactor) json(raw json.RawMessage) json.RawMessage {
	switch safe := r.Text(string(raw)); {
	case safe == string(raw):
		return raw
	case json.Valid([]byte(safe)):
		return json.RawMessage(safe)
	}
	return json.RawMessage(`"` + Mark + `"`) // the value was part of the JSON's own syntax
}
