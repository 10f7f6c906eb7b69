package terminal

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
)

// Transcript shows a thread as its runs were shown. Both lists are oldest first.
func (p *Printer) Transcript(transcript *httpapi.Transcript, runs []httpapi.Run) error {
	var current *httpapi.Run
	for _, message := range transcript.Messages {
		// A prompt bears the time that its run started.
		if message.Role == event.RoleUser {
			if i := slices.IndexFunc(runs, func(run httpapi.Run) bool { return run.StartedAt.Equal(message.CreatedAt) }); i >= 0 {
				p.standing(current)
				current, runs = &runs[i], runs[i+1:]
			}
		}
		p.message(message)
	}
	p.standing(current)
	if len(transcript.Changes) > 0 {
		p.gap()
	}
	for _, change := range transcript.Changes {
		switch {
		case change.Omitted != "":
			p.omitted(change.Path, change.Omitted)
		case change.Binary:
			p.line(yellow, "± ", OneLine(change.Path)+"  binary")
		default:
			p.line(yellow, "± ", fmt.Sprintf("%s  +%d -%d", OneLine(change.Path), change.Insertions, change.Deletions))
		}
	}
	return p.err
}

func (p *Printer) message(message httpapi.Message) {
	switch message.Role {
	case event.RoleUser:
		p.Prompt(message.Content)
	case event.RoleTool:
		p.result(cmp.Or(message.Content, message.Error), message.Error != "")
	default:
		p.gap()
		p.text(p.cleaner.whole(message.Content))
		p.endText()
		for _, call := range message.ToolCalls {
			p.call(call.Function.Name, call.Function.Arguments)
		}
	}
}

// standing says how a run ended, or that it has not.
func (p *Printer) standing(run *httpapi.Run) {
	if run == nil {
		return
	}
	text := fmt.Sprintf("%s, as run %s", run.Status, run.Name)
	if run.Error != nil {
		text += fmt.Sprintf(" (%s): %s", run.Error.Code, run.Error.Message)
	}
	p.ending(run.Status, text)
}

// Patch shows all of a patch, for review.
func (p *Printer) Patch(patch io.Reader) error {
	for lines, inHeader := bufio.NewReader(patch), false; ; {
		line, err := lines.ReadString('\n')
		inHeader = strings.HasPrefix(line, "diff --git ") || inHeader && !strings.HasPrefix(line, "@@")
		look := diffStyle(line)
		if inHeader {
			look = bold
		}
		p.write(look, Visible(strings.TrimSuffix(line, "\n")))
		p.endLine()
		if errors.Is(err, io.EOF) {
			return p.err
		} else if err != nil {
			return err
		}
	}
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
