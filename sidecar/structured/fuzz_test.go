package structured_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/structured"
	"runwire.dev/runwire/test/expect"
)

func FuzzAnAnswerIsCompleteOnlyIfItFitsAndWasStreamed(f *testing.F) {
	f.Add("\ufeff {\"n\"", ":1}\n")
	f.Add("Here:\n```json\r\n{\"n\"", ": 2}\r\n```")
	f.Add("[1", "]")
	f.Fuzz(func(t *testing.T, first, second string) {
		var order event.Order
		var complete []event.StructuredOutputComplete
		texts := map[string]string{}
		output := expect.Must(structured.New([]byte(`{"type":"object"}`), func(e event.Event) {
			expect.NoError(t, order.Observe(e))
			expect.Must(event.Marshal(e))
			if id, delta := event.DeltaOf(e); delta != nil {
				texts[id] += *delta
			} else if custom, ok := e.(*event.Custom); ok {
				if value, ok := custom.Value.(event.StructuredOutputComplete); ok {
					complete = append(complete, value)
				}
			}
		}))
		output.Take(&event.TextMessageStart{MessageID: "m"})
		for _, delta := range []string{first, second} {
			output.Take(&event.TextMessageContent{MessageID: "m", Delta: strings.ToValidUTF8(delta, "?")})
		}
		value, retry, err := output.Finish(strings.Clone)
		expect.Same(t, "events that are missing", len(order.Closing()), 0)
		if err != nil {
			if retry == "" || len(complete) > 0 {
				t.Fatalf("after %v, the next prompt is %q, and %v is complete", err, retry, complete)
			}
			return
		}
		if len(complete) != 1 || !gjson.ParseBytes(value).IsObject() || strings.TrimSpace(texts[complete[0].MessageID]) != string(value) {
			t.Fatalf("the value is %s, the messages are %q, and %v is complete", value, texts, complete)
		}
	})
}
