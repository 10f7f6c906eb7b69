package keyproxy

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"runwire.dev/runwire/event"
)

func FuzzAnAnswerCostsTheSameAndShowsNoKeyHoweverItArrives(f *testing.F) {
	const key = "dummy/key-dummy"
	f.Add(`data: {"message":{"model":"m","usage":{"input_tokens":3}}}`+"\n\ndata: ", `{"usage":{"output_tokens":5}}`)
	f.Add(`{"usage":{"prompt_tokens":1},"text":"dummy/key-`, `"}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		read := func(body io.Reader) (string, event.Usage) {
			m := newMeter(io.NopCloser(body), &call{run: newRun(0, func(*event.RunError) {}, nil)})
			defer m.call.run.end()
			text, _ := io.ReadAll(&hidingReader{ReadCloser: m, secrets: secretsOf(key, nil)})
			return string(text), m.counted
		}
		answer := before + key + after
		whole, usage := read(strings.NewReader(answer))
		slow, slowUsage := read(iotest.OneByteReader(strings.NewReader(answer)))
		if strings.Contains(whole+"\n"+slow, key) || len(whole) != len(answer) || len(slow) != len(answer) || usage != slowUsage {
			t.Fatalf("got %q with %+v, and byte by byte %q with %+v", whole, usage, slow, slowUsage)
		}
	})
}
