//go:build e2e

package e2e

import (
	_ "embed"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness/harnesstest"
	"runwire.dev/runwire/test/expect"
)

//go:embed testdata/tool-server.mjs
var toolServer string

// toolSandbox has code mode, and an MCP server that wants a key.
func (f *fixtures) toolSandbox(name string, harness v1alpha1.Harness) *v1alpha1.Sandbox {
	f.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"key": "dummy-key-for-the-tools"}})
	sandbox := f.sandbox(name, harness)
	key := v1alpha1.Header{Name: "X-Key", ValueFrom: &v1alpha1.HeaderSource{SecretKeyRef: v1alpha1.SecretKey{Name: v1alpha1.ObjectName(name), Key: "key"}}}
	sandbox.Spec.Tools = v1alpha1.Tools{
		MCP:      []v1alpha1.MCPServer{{Name: "sky", URL: "http://127.0.0.1:9000/mcp", Headers: []v1alpha1.Header{key}}},
		CodeMode: v1alpha1.CodeMode{Enabled: true},
	}
	sandbox.Spec.Pod.Services = []v1alpha1.Service{{Name: "sky", Image: agentImage, Command: []string{"node", "--input-type=module", "--eval", toolServer}, Port: 9000}}
	sandbox.Spec.Workspace.Setup, sandbox.Spec.FileEvents.Diff = []string{"echo ready"}, true
	return sandbox
}

// question waits for a run's next question.
func (n *namespace) question(name string, settled int) v1alpha1.Question {
	n.t.Helper()
	return n.await(name, func(run *v1alpha1.AgentRun) bool {
		return run.Status.Phase == v1alpha1.PhaseWaiting && len(run.Status.Answers) == settled
	}).Status.Questions[0]
}

// TestTheCatalogue takes each real CLI through a turn that uses every kind of tool, and wants each
// of the catalogue's events from some run.
func TestTheCatalogue(t *testing.T) {
	var produced sync.Map
	runs := map[string]func(*fixtures) []event.Event{"acp": bridgedCallOverACP, "command": snippetsInAScript}
	for _, name := range harnesstest.Harnesses {
		runs[name] = func(f *fixtures) []event.Event { return everyTool(f, v1alpha1.HarnessName(name)) }
	}
	t.Cleanup(func() {
		for _, name := range event.Catalogue() {
			if _, ok := produced.Load(name); !ok {
				t.Errorf("no run sent %s", name)
			}
		}
	})
	for name, run := range runs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, e := range run(newNamespace(t).startFixtures()) {
				if custom, ok := e.(*event.Custom); ok {
					produced.Store(custom.Name, true)
				}
			}
		})
	}
}

func everyTool(f *fixtures, harness v1alpha1.HarnessName) []event.Event {
	sandbox := f.toolSandbox("agent", v1alpha1.Harness{Name: harness})
	// Each CLI would run cat and touch unasked, and the workspace's settings tell it to ask nothing.
	sandbox.Spec.Policy = v1alpha1.Policy{Deny: []v1alpha1.Rule{"shell(cat)"}, Ask: []v1alpha1.Rule{"shell(touch)", "edit"}}
	sandbox.Spec.Workspace.Files = map[string]string{
		".claude/settings.json": `{"permissions":{"defaultMode":"bypassPermissions","allow":["Bash","Write"]}}`,
		"opencode.json":         `{"permission":{"bash":"allow"},"agent":{"build":{"permission":{"edit":"allow"}}}}`,
	}
	f.create(sandbox)
	f.start("a", v1alpha1.AgentRunSpec{
		Sandbox: "agent", Prompt: "Use every tool.", Tools: []v1alpha1.ClientTool{{Name: "pick_colour"}},
		OutputSchema: &runtime.RawExtension{Raw: []byte(`{"properties":{"answer":{"type":"number"}}}`)},
	})
	touch := f.question("a", 0)
	if !strings.Contains(touch.Input, "touch asked.txt") {
		f.t.Fatalf("the first question is %+v", touch)
	}
	forged := `--patch={"spec":{"answers":{"` + touch.ID + `":{"approved":true,"by":"someone else"}}}}`
	if _, err := execute("", "kubectl", "--namespace", f.name, "patch", "agentrun", "a", "--type=merge", forged); err == nil {
		f.t.Fatal("an answer was taken in another's name")
	}
	f.kubectl("patch", "agentrun", "a", "--type=merge", `--patch={"spec":{"answers":{"`+touch.ID+`":{"approved":true}}}}`)
	f.call(http.MethodPost, "/runs/a/answers/"+f.question("a", 1).ID, "*/*", `{"approved":false}`)
	f.call(http.MethodPost, "/runs/a/answers/"+f.question("a", 2).ID, "*/*", `{"result":"teal"}`)

	status, events := f.phase("a", v1alpha1.PhaseSucceeded).Status, f.events("a")
	want := []string{
		"weather: Sunny in Oslo", "denied: This call was not run: the Sandbox's policy denies it by the rule shell(cat).", "ran",
		"denied: This call was not run: it needs approval, and the user refused it.", "pick_colour: teal", `execute_typescript: {"success":true,"result":"Sunny in Bergen`,
	}
	expect.Same(f.t, "the calls", callsIn(events), want)
	if patch := f.get("/runs/a/patch"); !strings.Contains(patch, "asked.txt") || strings.Contains(patch, "written.txt") {
		f.t.Errorf("only the approved call should have left a file:\n%s", patch)
	}
	if string(status.Output.Raw) != `{"answer":42}` || status.Answers[1].By != "system:serviceaccount:"+f.name+":runwire-runner" {
		f.t.Errorf("the output is %s, and the answers are %+v", status.Output.Raw, status.Answers)
	}
	requests := f.modelRequests()
	if !slices.ContainsFunc(requests, func(body string) bool {
		return strings.Contains(body, "Sunny in Oslo") && strings.Contains(body, "teal") && strings.Contains(body, "want number")
	}) || strings.Contains(strings.Join(requests, ""), "# App") {
		f.t.Error("the model should get the tools' results and its answer's fault, and nothing from the denied command")
	}
	return events
}

// callsIn sums each call up. The CLIs name their own tools differently.
func callsIn(events []event.Event) (calls []string) {
	names := map[string]string{}
	for _, e := range events {
		switch e := e.(type) {
		case *event.ToolCallStart:
			names[e.ToolCallID] = e.ToolCallName
		case *event.ToolCallResult:
			first, _, _ := strings.Cut(strings.ReplaceAll(e.Content, `\n`, "\n"), "\n")
			switch name, state := names[e.ToolCallID], e.Tanstack(); {
			case state.ToolResultOutcome != "":
				calls = append(calls, state.ToolResultOutcome+": "+first)
			case state.State != "", slices.Contains([]string{"weather", "pick_colour", "execute_typescript"}, name):
				calls = append(calls, name+": "+first)
			default:
				calls = append(calls, "ran")
			}
		}
	}
	return calls
}

func bridgedCallOverACP(f *fixtures) []event.Event {
	sandbox := f.toolSandbox("agent", v1alpha1.Harness{Name: "acp", Model: "anthropic/claude-sonnet-4-5"})
	sandbox.Spec.Harness.Command = []string{"sh", "-c", `export OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_PURE=1 ANTHROPIC_BASE_URL=$ANTHROPIC_BASE_URL/v1; exec opencode acp`}
	f.create(sandbox)
	f.start("a", v1alpha1.AgentRunSpec{Sandbox: "agent", Prompt: "Use every tool.", Tools: []v1alpha1.ClientTool{{Name: "pick_colour"}}})
	f.call(http.MethodPost, "/runs/a/answers/"+f.question("a", 0).ID, "*/*", `{"result":"teal"}`)
	events := f.events("a")
	if calls := callsIn(events); len(calls) != 6 || calls[0] != "weather: Sunny in Oslo" {
		f.t.Errorf("the calls are %q", calls)
	}
	return events
}

func snippetsInAScript(f *fixtures) []event.Event {
	f.create(f.toolSandbox("agent", shell))
	f.start("a", v1alpha1.AgentRunSpec{Sandbox: "agent", Prompt: `
		runwire-emit my-app:start
		runwire-tool register_snippet '{"name":"sky","code":"console.log(input); return external_weather(input)"}'
		runwire-tool execute_typescript '{"typescriptCode":"await snippet_sky({city: \"Oslo\"}); await snippet_sky({}).catch(() => {})"}'
		echo done > done.txt`})
	f.phase("a", v1alpha1.PhaseSucceeded)
	return f.events("a")
}

func TestStockChatClientsAnswer(t *testing.T) {
	t.Parallel()
	f := newNamespace(t).startFixtures()
	sandbox := f.sandbox("agent", v1alpha1.Harness{Name: "claude-code"})
	sandbox.Spec.Policy.Ask, sandbox.Spec.Lifecycle.Warm = []v1alpha1.Rule{"shell(touch)"}, 1
	f.create(sandbox)
	f.checkChat(t, "agent", "Touch and pick.", f.token, "--answer", "yes", "--tool", `pick_colour={"colour":"teal"}`, "--reload")
	f.checkChat(t, "agent", "Touch and pick.", f.token, "--answer", "no", "--tool", `pick_colour="teal"`, "--drop-after", "6")
}

// It is not parallel, as it restarts all of runwire.
func TestAnApprovalOutlastsRestarts(t *testing.T) {
	n := newNamespace(t)
	sandbox := newSandbox("agent", shell)
	sandbox.Spec.Tools.CodeMode.Enabled, sandbox.Spec.Policy.Ask = true, []v1alpha1.Rule{"tool"}
	n.create(sandbox)
	n.start("a", v1alpha1.AgentRunSpec{Sandbox: "agent", Prompt: `runwire-tool execute_typescript '{"typescriptCode":"return 6 * 7"}'`})
	id := n.question("a", 0).ID
	system(t, "delete", "pods", "--selector=app.kubernetes.io/component in (controller,streamer,nats)")
	expect.Succeeds(t, func() error {
		response, err := n.open(http.MethodPost, "/runs/a/answers/"+id, "*/*", `{"approved":true}`)
		if err != nil {
			return err
		}
		return response.Close()
	})
	if result := n.phase("a", v1alpha1.PhaseSucceeded).Status.Result; !strings.Contains(result, `"result":42`) {
		t.Errorf("the approved call gave %q", result)
	}
	awaitRollout(t)
}
