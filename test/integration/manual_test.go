package integration

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/manual"
)

func TestEveryManifestOfTheManualIsAccepted(t *testing.T) {
	s := parallel(t)
	count := 0
	for _, page := range manual.Pages(t) {
		for _, object := range page.Manifests(t) {
			count++
			object.SetNamespace(s.Namespace)
			if err := s.Client.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
				t.Errorf("%s: %v", page.Path, err)
			}
		}
	}
	if count == 0 {
		t.Error("no manifest was found")
	}
}

func TestTheRunsOfThePageOnThreadsDoWhatItSays(t *testing.T) {
	s := parallel(t)
	repo := s.Repo()
	s.Sandbox(repo.AsWorkspace, func(spec *sandboxSpec) {
		spec.Harness.Command = []string{"sh", "-c", "head -c 4 >> prompts; cat prompts"}
	})
	objects := manual.Read(t, "docs/threads.md").Manifests(t)
	for _, object := range objects {
		object.SetNamespace(s.Namespace)
		s.Must(s.Client.Create(t.Context(), object))
	}
	for name, want := range map[string]string{"docs-2": "Add Now ", "docs-as-table": "Add Turn", "docs-3": "Add Now Fix "} {
		run := new(v1alpha1.AgentRun)
		s.Eventually(name+" to finish", func() bool {
			s.Must(s.Client.Get(t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: name}, run))
			return run.Status.Phase.Finished()
		})
		if run.Status.Result != want {
			t.Errorf("%s has the status %+v, want the result %q", name, run.Status, want)
		}
	}
	if got := repo.Git("log", "-1", "--format=%s", "agent/docs"); got != "Document testing" {
		t.Errorf("the branch ends with %q", got)
	}
}
