package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func TestLongLineIsKeptWhole(t *testing.T) {
	want := `{"text":"` + strings.Repeat(`é\"\n`, MaxLineBytes/7) + `"}`
	if got, _ := NewLines(strings.NewReader(want + "\r\n")).Next(); string(got) != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}

func TestHugeLineTakesBoundedMemory(t *testing.T) {
	for _, filler := range []string{`"` + strings.Repeat("x", 1<<20), strings.Repeat("1,", 1<<19)} {
		parts := []io.Reader{strings.NewReader(`{"a":`), strings.NewReader(filler)}
		for range 100 {
			parts = append(parts, strings.NewReader(filler[1:]))
		}
		lines := NewLines(io.MultiReader(append(parts, strings.NewReader("\nnext"))...))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		lines.Next()
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 3*MaxLineBytes {
			t.Errorf("the line took %d bytes", used)
		}
		if line, _ := lines.Next(); string(line) != "next" {
			t.Errorf("the next line is %.20q", line)
		}
	}
}

func TestCutLineIsStillJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringOfN(rapid.RuneFrom([]rune("a\"\\\x01é😀")), 1, 9, -1).Draw(t, "text"), 2*lateStringBytes)
		line, _ := json.Marshal([]string{text, "id"})
		long := longLine{size: MaxLineBytes}
		at := rapid.IntRange(0, len(line)).Draw(t, "at")
		long.add(line[:at])
		long.add(line[at:])
		var got []string
		if err := json.Unmarshal(long.bytes(), &got); err != nil {
			t.Fatal(err)
		}
		if kept, _, marked := strings.Cut(got[0], "\n["); !marked || !strings.HasPrefix(text, kept) || got[1] != "id" {
			t.Fatalf("got %q", got)
		}
	})
}

func TestHalvesRejoinAnyCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"😀", "a", `\`, "ud83d"})).Draw(t, "text"), "")
		var halves Halves
		var got, piece string
		for _, unit := range utf16.Encode([]rune(want)) {
			switch {
			case unit == '\\':
				piece += `\\`
			case unit < 128:
				piece += string(rune(unit))
			default:
				piece += fmt.Sprintf(`\u%04x`, unit)
			}
			if rapid.Bool().Draw(t, "cut") {
				got, piece = got+halves.Join(gjson.Parse(`"`+piece+`"`)), ""
			}
		}
		if got += halves.Join(gjson.Parse(`"` + piece + `"`)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
