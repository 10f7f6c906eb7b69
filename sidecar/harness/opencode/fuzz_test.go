package opencode

import (
	"context"
	"testing"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/harness/internal/clitest"
)

// serverless gives the translator the server's events, and makes no request.
type serverless struct {
	events  *cli.Lines
	session string
}

func (s *serverless) Open() error {
	for s.session == "" {
		line, err := s.events.NextObject()
		if err != nil {
			return err
		}
		s.session = line.Get("body.id").Str
	}
	return nil
}

func (s *serverless) Ask(_ context.Context, _ harness.Turn, out *cli.Stream) (harness.Result, error) {
	t := newTranslator(out, s.session)
	for e, err := s.events.NextObject(); err == nil && !t.idle; e, err = s.events.NextObject() {
		t.take(e.Get("type").Str, e.Get("properties"))
	}
	return t.result, t.failure
}

func FuzzAnyOutputGivesWellFormedEvents(f *testing.F) {
	clitest.Fuzz(f, name, func(p *cli.Program) cli.Protocol { return &serverless{events: cli.NewLines(p.Stdout)} })
}
