package harness_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/harnesstest"
	"runwire.dev/runwire/sidecar/harness/registry"
	"runwire.dev/runwire/sidecar/shim/shimtest"
	"runwire.dev/runwire/test/expect"
)

const missingSession = "00000000-0000-4000-8000-000000000000"

// pod is a harness with a real shim, and what its agent is started with.
type pod struct {
	t      testing.TB
	driver harness.Driver
	cfg    harness.Config
	// cancelAtText is whether a turn is cancelled at its first text.
	cancelAtText bool
}

func newPod(t testing.TB, name string, command ...string) *pod {
	t.Helper()
	driver, ok := registry.Lookup(name)
	if !ok {
		t.Fatalf("there is no harness %q", name)
	}
	workspace, home := t.TempDir(), t.TempDir()
	root, err := os.OpenRoot(home)
	expect.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return &pod{t: t, driver: driver, cfg: harness.Config{
		Shim: shimtest.Start(t, workspace, "HOME="+home), Workspace: workspace, HomeDir: home, Home: root, Command: command,
	}}
}

// replaying returns a pod whose CLI plays a recording.
func replaying(t testing.TB, name, recording, fault string) *pod {
	t.Helper()
	self, err := os.Executable()
	expect.NoError(t, err)
	file, err := filepath.Abs(filepath.Join("../../test/recordings", name, recording+".jsonl"))
	expect.NoError(t, err)
	p := newPod(t, name, self, "replay", file, fault)
	if recording == "resume" {
		data, err := os.ReadFile(file)
		expect.NoError(t, err)
		p.cfg.SessionID = string(regexp.MustCompile(`"(?:session_id|threadId|sessionI[dD])":"([^"]+)"`).FindSubmatch(data)[1])
	}
	return p
}

// scripted returns a pod whose program is a shell script.
func scripted(t testing.TB, name, script string) *pod {
	t.Helper()
	return newPod(t, name, "sh", "-c", script, "agent")
}

func (p *pod) ask(prompt string, attachments ...harness.Attachment) (harnesstest.Outcome, harness.Result) {
	p.t.Helper()
	var got harnesstest.Outcome
	// A turn that hangs fails its test here, well before the whole run times out.
	ctx, cancel := context.WithTimeout(p.t.Context(), expect.Patience)
	defer cancel()
	var result harness.Result
	agent, err := p.driver.Start(ctx, p.cfg)
	if err == nil {
		defer agent.Close()
		result, err = agent.Run(ctx, harness.Turn{ID: "t1", Prompt: prompt, Attachments: attachments}, func(e event.Event) {
			got.Events = append(got.Events, e)
			if p.cancelAtText && e.Type() == event.TypeTextMessageContent {
				cancel()
			}
		})
	}
	got.Usage, got.Cancelled = result.Usage, errors.Is(err, context.Canceled)
	if err != nil && !got.Cancelled && !errors.As(err, &got.Failure) {
		p.t.Fatalf("the turn ended with %v, which is no RunError", err)
	}
	return got, result
}

func wantFailure(t *testing.T, got harnesstest.Outcome, code event.Code, pattern string) {
	t.Helper()
	if got.Failure == nil || got.Failure.Code != code || !regexp.MustCompile("(?s)"+pattern).MatchString(got.Failure.Message) {
		t.Errorf("failure = %#v, want %s matching %q", got.Failure, code, pattern)
	}
}

// eachCLI runs test on the four CLIs at once.
func eachCLI(t *testing.T, test func(t *testing.T, name string)) {
	t.Parallel()
	for _, name := range harnesstest.Harnesses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

func scenario(name string) harnesstest.Scenario {
	for _, s := range harnesstest.Scenarios {
		if s.Name == name {
			return s
		}
	}
	panic("there is no scenario " + name)
}
