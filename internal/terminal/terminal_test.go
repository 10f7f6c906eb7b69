package terminal_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/terminal"
	"runwire.dev/runwire/test/expect"
)

func show(colour bool, events ...event.Event) string {
	var out strings.Builder
	printer := terminal.NewPrinter(&out, colour)
	for _, e := range events {
		printer.Print(e)
	}
	return out.String()
}

func TestARun(t *testing.T) {
	const diff = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new\n"
	got := show(false,
		&event.RunStarted{Base: event.Base{Timestamp: 1000}},
		event.NewCustom(event.SandboxStatus{Phase: event.PhaseCloning, Message: "Cloning"}),
		&event.TextMessageStart{},
		&event.TextMessageContent{Delta: "Café \x1b[3"},
		&event.TextMessageContent{Delta: "1mred\x1b]0;a title\a \x1b]never closed\r\nnext"},
		&event.TextMessageEnd{},
		&event.ToolCallStart{ToolCallID: "c", ToolCallName: "shell"},
		&event.ToolCallArgs{ToolCallID: "c", Delta: `{"command":`},
		&event.ToolCallArgs{ToolCallID: "c", Delta: `"make\u001b[2J"}`},
		&event.ToolCallEnd{ToolCallID: "c"},
		event.NewCustom(event.SandboxFile{Type: event.FileChange, Path: "/workspace/a"}),
		event.NewCustom(event.SandboxFileDiff{Diff: diff}),
		event.NewToolResult("c", strings.Repeat("ok\n", 14), false),
		event.NewCustom(event.FileChanged{Diff: diff}),
		&event.RunFinished{Usage: []event.Usage{{TotalTokens: 7}}, Base: event.Base{Timestamp: 3500}},
	)
	want := "· Cloning\n\nCafé red \nnext\n\n● shell  make\n  ± a (changed)\n  │ @@ -1 +1 @@\n  │ -old\n  │ +new\n" +
		strings.Repeat("  │ ok\n", 12) + "  │ … and 2 more\n\n✓ Succeeded after 2.5 s; files changed: 1; tokens: 7\n"
	expect.Same(t, "the screen", got, want)
}

func TestNoControlCharacterGetsThrough(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x1b", "[", "]", "P", "2J", "\a", "\r", "\b", "\n", "\x7f", "\u009b", "\x9b", "\xc2", "\u202e", "é", "a"})
	text := rapid.Map(rapid.SliceOf(pieces), func(all []string) string { return strings.Join(all, "") })
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		got := show(false,
			&event.TextMessageContent{Delta: a}, &event.ReasoningMessageContent{Delta: b},
			&event.ToolCallStart{ToolCallName: a}, &event.ToolCallArgs{Delta: b}, &event.ToolCallEnd{}, &event.ToolCallResult{Content: a},
			event.NewCustom(event.SandboxStatus{Message: a}), event.NewCustom(event.SandboxSetup{Command: a, Output: b}),
			event.NewCustom(event.SandboxFile{Path: a}), event.NewCustom(event.SandboxFileDiff{Diff: "\n@@" + b}),
			&event.RunError{Code: event.Code(a), Message: b},
		)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' || r == '\u202e' }) {
			t.Fatalf("the terminal got %q", got)
		}
	})
}

func TestColour(t *testing.T) {
	if got, want := show(true, event.NewCustom(event.SandboxFileDiff{Diff: "\n@@\n+a\n"})), "\x1b[2m  │ @@\x1b[0m\n\x1b[32m  │ +a\x1b[0m\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAQuestionHidesNothing(t *testing.T) {
	long := strings.Repeat("a", 300)
	got := show(false, event.NewCustom(event.ApprovalRequested{
		ToolName: "shell", Approval: event.Approval{ID: "1"}, Input: []byte(`{"command":"echo ` + long + long + "\u009d" + `; rm -r x \u0007"}`),
	}))
	for _, want := range []string{"? shell needs approval (1)\n", long + long + `\u009d; rm -r x \u0007`} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from %q", want, got)
		}
	}
}
