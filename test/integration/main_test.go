// Package integration tests the controller and the sidecar together, on a real API server,
// NATS and git, with each pod's containers as processes.
package integration

import (
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/test/scene"
)

type (
	sandboxSpec = v1alpha1.SandboxSpec
	runSpec     = v1alpha1.AgentRunSpec
)

// forever is a script's last line, which only a kill ends.
const forever = "exec tail -f /dev/null"

var runwire localtest.Runwire

func TestMain(m *testing.M) { localtest.Main(m, &runwire) }

func parallel(t *testing.T) *scene.Scene {
	t.Helper()
	t.Parallel()
	return scene.New(t, &runwire)
}

func awaitNoPods(s *scene.Scene) {
	s.T.Helper()
	s.Eventually("the pods to go", func() bool { return len(s.Pods()) == 0 })
}
