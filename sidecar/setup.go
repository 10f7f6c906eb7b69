package sidecar

import (
	"context"
	"errors"
	"io"
	"strings"
	"syscall"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/shim"
)

const (
	// quotedOutputBytes is how much of a failed line's last output its error holds.
	quotedOutputBytes = 2 << 10
	abridgedBytes     = 200
)

// runSetup runs one line of workspace.setup. What it starts in the background goes on.
func (p *pod) runSetup(ctx context.Context, number int, line string, restored bool) error {
	// One pipe for both outputs keeps them in order.
	process, err := p.shim.Start(ctx, shim.Command{Argv: []string{"sh", "-ec", "exec 2>&1; " + strings.ReplaceAll(line, "\r\n", "\n")}})
	if errors.Is(err, shim.ErrNotFound) {
		return event.Failf(event.CodeSetupFailed, "workspace.setup needs sh, and the image has none.")
	} else if err != nil {
		return err
	}
	defer process.Release()
	defer context.AfterFunc(ctx, func() { process.Signal(syscall.SIGKILL) })()
	_ = process.Stdin.Close()

	// A syntax error is printed before the shell has run anything, and so to standard error.
	last := p.streamOutput(io.MultiReader(process.Stdout, process.Stderr), line)
	switch exit := process.Wait(); {
	case exit.Lost:
		return shim.ErrLost
	case !exit.Success():
		advice := "Correct it in the Sandbox."
		if restored {
			advice = "Setup runs again over a thread's restored files, so make the line safe to repeat in the Sandbox."
		}
		return event.Failf(event.CodeSetupFailed, "Line %d of workspace.setup (%s) %s. %s%s", number, abridge(line), exit, advice, quote(last))
	}
	return nil
}

// streamOutput sends a line's output to the run that waits, and returns its end.
func (p *pod) streamOutput(output io.Reader, line string) (last string) {
	buffer := make([]byte, 32<<10)
	var held string
	for {
		n, err := output.Read(buffer)
		text := held + string(buffer[:n])
		safe := p.redactor.Text(text)
		if err == nil {
			whole := event.WholeCharacters([]byte(text))
			safe, held = p.redactor.Piece(text[:whole])
			held += text[whole:]
		}
		if safe != "" {
			p.tellRun(event.SandboxSetup{Command: line, Output: safe})
		}
		last += safe
		last = last[max(len(last)-quotedOutputBytes, 0):]
		if err != nil {
			return last
		}
	}
}

func quote(output string) string {
	if output = strings.TrimSpace(strings.ToValidUTF8(output, "")); output == "" {
		return " It printed nothing."
	}
	return " Its last output:\n" + output
}

// abridge returns the start of a text's first line.
func abridge(text string) string {
	text = strings.TrimSpace(text)
	first, _, _ := strings.Cut(text, "\n")
	first = strings.TrimSpace(strings.ToValidUTF8(first[:min(len(first), abridgedBytes)], ""))
	if first != text {
		first += " …"
	}
	return first
}
