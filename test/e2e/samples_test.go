//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
)

const samples = "../../config/samples/"

func TestTheQuickStartSample(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.kubectl("apply", "--filename="+samples+"quickstart.yaml")
	if status := n.phase("quickstart", v1alpha1.PhaseSucceeded).Status; status.Changes.Files != 2 || !strings.Contains(status.Result, "The tests now pass.") {
		t.Errorf("the status is %+v", status)
	}
}

func TestTheDatabaseSampleHasItsServiceReadyBeforeSetup(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.kubectl("apply", "--filename="+samples+"test-database.yaml")
	if result := n.phase("count-orders", v1alpha1.PhaseSucceeded).Status.Result; strings.TrimSpace(result) != "42" {
		t.Errorf("the agent counted %q, want 42", result)
	}
}

func TestASampleThatNeedsAKeyNamesItsSecret(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.kubectl("apply", "--filename="+samples+"claude-code.yaml", "--filename="+samples+"warm-pool.yaml")
	for _, name := range []string{"dark-mode", "alt-text"} {
		n.await(name, func(run *v1alpha1.AgentRun) bool { return outcome(run).Reason == v1alpha1.ReasonSecretNotFound })
	}
}
