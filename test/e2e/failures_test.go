//go:build e2e

package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
)

func TestFailuresSayWhatToDo(t *testing.T) {
	t.Parallel()
	f := newNamespace(t).startFixtures()
	for _, test := range []struct {
		name, prompt string
		spoil        func(*v1alpha1.SandboxSpec)
		code         event.Code
		says         string
	}{
		{"missing-cli", "Say hi", func(s *v1alpha1.SandboxSpec) { s.Image = "busybox:1.37" }, event.CodeAgentNotFound, "setup"},
		{"rejected-key", "Fail with 401", func(*v1alpha1.SandboxSpec) {}, event.CodeModelKeyRejected, "apiKey"},
		{"closed-model-port", "Say hi", func(s *v1alpha1.SandboxSpec) { s.Harness.BaseURL = "http://fixtures:8002" }, event.CodeModelUnreachable, "fixtures:8002"},
		{"model-host-not-allowed", "Say hi", func(s *v1alpha1.SandboxSpec) {
			s.Network.Allow, s.Workspace = nil, v1alpha1.Workspace{Setup: []string{reach + untilFiltered}}
		}, event.CodeModelUnreachable, "network"},
		{"no-git-token", "Say hi", func(s *v1alpha1.SandboxSpec) { s.Workspace.Git.SecretName = "" }, event.CodeCloneFailed, "secretName"},
		{"image-never-pulled", "Say hi", func(s *v1alpha1.SandboxSpec) {
			s.Image, s.Pod.ImagePullPolicy = "absent:1", corev1.PullNever
		}, event.CodeImageFailed, "absent:1"},
		{"out-of-memory", "exec tail /dev/zero", func(s *v1alpha1.SandboxSpec) {
			s.Harness = shell
			s.Pod.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("64Mi")}
		}, event.CodeOutOfMemory, "memory"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			n := *f.namespace
			n.t = t
			sandbox := f.sandbox(test.name, v1alpha1.Harness{Name: "claude-code"})
			test.spoil(&sandbox.Spec)
			n.create(sandbox)
			n.start(test.name, v1alpha1.AgentRunSpec{Sandbox: test.name, Prompt: test.prompt})

			status := outcome(n.phase(test.name, v1alpha1.PhaseFailed))
			t.Log(status.Message)
			events := n.events(test.name)
			ending, ok := events[len(events)-1].(*event.RunError)
			if !ok || ending.Code != test.code || !strings.Contains(ending.Message, test.says) {
				t.Fatalf("the ending is %+v, want %s with a message about %s", events[len(events)-1], test.code, test.says)
			}
			if !strings.EqualFold(status.Reason, strings.ReplaceAll(string(test.code), "_", "")) || status.Message != ending.Message {
				t.Errorf("the status says %s: %s, and the stream %s", status.Reason, status.Message, ending.Message)
			}
		})
	}
}

func TestAnImageThatCannotBePulledIsNamedAndCanBeMended(t *testing.T) {
	t.Parallel()
	const missing = "localhost:1/absent:1"
	n := newNamespace(t)
	sandbox := newSandbox("app", shell)
	sandbox.Spec.Image = missing
	n.create(sandbox)
	n.start("waits", v1alpha1.AgentRunSpec{Sandbox: "app", Prompt: "true"})
	n.await("waits", func(run *v1alpha1.AgentRun) bool {
		return outcome(run).Reason == v1alpha1.ReasonImagePull && strings.Contains(outcome(run).Message, missing)
	})

	n.kubectl("patch", "sandbox/app", "--type=merge", `--patch={"spec":{"image":"`+agentImage+`"}}`)
	n.phase("waits", v1alpha1.PhaseSucceeded)
	if log := n.get("/runs/waits/events"); !strings.Contains(log, missing) {
		t.Errorf("the stream does not name the image:\n%s", log)
	}
}
