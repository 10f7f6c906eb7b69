package cli

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzJSONIsStillJSONOnceItsStringsAreCut(f *testing.F) {
	f.Add(`{"id":"a","text":"`, `é\"\ud83d\ude00\\`, `"}`)
	f.Fuzz(func(t *testing.T, start, filler, end string) {
		line := []byte(start + strings.Repeat(filler, 1+2*lateStringBytes/max(len(filler), 1)) + end)
		long := longLine{size: MaxLineBytes}
		long.add(line)
		if cut := long.bytes(); len(line) < lateBytes/2 && json.Valid(line) && !json.Valid(cut) {
			t.Fatalf("got %s", cut)
		}
	})
}
