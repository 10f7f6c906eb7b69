//go:build e2e

package e2e

import (
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/expect"
)

// reach is a shell function that succeeds if a TCP connection opens within two seconds.
const reach = `reach() { timeout 2 bash -c "exec 3<>/dev/tcp/$1/$2"; }` + "\n"

// untilFiltered waits out the moment in which a network plug-in may not yet filter a new pod. That NATS is
// reached, and by name, shows that the silence of the fixtures is not that of a slow machine.
const untilFiltered = `nats() { reach runwire-nats.runwire-system 4222; }; until nats && ! reach fixtures 8001 && nats; do sleep 0.2; done`

func TestAnAgentReachesOnlyWhatItsSandboxAllows(t *testing.T) {
	t.Parallel()
	f := newNamespace(t).startFixtures()
	shut := newSandbox("shut", shell)
	shut.Spec.Network.Internet = new(true) // which must not open the cluster
	f.create(f.sandbox("open", shell), shut)

	f.start("allowed", v1alpha1.AgentRunSpec{Sandbox: "open", Prompt: reach + "until reach fixtures 8001; do :; done"})
	f.start("blocked", v1alpha1.AgentRunSpec{Sandbox: "shut", Prompt: reach + untilFiltered + `
		reach fixtures 8001 && echo fixtures
		reach runwire-streamer.runwire-system 8080 && echo streamer
		true`})
	f.phase("allowed", v1alpha1.PhaseSucceeded)
	expect.Same(t, "what the agent reached beside DNS and NATS", f.resultOf("blocked"), "")
}
