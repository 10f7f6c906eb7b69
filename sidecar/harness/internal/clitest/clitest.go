// Package clitest fuzzes the code that reads a CLI's output, starting from the CLI's recordings.
package clitest

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/harnesstest"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/shim"
	"runwire.dev/runwire/test/expect"
)

// Fuzz holds a protocol to well-formed events and a sound result, whatever its program prints.
// Each input is a recording in which a line of any text has taken the place of none or more.
// It must be called from a package directly under sidecar/harness.
func Fuzz(f *testing.F, name string, speak func(*cli.Program) cli.Protocol) {
	var recordings [][]string
	for i, file := range expect.Must(filepath.Glob("../../../test/recordings/" + name + "/*.jsonl")) {
		lines := printed(file)
		recordings = append(recordings, lines)
		for at, line := range lines {
			f.Add(uint8(i), uint8(at), uint8(1), line)
			if absurd := numbers.ReplaceAllString(line, "${key}-1e999"); absurd != line {
				f.Add(uint8(i), uint8(at), uint8(1), absurd)
				f.Add(uint8(i), uint8(at), uint8(1), numbers.ReplaceAllString(line, "${key}9223372036854775807"))
			}
		}
	}
	if !slices.ContainsFunc(recordings, func(lines []string) bool { return len(play(f, speak, lines).Calls) > 0 }) {
		f.Fatal("no recording gets as far as a tool call")
	}
	f.Fuzz(func(t *testing.T, recording, at, replaced uint8, line string) {
		lines := recordings[int(recording)%len(recordings)]
		from := int(at) % len(lines)
		play(t, speak, slices.Concat(lines[:from], []string{line}, lines[min(from+int(replaced), len(lines)):]))
	})
}

// numbers matches the counts of tokens and the costs in a line.
var numbers = regexp.MustCompile(`(?i)(?P<key>(?:tokens|cost\w*|input|output)":)[\d.]+`)

func printed(file string) (lines []string) {
	for line := range strings.Lines(string(expect.Must(os.ReadFile(file)))) {
		if gjson.Get(line, "from").Str == "cli" {
			lines = append(lines, gjson.Get(line, "msg").Raw)
		}
	}
	return lines
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

func play(t testing.TB, speak func(*cli.Program) cli.Protocol, lines []string) harnesstest.Said {
	output := strings.Join(lines, "\n")
	protocol := speak(&cli.Program{Process: &shim.Process{Stdin: discard{io.Discard}, Stdout: strings.NewReader(output)}})
	if protocol.Open() != nil {
		return harnesstest.Said{}
	}
	var events []event.Event
	size := 0
	out := cli.NewStream("fuzzed", "t", func(e event.Event) {
		events, size = append(events, e), size+len(expect.Must(event.Marshal(e)))
	})
	result, _ := protocol.Ask(t.Context(), harness.Turn{Guard: func(context.Context, harness.Request) string { return "no" }}, out)
	out.EndMessage()

	said := harnesstest.Read(t, events)
	if slices.ContainsFunc(said.Open, func(end event.Type) bool { return !strings.HasPrefix(string(end), "TOOL_CALL_") }) || len(said.Sessions) > 1 {
		t.Errorf("the turn lacks %v, and has the sessions %v", said.Open, said.Sessions)
	}
	const growth = 50 // a block of a few bytes can stand for a whole call
	if size > growth*len(output) {
		t.Errorf("%d bytes of output gave %d of events", len(output), size)
	}
	u := event.SumUsage(result.Usage)
	if _, err := json.Marshal(result); err != nil || result.CostUSD < 0 ||
		min(u.InputTokens, u.OutputTokens, u.ReasoningTokens, u.CachedInputTokens, u.CacheWriteInputTokens) < 0 || u.TotalTokens < u.InputTokens {
		t.Errorf("the result is %+v (%v)", result, err)
	}
	return said
}
