package event_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"runwire.dev/runwire/event"
)

func FuzzAnEventThatIsReadCanBeWrittenAndReadAgain(f *testing.F) {
	f.Add([]byte(`{"type":"TEXT_MESSAGE_CONTENT","messageId":"m","delta":"\ud83d<\n"}`))
	f.Add([]byte(`{"type":"CUSTOM","name":"file.changed","value":{"diff":"x"},"metadata":{"runwire":{},"own":[1]}}`))
	f.Add([]byte(`{"type":"CUSTOM","name":"own","value":null}`))
	f.Add([]byte("{\"type\":\"RAW\",\"event\":{\n}}"))
	f.Add([]byte("{\"type\":\"RAW\",\"event\":\"caf\xe9\"}"))
	f.Add([]byte(`{"type":"RUN_ERROR","usage":[{"inputTokens":1}],"metadata":{"tanstack":{"usage":{"cost":1e3}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := event.Unmarshal(data)
		if err != nil {
			return
		}
		line, err := event.Marshal(e)
		if err != nil || bytes.ContainsAny(line, "\r\n") || !utf8.Valid(line) {
			t.Fatalf("it is written as %q (%v)", line, err)
		}
		if again, err := event.Unmarshal(line); err != nil || again.Type() != e.Type() {
			t.Fatalf("%s is read as %+v (%v)", line, again, err)
		}
	})
}

func FuzzPrintableLeavesNothingForATerminal(f *testing.F) {
	f.Add("\x1b[31mred\x1b\x1b[0m[2J\u009b\x9b\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if got := event.Printable(text); strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("got %q", got)
		}
	})
}
