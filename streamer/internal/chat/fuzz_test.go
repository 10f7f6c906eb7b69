package chat

import (
	"encoding/json"
	"strings"
	"testing"

	"runwire.dev/runwire/streamer/httpapi"
)

func FuzzAMessageIsRefusedOrWithinItsLimits(f *testing.F) {
	f.Add([]byte(`{"id":"m","role":"user","content":"Go."}`))
	f.Add([]byte(`{"content":[{"type":"text","text":"See"},{"type":"image","source":{"type":"url","value":"data:image/png;base64,AA=="}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var message httpapi.ChatMessage
		if json.Unmarshal(data, &message) != nil {
			return
		}
		got, err := readTurn(message)
		if err != nil {
			return
		}
		if strings.TrimSpace(got.prompt) == "" || len(got.messageID) > maxIDBytes || len(got.attachments) > maxAttachments {
			t.Fatalf("got %+v", got)
		}
		for _, attached := range got.attachments {
			if attached.mimeType == "" || len(attached.data) == 0 {
				t.Fatalf("got the attachment %+v", attached)
			}
		}
	})
}
