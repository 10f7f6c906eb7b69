package acp

import (
	"testing"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/harness/internal/clitest"
)

func FuzzAnyOutputGivesWellFormedEvents(f *testing.F) {
	clitest.Fuzz(f, name, func(p *cli.Program) cli.Protocol {
		return NewClient(harness.Config{}, p, Dialect{Result: reportedUsage})
	})
}
