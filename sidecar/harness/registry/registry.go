// Package registry lists the harnesses.
package registry

import (
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/agui"
	"runwire.dev/runwire/sidecar/harness/claudecode"
	"runwire.dev/runwire/sidecar/harness/command"
)

var drivers = []harness.Driver{
	agui.Driver,
	claudecode.Driver,
	command.Driver,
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
