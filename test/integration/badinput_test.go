package integration

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/ports"
)

func TestARunWaitsForItsSandboxAndItsSecret(t *testing.T) {
	s := parallel(t)
	const noSandbox, noSecret, noKey = `Sandbox "app" does not exist`, `Secret "model", which harness.apiKey`, `has no key "key"`
	run := s.Run("a", "echo done").Shows(v1alpha1.ReasonSandboxNotFound, noSandbox).Says(noSandbox)
	sandbox := s.Sandbox(func(spec *sandboxSpec) {
		spec.Harness.BaseURL, spec.Harness.APIKey = "http://127.0.0.1:1", &v1alpha1.SecretKey{Name: "model", Key: "key"}
	})
	run.Shows(v1alpha1.ReasonSecretNotFound, noSecret).Says(noSecret)
	expect.Contains(t, s.AwaitSandbox(sandbox, v1alpha1.ReasonSecretNotFound), noSecret)
	secret := s.Secret("model", "other", "sk-dummy-key")
	run.Shows(v1alpha1.ReasonSecretNotFound, noKey).Says(noKey)
	s.Edit(secret, func() { secret.Data["key"] = []byte("sk-dummy-key\n") })
	run.Prints("done\n")
}

func TestAGitSecretWithoutItsKeysIsExplained(t *testing.T) {
	for url, words := range map[string]string{"http://127.0.0.1:1/app": `needs the key "token"`, "ssh://git@127.0.0.1:1/app": `"known_hosts"`} {
		t.Run(url[:4], func(t *testing.T) {
			s := parallel(t)
			s.Secret("git", "ssh-privatekey", "a key without its hosts")
			s.Sandbox(func(spec *sandboxSpec) { spec.Workspace.Git = &v1alpha1.Git{URL: url, SecretName: "git"} })
			s.Run("a", "true").Shows(v1alpha1.ReasonSecretNotFound, words).Says(words)
		})
	}
}

func TestASandboxThatCannotWorkFailsItsRunWithTheCause(t *testing.T) {
	missing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(missing.Close)
	closed := ports.Refusing(t)
	git := func(url string) func(*sandboxSpec) { return func(spec *sandboxSpec) { spec.Workspace.Git.URL = url } }
	setup := func(lines ...string) func(*sandboxSpec) {
		return func(spec *sandboxSpec) { spec.Workspace.Setup = lines }
	}
	for name, c := range map[string]struct {
		edit  func(*sandboxSpec)
		code  event.Code
		words []string
	}{
		"missing repo":            {git(missing.URL + "/nope"), event.CodeCloneFailed, []string{"/nope"}},
		"unreachable git host":    {git("http://" + closed + "/app"), event.CodeCloneFailed, []string{closed, "network.allow"}},
		"missing ref":             {func(spec *sandboxSpec) { spec.Workspace.Git.Ref = "nope" }, event.CodeCloneFailed, []string{`"nope"`}},
		"failing setup line":      {setup("true", "echo no such package; exit 7", "true"), event.CodeSetupFailed, []string{"Line 2", "status 7", "no such package"}},
		"setup that fails midway": {setup("false\necho went on"), event.CodeSetupFailed, []string{"status 1", "printed nothing"}},
		"setup's syntax":          {setup("if then"), event.CodeSetupFailed, []string{"yntax"}},
		"missing program":         {func(spec *sandboxSpec) { spec.Harness.Command = []string{"no-such-cli"} }, event.CodeAgentNotFound, []string{"no-such-cli"}},
		"missing CLI": {func(spec *sandboxSpec) {
			spec.Harness = v1alpha1.Harness{Name: "claude-code", Command: []string{"/no/such/claude"}}
		}, event.CodeAgentNotFound, []string{"/no/such/claude", "setup"}},
		"pod that Kubernetes refuses": {func(spec *sandboxSpec) {
			spec.Pod.VolumeMounts = []corev1.VolumeMount{{Name: "no-such-volume", MountPath: "/cache"}}
		}, event.CodeInvalidSandbox, []string{"no-such-volume"}},
		"policy that Kubernetes refuses": {func(spec *sandboxSpec) { spec.Network.Allow = allow("10.0.0.0/99") }, event.CodeInvalidSandbox, []string{"10.0.0.0/99"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			s.Sandbox(s.Repo().AsWorkspace, c.edit)
			s.Run("a", "true").Fails(c.code, c.words...)
		})
	}
}

func TestACrashedAgentFailsTheRunAndKeepsItsWork(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	expect.Contains(t, s.Run("exit", "echo work > file; echo it broke >&2; exit 3").Fails(event.CodeAgentFailed, "status 3", "it broke").Patch(), "+work")
	s.Run("signal", "echo partial; kill -SEGV $$").Fails(event.CodeAgentFailed, "signal 11")
}

func TestARunThatAsksForTooMuchFailsAtOnce(t *testing.T) {
	s := parallel(t)
	s.Sandbox(s.Repo().AsWorkspace, func(spec *sandboxSpec) {
		spec.Limits = v1alpha1.Limits{Timeout: &metav1.Duration{Duration: time.Hour}, MaxTokens: 1000}
	})
	s.Run("time", "true", func(spec *runSpec) { spec.Timeout = &metav1.Duration{Duration: 2 * time.Hour} }).Fails(event.CodeInvalidRun, "at most 1h")
	s.Run("tokens", "true", func(spec *runSpec) { spec.MaxTokens = 1001 }).Fails(event.CodeInvalidRun, "at most 1000")
	s.Run("branch", "true", pushTo("main")).Fails(event.CodeInvalidRun, `"agent/"`)
	s.Run("session", "true", func(spec *runSpec) { spec.SessionID = "nope" }).Fails(event.CodeUnknownSession, `"nope"`)
	s.Run("fork", "true", func(spec *runSpec) { spec.ForkFrom = "nope" }).Fails(event.CodeInvalidRun, `"nope"`)
	s.Run("fork-of-nothing", "true", func(spec *runSpec) { spec.ForkFrom = "time" }).Fails(event.CodeCheckpointFailed, "nothing to fork")
	if pods := s.Pods(); len(pods) > 0 {
		t.Errorf("%d pods were started for them", len(pods))
	}
}
