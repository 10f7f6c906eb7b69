//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/manual"
)

func TestTheCommandsOfThePagesOnRunsAndThreadsWork(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	sandbox := newSandbox("app", v1alpha1.Harness{Name: "command", Command: []string{"cat"}})
	n.create(sandbox)
	page := manual.Read(t, "docs/runs.md")
	n.create(page.Manifests(t)[0])
	n.phase("add-docs", v1alpha1.PhaseSucceeded)

	commands := append(page.Find("\\| `kubectl (.*)` \\|"), manual.Read(t, "docs/threads.md").Find(`(?m)^kubectl (.*)$`)...)
	var output strings.Builder
	for _, command := range commands {
		output.WriteString(mustExecute(t, "", "sh", "-c", "kubectl --namespace "+n.name+" "+command))
	}
	for _, want := range []string{"condition met", "The agent has finished.", "Add a README section on testing.", "patched", "scaled"} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, output.String())
		}
	}
}
