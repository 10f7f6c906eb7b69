package redact_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/redact"
)

func TestText(t *testing.T) {
	const key = "-----BEGIN KEY-----\nAAAAB3NzaC1yc2EAAAADAQAB\n-----END KEY-----\n"
	r := redact.New([]string{"\ufeffsk-secret\r\n", "sk-secret-longer", `pass"word\1`, "short", key, ""})
	for text, want := range map[string]string{
		"a sk-secret, sk-secret-longer.": "a [redacted], [redacted].",
		`{"p":"pass\"word\\1"}`:          `{"p":"[redacted]"}`,
		"short sk-secre":                 "short sk-secre",
		key:                              "[redacted]\n",
		"2\tAAAAB3NzaC1yc2EAAAADAQAB":    "2\t[redacted]",
	} {
		if got := r.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestPiecesGiveWhatTheWholeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab]{8,11}`), 1, 3).Draw(t, "secrets")
		words := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(secrets), rapid.StringMatching(`[ab ]{0,9}`))).Draw(t, "words")
		text, r := strings.Join(words, ""), redact.New(secrets)
		var got, held string
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, min(len(rest), 6)).Draw(t, "length")
			var safe string
			safe, held = r.Piece(held + rest[:n])
			got, rest = got+safe, rest[n:]
		}
		if got += r.Text(held); got != r.Text(text) {
			t.Fatalf("in pieces %q, whole %q", got, r.Text(text))
		}
		for _, secret := range secrets {
			if strings.Contains(got, secret) {
				t.Fatalf("%q holds %q", got, secret)
			}
		}
	})
}

func TestEventIsRedactedInEveryField(t *testing.T) {
	r := redact.New([]string{"sk-secret", "123456789"})
	for _, line := range []string{
		`{"type":"TOOL_CALL_RESULT","messageId":"m","toolCallId":"c","content":"sk-secret","metadata":{"sk-secret":["sk-secret"]}}`,
		`{"type":"CUSTOM","name":"app:sk-secret","value":{"n":123456789}}`,
		`{"type":"CUSTOM","name":"sandbox.setup","value":{"command":"x","output":"sk-secret"}}`,
		`{"type":"CUSTOM","name":"sandbox.file.diff","value":{"path":"/workspace/sk-secret","diff":"diff --git a/sk-secret b/sk-secret"}}`,
		`{"type":"CUSTOM","name":"file.changed","value":{},"metadata":{"runwire":{"omitted":[{"path":"sk-secret","reason":"secret"}]}}}`,
		`{"type":"MESSAGES_SNAPSHOT","messages":[{"content":"sk-secret"}]}`,
		`{"type":"RUN_ERROR","message":"sk-secret","metadata":{"runwire":{"labels":{"a":"sk-secret"}}}}`,
	} {
		e, err := event.Unmarshal([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		r.Event(e)
		data, err := event.Marshal(e)
		if got := string(data); err != nil || strings.Contains(got, "sk-secret") || strings.Contains(got, "123456789") || !strings.Contains(got, redact.Mark) {
			t.Errorf("got %s and error %v", got, err)
		}
	}
}
