// Package registry lists the harnesses.
package registry

import (
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/acp"
	"runwire.dev/runwire/sidecar/harness/agui"
	"runwire.dev/runwire/sidecar/harness/claudecode"
	"runwire.dev/runwire/sidecar/harness/codex"
	"runwire.dev/runwire/sidecar/harness/command"
	"runwire.dev/runwire/sidecar/harness/grokbuild"
	"runwire.dev/runwire/sidecar/harness/opencode"
)

var drivers = []harness.Driver{
	acp.Driver(claudecode.Driver, codex.Driver, grokbuild.Driver, opencode.Driver),
	agui.Driver,
	claudecode.Driver,
	codex.Driver,
	command.Driver,
	grokbuild.Driver,
	opencode.Driver,
}

// Lookup returns the harness that a Sandbox's harness.name stands for.
func Lookup(name string) (harness.Driver, bool) {
	for _, driver := range drivers {
		if driver.Name == name {
			return driver, true
		}
	}
	return harness.Driver{}, false
}
