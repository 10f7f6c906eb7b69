// Package cli holds what the harnesses share: running a program, reading its lines, and
// turning what it says into events.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"syscall"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/shim"
)

const (
	// Grace is how long a program has to stop by itself before it is killed.
	Grace = 3 * time.Second
	// stderrBytes is how much of the end of standard error a failure quotes.
	stderrBytes = 2 << 10
)

// Launch is what a harness adds to the Sandbox's command.
type Launch struct {
	Args, Env []string
	// Package is the npm package that holds the program, if it is known.
	Package string
}

// Program is a running CLI.
type Program struct {
	*shim.Process
	name       string
	stderr     tail
	stderrRead chan struct{}
}

// Start starts cfg.Command in the agent's container. The caller must close the program.
func Start(ctx context.Context, cfg harness.Config, launch Launch) (*Program, error) {
	if len(cfg.Command) == 0 {
		return nil, event.Failf(event.CodeInvalidSandbox, "this harness has no program of its own: set the Sandbox's harness.command")
	}
	name := cfg.Command[0]
	process, err := cfg.Shim.Start(ctx, shim.Command{Argv: slices.Concat(cfg.Command, launch.Args), Env: launch.Env})
	switch {
	case err == nil:
	case errors.Is(err, shim.ErrNotFound):
		install := "install it in workspace.setup"
		if launch.Package != "" {
			install = `add "npm install -g ` + launch.Package + `" to workspace.setup`
		}
		return nil, event.Failf(event.CodeAgentNotFound,
			"the program %q was not found in the agent's container: %s, use an image that has it, or correct harness.command", name, install)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, event.Failf(event.CodeAgentFailed, "the program %q could not be started: %v", name, err)
	}
	p := &Program{Process: process, name: name, stderrRead: make(chan struct{})}
	go func() {
		defer close(p.stderrRead)
		_, _ = io.Copy(&p.stderr, process.Stderr)
	}()
	return p, nil
}

// Send writes v to standard input as a line of JSON. A write fails only when the program has
// stopped listening, which shows in its output and its exit.
func (p *Program) Send(v any) {
	encoder := json.NewEncoder(p.Stdin)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
}

// Exited reports whether the program has ended.
func (p *Program) Exited() bool {
	select {
	case <-p.Done():
		return true
	default:
		return false
	}
}

// Stop closes standard input, sends sig unless it is zero, and waits for the exit, killing the
// program after [Grace]. What the program still prints is dropped.
func (p *Program) Stop(sig syscall.Signal) {
	go func() { _, _ = io.Copy(io.Discard, p.Stdout) }()
	_ = p.Stdin.Close()
	if sig != 0 {
		p.Signal(sig)
	}
	defer time.AfterFunc(Grace, p.kill).Stop()
	p.Wait()
}

// KillAfter kills the program [Grace] after ctx ends, unless release is called first.
func (p *Program) KillAfter(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() {
		select {
		case <-p.Done():
		case <-time.After(Grace):
			p.kill()
		}
	})
}

// kill also closes standard input, which frees a write that a child of the program holds up.
func (p *Program) kill() {
	p.Signal(syscall.SIGKILL)
	_ = p.Stdin.Close()
}

// Failure waits for the exit, and describes it with the end of standard error.
func (p *Program) Failure() *event.RunError {
	exit := p.Wait()
	<-p.stderrRead
	message := "the agent (" + p.name + ") " + exit.String()
	if exit.Success() {
		message += " before it finished its turn"
	}
	if said := strings.TrimSpace(event.Printable(strings.ToValidUTF8(string(p.stderr), ""))); said != "" {
		message += ": " + said
	}
	return &event.RunError{Code: event.CodeAgentFailed, Message: message}
}

// tail keeps the last stderrBytes that were written to it.
type tail []byte

func (t *tail) Write(b []byte) (int, error) {
	*t = append(*t, b...)
	if extra := len(*t) - stderrBytes; extra > 0 {
		*t = slices.Delete(*t, 0, extra)
	}
	return len(b), nil
}
