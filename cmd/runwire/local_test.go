package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	kubeclient "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/demo"
	"runwire.dev/runwire/internal/local"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/test/expect"
)

func TestLocalMode(t *testing.T) {
	bin := t.TempDir()
	expect.NoError(t, localtest.Build(bin, "runwire", "runwire-pod"))
	program := filepath.Join(bin, "runwire")

	t.Run("the demo fixes the bug", func(t *testing.T) {
		output, err := exec.CommandContext(t.Context(), program, "demo").CombinedOutput()
		for _, want := range []string{"not a model", "FAIL  Ready, set, go!", "slug.sh (changed)", "│ -    tr ' ' '-'", "ok    Ready, set, go!", "│    printf '%s\\n'", "files changed: 2"} {
			if err != nil || !strings.Contains(string(output), want) || strings.Contains(string(output), "level=") {
				t.Fatalf("got %v, and want %q and no log line in:\n%s", err, want, output)
			}
		}
	})

	t.Run("dev keeps its data and leaves no process", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), strings.Repeat("a löng name ", 10))
		first := startDev(t, program, dir)
		token := first.Token
		if text := first.turn(t, token); !strings.Contains(text, "The tests now pass.") {
			t.Errorf("the first turn said %q", text)
		}
		if output, err := exec.Command(program, "dev", "--dir", dir).CombinedOutput(); err == nil || !strings.Contains(string(output), "another runwire dev") {
			t.Errorf("a second one in the same folder gave %v: %s", err, output)
		}
		first.refusesOtherAgents(t)
		_ = first.Process.Kill()
		_ = first.Wait()
		expect.Eventually(t, "the processes to end", func() bool { return !anyProcessNames(t, dir) })
		expect.NoError(t, os.Remove(filepath.Join(dir, "dev.json")))

		second := startDev(t, program, dir)
		if text := second.turn(t, token); !strings.Contains(text, "nothing to fix") {
			t.Errorf("after a restart the thread's next turn said %q", text)
		}
		transcript := func() string {
			output, _ := exec.Command(program, "transcript", "--kubeconfig", second.Kubeconfig, "demo", "thread").CombinedOutput()
			return string(output)
		}
		if got := transcript(); !strings.Contains(got, "The tests now pass.") {
			t.Errorf("after a restart the transcript is %s", got)
		}
		if err := errors.Join(second.Process.Signal(syscall.SIGTERM), second.Wait()); err != nil {
			t.Errorf("stopping gave %v", err)
		}
		if _, err := os.Stat(filepath.Join(dir, "dev.json")); err == nil || anyProcessNames(t, dir) {
			t.Error("dev.json or a process is left")
		}
		if got := transcript(); !strings.Contains(got, "a runwire dev which is not running") {
			t.Errorf("once it has stopped, a command says %s", got)
		}
	})
}

type dev struct {
	*exec.Cmd
	local.Access
}

func startDev(t *testing.T, program, dir string) *dev {
	d := &dev{Cmd: exec.Command(program, "dev", "--dir", dir, "--listen", "127.0.0.1:0")}
	d.Stderr = t.Output()
	expect.NoError(t, d.Start())
	t.Cleanup(func() {
		_ = d.Process.Signal(syscall.SIGTERM)
		_ = d.Wait()
	})
	expect.Eventually(t, "dev.json", func() bool {
		content, err := os.ReadFile(filepath.Join(dir, "dev.json"))
		return err == nil && json.Unmarshal(content, &d.Access) == nil
	})
	return d
}

// turn runs the demo agent on one thread, and returns its text.
func (d *dev) turn(t *testing.T, token string) string {
	run, err := (&client.Client{URL: d.URL, Token: token}).Start(t.Context(), client.Request{Sandbox: "demo", ThreadID: "thread", Prompt: "Go on."})
	expect.NoError(t, err)
	var text strings.Builder
	for e, err := range run.Events(t.Context()) {
		if err != nil || e.Type() == event.TypeRunError {
			t.Fatal(e, err)
		}
		if content, ok := e.(*event.TextMessageContent); ok {
			text.WriteString(content.Delta)
		}
	}
	return text.String()
}

func (d *dev) refusesOtherAgents(t *testing.T) {
	config, err := clientcmd.BuildConfigFromFlags("", d.Kubeconfig)
	scheme := runtime.NewScheme()
	expect.NoError(t, errors.Join(err, v1alpha1.AddToScheme(scheme)))
	kube, err := kubeclient.New(config, kubeclient.Options{Scheme: scheme})
	expect.NoError(t, err)
	kube = kubeclient.NewNamespacedClient(kube, local.Namespace)
	trace := filepath.Join(t.TempDir(), "ran")
	sandbox, run := demo.Sample()
	sandbox.Name, run.Spec.Sandbox, sandbox.Spec.Workspace.Setup = "other", "other", []string{"touch '" + trace + "'"}
	expect.NoError(t, errors.Join(kube.Create(t.Context(), sandbox), kube.Create(t.Context(), run)))
	expect.Eventually(t, "the status to name --host-agents", func() bool {
		err := kube.Get(t.Context(), kubeclient.ObjectKeyFromObject(run), run)
		return err == nil && len(run.Status.Conditions) > 0 && strings.Contains(run.Status.Conditions[0].Message, "--host-agents")
	})
	if _, err := os.Stat(trace); err == nil {
		t.Error("the Sandbox's setup ran")
	}
}

// anyProcessNames finds etcd, the API server and each container, whose arguments lie in dir.
func anyProcessNames(t *testing.T, dir string) bool {
	processes, err := exec.Command("ps", "-Aww", "-o", "args=").Output()
	expect.NoError(t, err)
	return strings.Contains(string(processes), filepath.Dir(dir))
}
