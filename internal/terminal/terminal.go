// Package terminal shows a run's events as they come. No escape sequence of an agent's gets through.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/term"

	"runwire.dev/runwire/event"
)

// style holds the parameters of an SGR sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// The most that is shown of a call's arguments, of its result, and of one diff.
const maxArgumentRunes, maxResultLines, maxDiffLines = 200, 12, 60

// Printer writes one run.
type Printer struct {
	out    io.Writer
	colour bool
	// streamed cleans deltas, and atOnce all else.
	streamed, atOnce *cleaner
	midLine          bool
	calls            map[string]*call
	started          int64
	changedFiles     int
	lastSetup        string
}

type call struct {
	name      string
	arguments strings.Builder
}

// WantsColour reports whether out is a terminal, and its user has not set NO_COLOR.
func WantsColour(out *os.File) bool {
	return term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// NewPrinter returns a Printer for one run.
func NewPrinter(out io.Writer, colour bool) *Printer {
	return &Printer{out: out, colour: colour, streamed: newCleaner(), atOnce: newCleaner(), calls: map[string]*call{}}
}

// Prompt shows what the user asked.
func (p *Printer) Prompt(text string) {
	p.gap()
	p.line(bold, "> ", text)
	p.gap()
}

// Print shows the next event.
func (p *Printer) Print(e event.Event) {
	switch e := e.(type) {
	case *event.RunStarted:
		p.started = e.Timestamp
	case *event.TextMessageStart, *event.ReasoningMessageStart:
		p.streamed.parser.Reset()
		p.gap()
	case *event.TextMessageContent:
		p.write(plain, p.streamed.next(e.Delta))
	case *event.ReasoningMessageContent:
		p.write(faint, p.streamed.next(e.Delta))
	case *event.TextMessageEnd, *event.ReasoningMessageEnd:
		p.endLine()
	case *event.ToolCallStart:
		p.calls[e.ToolCallID] = &call{name: e.ToolCallName}
	case *event.ToolCallArgs:
		if c := p.calls[e.ToolCallID]; c != nil {
			c.arguments.WriteString(e.Delta)
		}
	case *event.ToolCallEnd:
		if c := p.calls[e.ToolCallID]; c != nil {
			delete(p.calls, e.ToolCallID)
			p.gap()
			p.line(cyan, "● ", c.name+"  "+summary(c.arguments.String()))
		}
	case *event.ToolCallResult:
		look := faint
		if e.Tanstack().State == event.StateOutputError {
			look = red
		}
		p.block(e.Content, maxResultLines, func(string) style { return look })
	case *event.Custom:
		p.custom(e.Value)
	case *event.RunFinished:
		p.finished(e)
	case *event.RunError:
		p.gap()
		p.line(red, "✗ ", fmt.Sprintf("Failed (%s): %s", e.Code, e.Message))
	}
}

func (p *Printer) custom(value event.Value) {
	switch v := value.(type) {
	case event.SandboxStatus:
		p.line(faint, "· ", cmp.Or(v.Message, string(v.Phase)))
	case event.SandboxSetup:
		if v.Command != p.lastSetup {
			p.lastSetup = v.Command
			p.line(faint, "$ ", v.Command)
		}
		p.write(faint, p.streamed.next(v.Output))
	case event.SandboxFile:
		p.line(yellow, "  ± ", fmt.Sprintf("%s (%sd)", strings.TrimPrefix(v.Path, event.Workspace+"/"), v.Type))
	case event.SandboxFileDiff:
		if _, hunks, found := strings.Cut(v.Diff, "\n@@"); found {
			p.block("@@"+hunks, maxDiffLines, diffStyle)
		}
	case event.FileChanged:
		p.changedFiles = strings.Count("\n"+v.Diff, "\ndiff --git ")
	}
}

func (p *Printer) finished(e *event.RunFinished) {
	look, mark, text := green, "✓ ", "Succeeded"
	if e.Cancelled() {
		look, mark, text = yellow, "■ ", "Cancelled"
	}
	text += fmt.Sprintf(" after %.1f s; files changed: %d", float64(e.Timestamp-p.started)/1000, p.changedFiles)
	if tokens := event.SumUsage(e.Usage).TotalTokens; tokens > 0 {
		text += fmt.Sprintf("; tokens: %d", tokens)
	}
	p.gap()
	p.line(look, mark, text)
}

// summary picks the argument that says most about a call.
func summary(arguments string) string {
	for _, name := range []string{"command", "file_path", "filePath", "path"} {
		if value := gjson.Get(arguments, name); value.Type == gjson.String {
			arguments = value.Str
			break
		}
	}
	if short := fmt.Sprintf("%.*s", maxArgumentRunes, arguments); short != arguments {
		return short + "…"
	}
	return arguments
}

func diffStyle(line string) style {
	switch {
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	}
	return faint
}

func (p *Printer) block(text string, maxLines int, styleOf func(line string) style) {
	count := 0
	for line := range strings.Lines(text) {
		if count++; count <= maxLines {
			p.line(styleOf(line), "  │ ", strings.TrimSuffix(line, "\n"))
		}
	}
	if count > maxLines {
		p.line(faint, "  │ ", fmt.Sprintf("… and %d more", count-maxLines))
	}
}

func (p *Printer) line(look style, mark, text string) {
	p.endLine()
	p.write(look, mark+strings.ReplaceAll(p.atOnce.whole(text), "\n", "\n  "))
	p.endLine()
}

func (p *Printer) gap() {
	p.endLine()
	p.write(plain, "\n")
}

func (p *Printer) endLine() {
	if p.midLine {
		p.write(plain, "\n")
	}
}

func (p *Printer) write(look style, clean string) {
	if clean == "" {
		return
	}
	p.midLine = !strings.HasSuffix(clean, "\n")
	if p.colour && look != plain {
		clean = "\x1b[" + string(look) + "m" + clean + "\x1b[0m"
	}
	_, _ = io.WriteString(p.out, clean) // a closed terminal must not stop the run
}
