package agui

import (
	"strings"
	"testing"

	"runwire.dev/runwire/event"
)

func FuzzAnAgentCannotSpeakAsRunwireOrOutOfOrder(f *testing.F) {
	f.Add(`{"type":"TEXT_MESSAGE_CHUNK","messageId":"m","delta":"\ud83d"}` + "\nlog\n" + `{"type":"TOOL_CALL_CHUNK","toolCallId":"c","toolCallName":"x","delta":"{"}`)
	f.Add(`{"type":"TOOL_CALL_START","toolCallId":"c","toolCallName":"x","metadata":{"runwire":{"checkpoint":"c"}}}` + "\n" + `{"type":"TOOL_CALL_END","toolCallId":"c"}`)
	f.Add(`{"type":"STEP_STARTED","stepName":"s"}` + "\n" + `{"type":"CUSTOM","name":"file.changed","value":{}}`)
	f.Add(`{"type":"RUN_STARTED"}` + "\n" + `{"type":"RUN_FINISHED","usage":[{"inputTokens":-1}]}`)
	f.Fuzz(func(t *testing.T, output string) {
		var order event.Order
		_, _, _ = translate(strings.NewReader(output), "turn", func(e event.Event) {
			custom, isCustom := e.(*event.Custom)
			if metadata := e.Common().Metadata; isCustom && event.InCatalogue(custom.Name) || metadata != nil && metadata.Runwire != nil ||
				e.Type().IsEnding() || e.Type() == event.TypeRunStarted {
				t.Fatalf("the agent sent %+v", e)
			}
			if _, err := event.Marshal(e); err != nil {
				t.Fatal(err)
			}
			if err := order.Observe(e); err != nil {
				t.Fatal(err)
			}
		})
	})
}
