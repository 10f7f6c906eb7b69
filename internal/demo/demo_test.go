package demo_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/demo"
)

func TestNothingButTheDemoPassesForIt(t *testing.T) {
	sample, _ := demo.Sample()
	sample.Spec.Lifecycle.Warm = 2
	if !demo.Is(sample.Spec, "/repo") || !demo.Is(demo.Sandbox("/repo").Spec, "/repo") {
		t.Error("the demo is not known")
	}
	for name, change := range map[string]func(*v1alpha1.SandboxSpec){
		"command":    func(s *v1alpha1.SandboxSpec) { s.Harness.Command[2] += "; true" },
		"setup":      func(s *v1alpha1.SandboxSpec) { s.Workspace.Setup = []string{"true"} },
		"files":      func(s *v1alpha1.SandboxSpec) { s.Workspace.Files = map[string]string{"test.sh": "true"} },
		"repository": func(s *v1alpha1.SandboxSpec) { s.Workspace.Git.URL = "/other" },
		"env":        func(s *v1alpha1.SandboxSpec) { s.Env = []corev1.EnvVar{{Name: "PATH", Value: "/other"}} },
		"service":    func(s *v1alpha1.SandboxSpec) { s.Pod.Services = []v1alpha1.Service{{Command: []string{"true"}}} },
	} {
		spec := demo.Sandbox("/repo").Spec
		if change(&spec); demo.Is(spec, "/repo") {
			t.Errorf("a Sandbox with its own %s passes for the demo", name)
		}
	}
}
