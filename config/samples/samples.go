// Package samples embeds the sample that is also local mode's demo.
package samples

import _ "embed"

// Quickstart holds a Sandbox and an AgentRun that need no key.
//
//go:embed quickstart.yaml
var Quickstart []byte
