// Package terminal shows runs, transcripts and patches. No escape sequence of an agent's gets through.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
)

// The most that is shown of a call's arguments, of its result, of one diff, and of the final patch.
const maxArgumentRunes, maxResultLines, maxDiffLines, maxDiffs = 200, 12, 60, 10

// Printer writes one run.
type Printer struct {
	screen
	// streamed cleans deltas.
	streamed     *cleaner
	markdown     markdown
	calls        map[string]*call
	started      int64
	changedFiles int
	lastSetup    string
	hasLiveDiffs bool
}

type call struct {
	name      string
	arguments strings.Builder
}

// NewPrinter returns a Printer for one run. Without colour, Markdown stays as it was written.
func NewPrinter(out io.Writer, colour bool) *Printer {
	p := &Printer{
		screen:   screen{out: out, colour: colour, cleaner: newCleaner(), newlines: 2},
		streamed: newCleaner(), calls: map[string]*call{},
	}
	p.markdown.write = p.write
	return p
}

// Err returns the error of the first write that failed. Nothing is written after it.
func (p *Printer) Err() error { return p.err }

// Prompt shows what the user asked.
func (p *Printer) Prompt(text string) {
	p.gap()
	p.line(bold, "> ", text)
	p.gap()
}

// Note shows a line of the program's own.
func (p *Printer) Note(text string) { p.line(faint, "· ", text) }

// Check shows a line as good or bad.
func (p *Printer) Check(passed bool, text string) {
	if passed {
		p.line(green, "✓ ", text)
	} else {
		p.line(red, "✗ ", text)
	}
}

// Ask leaves the cursor after a question, unless it is there already.
func (p *Printer) Ask(question string) {
	if p.asking != question {
		p.endLine()
		p.write(bold, "  "+OneLine(question)+" ")
		p.asking = question
	}
}

// Answered tells the Printer that the user's Enter has ended the line.
func (p *Printer) Answered() { p.newlines, p.asking = 1, "" }

// Interrupted ends the line on which the terminal has echoed Ctrl-C.
func (p *Printer) Interrupted() { p.newlines = 0 }

// Print shows the next event.
func (p *Printer) Print(e event.Event) {
	switch e := e.(type) {
	case *event.RunStarted:
		p.started = e.Timestamp
	case *event.TextMessageStart, *event.ReasoningMessageStart:
		p.streamed.parser.Reset()
		p.endText()
		p.gap()
	case *event.TextMessageContent:
		p.text(p.streamed.next(e.Delta))
	case *event.ReasoningMessageContent:
		p.write(faint, p.streamed.next(e.Delta))
	case *event.TextMessageEnd, *event.ReasoningMessageEnd:
		p.endText()
	case *event.ToolCallStart:
		p.calls[e.ToolCallID] = &call{name: e.ToolCallName}
	case *event.ToolCallArgs:
		if c := p.calls[e.ToolCallID]; c != nil {
			c.arguments.WriteString(e.Delta)
		}
	case *event.ToolCallEnd:
		if c := p.calls[e.ToolCallID]; c != nil {
			delete(p.calls, e.ToolCallID)
			p.call(c.name, c.arguments.String())
		}
	case *event.ToolCallResult:
		p.result(e.Content, e.Tanstack().State == event.StateOutputError)
	case *event.Custom:
		p.custom(e)
	case *event.RunFinished:
		p.finished(e)
	case *event.RunError:
		p.ending(httpapi.StatusFailed, fmt.Sprintf("Failed (%s): %s", e.Code, e.Message))
	}
}

func (p *Printer) text(clean string) {
	if p.colour {
		p.markdown.add(clean)
	} else {
		p.write(plain, clean)
	}
}

func (p *Printer) endText() {
	p.markdown.end()
	p.endLine()
}

func (p *Printer) call(name, arguments string) {
	for _, telling := range []string{"command", "file_path", "filePath", "path"} {
		if value := gjson.Get(arguments, telling); value.Type == gjson.String {
			arguments = value.Str
			break
		}
	}
	p.gap()
	p.line(cyan, "● ", shorten(name+"  "+arguments, maxArgumentRunes))
}

func (p *Printer) result(content string, failed bool) {
	look := faint
	if failed {
		look = red
	}
	p.block(content, maxResultLines, func(string) style { return look })
}

func (p *Printer) custom(e *event.Custom) {
	switch v := e.Value.(type) {
	case event.SandboxStatus:
		p.Note(cmp.Or(v.Message, string(v.Phase)))
	case event.SandboxSetup:
		if v.Command != p.lastSetup {
			p.lastSetup = v.Command
			p.line(faint, "$ ", v.Command)
		}
		p.write(faint, p.streamed.next(v.Output))
	case event.SandboxFile:
		p.line(yellow, "  ± ", fmt.Sprintf("%s (%sd)", OneLine(strings.TrimPrefix(v.Path, event.Workspace+"/")), v.Type))
	case event.SandboxFileDiff:
		p.hasLiveDiffs = true
		p.hunks(v.Diff)
	case event.FileChanged:
		p.changes(v.Diff)
		for _, file := range e.Runwire().Omitted {
			p.omitted(file.Path, file.Reason)
		}
	case event.ApprovalRequested:
		p.question(fmt.Sprintf("%s needs approval (%s)", event.QualifiedTool(v.ServerID, v.ToolName), v.Approval.ID), v.Input)
	case event.ToolInputAvailable:
		p.question(fmt.Sprintf("%s waits for its result (%s)", v.ToolName, v.ToolCallID), v.Input)
	case event.Console:
		p.result(v.Message, v.Level == "error")
	case event.ExternalCall:
		p.line(cyan, "  ○ ", shorten(v.Function+"  "+string(v.Args), maxArgumentRunes))
	case event.RawValue:
		p.line(faint, "  ◇ ", shorten(v.Name+"  "+string(v.JSON), maxArgumentRunes))
	}
}

func (p *Printer) hunks(diff string) {
	if _, hunks, found := strings.Cut(diff, "\n@@"); found {
		p.block("@@"+hunks, maxDiffLines, diffStyle)
	} else if strings.Contains(diff, "\nGIT binary patch\n") {
		p.result("binary", false)
	} else {
		// What is left is a change of mode, or says why the content is not shown.
		_, rest, _ := strings.Cut(diff, "\n")
		rest, _, _ = strings.Cut(rest, "index ")
		p.result(rest, false)
	}
}

// changes shows the start of the final patch, unless its diffs have been shown live.
func (p *Printer) changes(patch string) {
	files := strings.Split("\n"+patch, "\ndiff --git ")[1:]
	if p.changedFiles = len(files); p.hasLiveDiffs || len(files) == 0 {
		return
	}
	p.gap()
	for _, diff := range files[:min(len(files), maxDiffs)] {
		names, _, _ := strings.Cut(diff, "\n")
		if _, name, found := strings.Cut(names, " b/"); found {
			names = name
		}
		p.line(yellow, "± ", names)
		p.hunks(diff)
	}
	if len(files) > maxDiffs {
		p.line(yellow, "± ", fmt.Sprintf("… and %d more", len(files)-maxDiffs))
	}
}

func (p *Printer) omitted(path string, reason event.OmitReason) {
	p.line(yellow, "! ", fmt.Sprintf("%s is left out of the patch (%s)", OneLine(path), reason))
}

// question cuts and drops nothing, since the user answers for all of the input.
func (p *Printer) question(what string, input []byte) {
	p.line(yellow, "? ", OneLine(what))
	for line := range strings.Lines(gjson.GetBytes(input, "@pretty").Raw) {
		p.line(plain, "  │ ", Visible(strings.TrimSuffix(line, "\n")))
	}
}

func (p *Printer) finished(e *event.RunFinished) {
	status := httpapi.StatusSucceeded
	if e.Cancelled() {
		status = httpapi.StatusCancelled
	}
	text := fmt.Sprintf("%s after %.1f s; files changed: %d", status, float64(e.Timestamp-p.started)/1000, p.changedFiles)
	if tokens := event.SumUsage(e.Usage).TotalTokens; tokens > 0 {
		text += fmt.Sprintf("; tokens: %d", tokens)
	}
	if branch := e.Runwire().Branch; branch != "" {
		text += "; pushed to " + branch
	}
	p.ending(status, text)
}

func (p *Printer) ending(status httpapi.Status, text string) {
	p.gap()
	switch status {
	case httpapi.StatusSucceeded, httpapi.StatusFailed:
		p.Check(status == httpapi.StatusSucceeded, text)
	case httpapi.StatusCancelled:
		p.line(yellow, "■ ", text)
	default:
		p.Note(text)
	}
}
