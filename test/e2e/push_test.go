//go:build e2e

package e2e

import (
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
)

func TestAThreadFromAWarmPodEndsAsABranch(t *testing.T) {
	t.Parallel()
	f := newNamespace(t).startFixtures()
	f.create(f.sandbox("app", shell))
	f.kubectl("scale", "sandbox/app", "--replicas=1")
	f.kubectl("wait", "sandbox/app", "--for=jsonpath={.status.warm}=1", "--timeout="+patience.String())
	warm := f.kubectl("get", "pods", "--selector="+v1alpha1.LabelSandbox, "--output=jsonpath={.items[*].metadata.name}")

	for _, turn := range []string{"first", "second"} {
		f.start(turn, v1alpha1.AgentRunSpec{
			Sandbox: "app", ThreadID: "notes", Prompt: "echo " + turn + " >>notes.txt",
			Push: &v1alpha1.Push{Branch: "agent/notes", Message: "Note the " + turn},
		})
		if status := f.phase(turn, v1alpha1.PhaseSucceeded).Status; status.Branch != "agent/notes" || status.Pod != warm {
			t.Errorf("the %s turn pushed %q from %s, want agent/notes from %s", turn, status.Branch, status.Pod, warm)
		}
	}
	clone := f.clone()
	if got := f.git(clone, "log", "--format=%s", "origin/agent/notes"); got != "Note the second\nNote the first\nStart" {
		t.Errorf("the branch has the commits %q", got)
	}
	if got := f.git(clone, "show", "origin/agent/notes:notes.txt"); got != "first\nsecond" {
		t.Errorf("notes.txt holds %q", got)
	}
}
