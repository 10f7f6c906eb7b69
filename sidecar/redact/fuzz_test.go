package redact_test

import (
	"strings"
	"testing"

	"runwire.dev/runwire/sidecar/redact"
)

func FuzzAValueIsHiddenWhereverTheTextIsCut(f *testing.F) {
	f.Add("dummy-\"value\"\n", "say dummy-", " again", uint(12))
	f.Fuzz(func(t *testing.T, secret, before, after string, cut uint) {
		values := redact.Values([]string{secret})
		if len(values) == 0 || strings.ContainsAny(secret, "[]") || strings.Contains(redact.Mark, values[0]) { //nolint:gocritic // the value is looked for in the mark
			return // the mark itself could spell it
		}
		r, text := redact.New(values), before+values[0]+after
		at := int(cut % uint(len(text)))
		safe, held := r.Piece(text[:at])
		if got := safe + r.Text(held+text[at:]); got != r.Text(text) || strings.Contains(got, values[0]) {
			t.Fatalf("got %q, and from the whole %q", got, r.Text(text))
		}
	})
}
