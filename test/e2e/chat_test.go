//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	runwire "runwire.dev/runwire/client"
	"runwire.dev/runwire/streamer/httpapi"
)

func (n *namespace) client() *runwire.Client {
	return &runwire.Client{URL: n.server, Token: n.token, Namespace: n.name}
}

// needModules fails unless npm install has run in dir.
func needModules(t *testing.T, dir string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		t.Fatalf("run make e2e-deps first: %v", err)
	}
}

// checkChat has TanStack AI's two clients and AG-UI's judge a Sandbox's chat endpoint.
func (n *namespace) checkChat(t *testing.T, sandbox, prompt, token string, flags ...string) {
	t.Helper()
	needModules(t, "../wire")
	args := []string{"../wire/check.mjs", n.api + "/sandboxes/" + sandbox + "/chat", prompt, "--header", "Authorization:Bearer " + token, "--timeout", "170"}
	output, err := execute("", "node", append(args, flags...)...)
	if err != nil {
		t.Errorf("check.mjs %v: %s", flags, output)
	}
}

func TestStockChatClients(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	f := n.startFixtures()
	claude := f.sandbox("claude", v1alpha1.Harness{Name: "claude-code"})
	claude.Spec.FileEvents.Diff = true
	// This agent's last text comes only after a reloaded page has had time to join it.
	scripted := newSandbox("scripted", v1alpha1.Harness{Name: "ag-ui", Command: []string{"sh", "-c", `
		read -r prompt
		echo '{"type":"TEXT_MESSAGE_CHUNK","messageId":"m1","delta":"Looking."}'
		echo '{"type":"TOOL_CALL_CHUNK","toolCallId":"c1","toolCallName":"Bash","parentMessageId":"m1","delta":"{\"command\":\"ls\"}"}'
		echo é > a.txt
		echo '{"type":"TOOL_CALL_RESULT","messageId":"r1","toolCallId":"c1","content":"a.txt"}'
		sleep 1
		echo '{"type":"TEXT_MESSAGE_CHUNK","messageId":"m2","delta":"Done."}'
		[ "$prompt" != Fail ]`}})
	scripted.Spec.Lifecycle.Warm = 2
	n.create(claude, scripted)

	t.Run("Claude Code", func(t *testing.T) {
		n.checkChat(t, "claude", "Create hello.txt", n.token, "--drop-after", "8", "--reload")
	})
	for _, flags := range [][]string{nil, {"--drop-after", "3"}, {"--reload"}} {
		t.Run(fmt.Sprint("flags ", flags), func(t *testing.T) { n.checkChat(t, "scripted", "Go", n.token, flags...) })
	}
	t.Run("a run that fails", func(t *testing.T) { n.checkChat(t, "scripted", "Fail", n.token, "--expect-error", "--reload") })
	t.Run("two turns with a browser token", func(t *testing.T) {
		token, err := n.client().NewToken(t.Context(), httpapi.TokenRequest{Sandbox: "scripted", ThreadID: "mine"})
		if err != nil {
			t.Fatal(err)
		}
		for _, client := range []string{"sse", "agui"} {
			n.checkChat(t, "scripted", "Go", token.Token, "--thread", "mine", "--clients", client, "--drop-after", "3", "--reload")
		}
	})
}

func TestStopInAChatClient(t *testing.T) {
	t.Parallel()
	needModules(t, "../wire")
	n := newNamespace(t)
	n.create(newSandbox("shell", shell))
	mustExecute(t, "", "node", "../wire/stop.mjs", n.api+"/sandboxes/shell/chat", n.token, "thread", "echo Working; sleep 600")
	list, err := n.client().Runs(t.Context(), "shell", "thread", runwire.Paging{})
	if err != nil {
		t.Fatal(err)
	}
	n.phase(list.Runs[0].Name, v1alpha1.PhaseCancelled)
}

func TestExamples(t *testing.T) {
	t.Parallel()
	n, bin := newNamespace(t), t.TempDir()
	n.create(newSandbox("shell", shell))
	mustExecute(t, "", "go", "build", "-o", bin+"/", "../../examples/go", "../../examples/nats")
	needModules(t, "../../examples/typescript")
	mustExecute(t, "", "npm", "--prefix", "../../examples/typescript", "run", "build")
	const script = "echo Writing; echo hello > a.txt"
	settings := []string{"RUNWIRE_URL=" + n.server, "RUNWIRE_TOKEN=" + n.token, "RUNWIRE_NAMESPACE=" + n.name}
	wantPrinted := func(example, output string, wanted ...string) {
		for _, want := range wanted {
			if !strings.Contains(output, want) {
				t.Errorf("the %s example printed no %q:\n%s", example, want, output)
			}
		}
	}
	wantPrinted("Go", mustExecute(t, "", "env", append(settings, bin+"/go", "shell", script)...), "Writing", "+++ b/a.txt\n@@ -0,0 +1 @@\n+hello")
	wantPrinted("TypeScript", mustExecute(t, "", "env", append(settings, "node", "../../examples/typescript/dist/main.js", "shell", script)...),
		"Writing", "create /workspace/a.txt", "the patch has")

	token, err := n.client().NewToken(t.Context(), httpapi.TokenRequest{Kind: httpapi.TokenNATS, Run: "watched"})
	if err == nil {
		err = os.WriteFile(bin+"/creds", []byte(token.Credentials), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	subscriber := exec.CommandContext(t.Context(), bin+"/nats", n.name, "watched")
	subscriber.Env = []string{"NATS_URL=" + forward(t, systemNamespace, component("nats"), 4222), "NATS_CREDS=" + bin + "/creds"}
	subscriber.Stdout = &output
	notices, _ := subscriber.StderrPipe()
	if err := subscriber.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(notices).ReadString('\n'); !strings.Contains(line, "listening") {
		t.Fatal(line)
	}
	n.start("watched", v1alpha1.AgentRunSpec{Sandbox: "shell", Prompt: script})
	n.phase("watched", v1alpha1.PhaseSucceeded)
	if err := subscriber.Wait(); err != nil {
		t.Error(err)
	}
	wantPrinted("NATS", output.String(), `1 {"type":"RUN_STARTED"`, "Writing", "RUN_FINISHED")
}
