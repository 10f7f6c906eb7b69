package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
)

const (
	// openTimeout bounds a run's wait for the handshake, which takes seconds on a starved node.
	openTimeout = 2 * time.Minute
	// maxErrorBytes caps a CLI's own account of a failure.
	maxErrorBytes = 4 << 10
)

// ErrEnded is returned by a [Protocol] when the program's output ends early.
var ErrEnded = errors.New("the agent's output ended")

// Protocol is the conversation with one CLI that waits for its prompt.
type Protocol interface {
	// Open does all that can be done before the prompt is known.
	Open() error
	// Ask gives the prompt and returns at the end of the turn. When ctx ends it asks the
	// program to stop; one that does not is killed.
	Ask(ctx context.Context, turn harness.Turn, out *Stream) (harness.Result, error)
}

// Converse returns the agent that speaks protocol with p, and begins the handshake.
// quit is the signal that ends the program, or zero if the end of its input does.
func Converse(name string, cfg harness.Config, p *Program, protocol Protocol, quit syscall.Signal) harness.Agent {
	a := &agent{name: name, cfg: cfg, program: p, protocol: protocol, quit: quit, opened: make(chan struct{})}
	go func() {
		defer close(a.opened)
		a.openErr = protocol.Open()
	}()
	return a
}

type agent struct {
	name     string
	cfg      harness.Config
	program  *Program
	protocol Protocol
	quit     syscall.Signal

	opened  chan struct{}
	openErr error // set before opened is closed
}

func (a *agent) Alive() bool {
	select {
	case <-a.opened:
		if a.openErr != nil {
			return false
		}
	default:
	}
	return !a.program.Exited()
}

func (a *agent) Close() {
	a.program.Close()
	a.program.Wait()
}

func (a *agent) Run(ctx context.Context, turn harness.Turn, emit func(event.Event)) (harness.Result, error) {
	defer a.program.KillAfter(ctx)()
	var result harness.Result
	out := NewStream(a.name, turn.ID, emit)
	err := a.awaitOpen(ctx)
	if err == nil {
		result, err = a.protocol.Ask(ctx, turn, out)
		out.EndMessage()
	}
	a.program.Stop(a.quit)
	result.SessionID = cmp.Or(out.session, a.cfg.SessionID)
	result.Model = cmp.Or(result.Model, a.cfg.Model)

	var failure *event.RunError
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		result.Usage = nil // a CLI leaves out the request that it broke off
		return result, ctx.Err()
	case errors.Is(err, ErrEnded):
		result.Usage = nil
		return result, a.program.Failure()
	case !errors.As(err, &failure):
		failure = event.Failf(event.CodeAgentFailed, "%s failed: %v", a.name, err)
	}
	failure.Message = event.Abridge(failure.Message, maxErrorBytes)
	if failure.Code == event.CodeModelError && a.cfg.ProviderError != nil {
		said := a.cfg.ProviderError()
		if _, message, _ := strings.Cut(said, " "); !strings.Contains(failure.Message, message) {
			failure.Message = strings.TrimSuffix(failure.Message, ".") + ". The provider said: " + said
		}
	}
	return result, failure
}

func (a *agent) awaitOpen(ctx context.Context) error {
	var err error
	select {
	case <-a.opened:
		return cmp.Or(ctx.Err(), a.openErr)
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(openTimeout):
		err = event.Failf(event.CodeAgentFailed,
			"the agent was not ready after %s: check that harness.command starts a program for the %s harness", openTimeout, a.name)
	}
	a.program.kill()
	<-a.opened
	return err
}

// ModelError is the failure of a turn whose model call failed. status is zero if it is unknown.
func ModelError(status int64, message string) *event.RunError {
	if status == http.StatusUnauthorized {
		return event.Failf(event.CodeModelKeyRejected, "the model's provider rejected the key; check harness.apiKey: %s", message)
	}
	return event.Failf(event.CodeModelError, "the model call failed: %s", message)
}

// ResumeError is the failure of a turn whose session could not be opened again.
func ResumeError(sessionID string, cause any) *event.RunError {
	return event.Failf(event.CodeUnknownSession, "the agent could not resume session %s; start a new thread: %v", sessionID, cause)
}

// CheckAttachments refuses a turn with an attachment that is neither text nor one of kinds.
func CheckAttachments(name string, turn harness.Turn, kinds ...harness.Kind) error {
	for _, a := range turn.Attachments {
		if a.Kind() == harness.KindText || slices.Contains(kinds, a.Kind()) {
			continue
		}
		names := map[harness.Kind]string{harness.KindImage: ", images (PNG, JPEG, GIF, WebP)", harness.KindPDF: ", PDFs"}
		takes := []string{"text documents"}
		for _, kind := range kinds {
			takes = append(takes, names[kind])
		}
		return event.Failf(event.CodeInvalidRun, "%s cannot take an attachment of type %q. It takes: %s", name, a.MIMEType, strings.Join(takes, ""))
	}
	return nil
}

// PromptWithDocuments returns the prompt after the turn's text documents, for a CLI that has no
// other way to take them.
func PromptWithDocuments(turn harness.Turn) string {
	var text strings.Builder
	for _, a := range turn.Attachments {
		if a.Kind() == harness.KindText {
			text.WriteString("<document>\n" + a.Text() + "\n</document>\n\n")
		}
	}
	return text.String() + turn.Prompt
}
