//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/test/expect"
)

const claudeSandbox = `
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata: {name: app}
spec:
  image: ` + agentImage + `
  workspace:
    git: {url: "` + gitURL + `", secretName: git}
  harness:
    name: claude-code
    baseURL: ` + modelURL + `
    apiKey: {name: model, key: api-key}
  fileEvents: {diff: true}
  network:
    allow:
      - to: [{podSelector: {matchLabels: {app: fixtures}}}]
`

const helloRun = `
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata: {name: hello}
spec: {sandbox: app, threadId: greeting, prompt: Create hello.txt}
`

func TestTheMainJob(t *testing.T) {
	t.Parallel()
	f := newNamespace(t).startFixtures()
	subscription := f.subscribe("hello")
	// The run comes before its Sandbox, so the first client is there before anything happens.
	f.apply(helloRun)
	early := f.openSSE("hello")
	f.apply(claudeSandbox)
	f.kubectl("wait", "agentrun/hello", "--for=condition=Succeeded", "--timeout="+patience.String())

	events := readSSE(t, early)
	expect.Same(t, "the events of a client that joined after the end", readSSE(t, f.openSSE("hello")), events)
	expect.Same(t, "the events of the NATS subscriber", readNATS(t, subscription), events)
	all := strings.Join(events, "\n")
	for _, want := range []string{
		"RUN_STARTED", "REASONING_MESSAGE_CONTENT", "TEXT_MESSAGE_CONTENT", "TOOL_CALL_RESULT",
		"claude-code.session-id", "sandbox.file", "sandbox.file.diff", "file.changed", "RUN_FINISHED",
	} {
		if !strings.Contains(all, `"`+want+`"`) {
			t.Errorf("no event is a %s", want)
		}
	}

	run := f.phase("hello", "Succeeded")
	clone := f.clone()
	mustExecute(t, f.get("/runs/hello/patch"), "git", "-C", clone, "apply", "--index")
	agentsTree := strings.TrimSpace(f.kubectl("exec", run.Status.Pod, "--", "sh", "-c", "git add --all && git write-tree"))
	if tree := f.git(clone, "write-tree"); tree != agentsTree || f.git(clone, "show", ":hello.txt") != "hello, world" {
		t.Errorf("the patch gives the tree %s, want the agent's, %s, with its hello.txt", tree, agentsTree)
	}

	if !strings.Contains(f.modelLog(), `"x-api-key":"`+modelKey+`"`) || !strings.Contains(strings.Join(f.modelRequests(), ""), "Create hello.txt") {
		t.Error("the model did not get the key and the prompt")
	}
	seen := f.kubectl("exec", run.Status.Pod, "--", "sh", "-c", `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rIs '' /workspace /home/agent /runwire /var/run; true`)
	for _, secret := range []string{modelKey, gitToken, "NKEY SEED"} {
		if strings.Contains(seen+all, secret) {
			t.Errorf("the agent's container or the events hold %q", secret)
		}
	}

	f.kubectl("delete", "pod/"+run.Status.Pod, "agentrun/hello")
	f.awaitTranscript("app", "greeting", "Create hello.txt", "Let me look around.", "Created hello.txt with a greeting.")
}

func (n *namespace) awaitTranscript(sandbox, thread string, texts ...string) {
	n.t.Helper()
	expect.Succeeds(n.t, func() error {
		body, err := n.open(http.MethodGet, "/sandboxes/"+sandbox+"/threads/"+thread+"/messages", "*/*", "")
		if err != nil {
			return err
		}
		defer body.Close()
		transcript, err := io.ReadAll(body)
		for _, text := range texts {
			if !strings.Contains(string(transcript), text) {
				return fmt.Errorf("the transcript lacks %q: %s", text, transcript)
			}
		}
		return err
	})
}

// subscribe uses a plain NATS client, with the credentials that the API gives to apps.
func (n *namespace) subscribe(run string) *nats.Subscription {
	n.t.Helper()
	var token httpapi.Token
	if err := json.Unmarshal([]byte(n.call(http.MethodPost, "/tokens", "*/*", `{"kind":"nats"}`)), &token); err != nil {
		n.t.Fatal(err)
	}
	conn, err := nats.Connect(forward(n.t, systemNamespace, component("nats"), 4222), nats.UserCredentialBytes([]byte(token.Credentials)), nats.Timeout(patience))
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(conn.Close)
	subscription, err := conn.SubscribeSync("runwire.run." + n.name + "." + run + ".*")
	if err == nil {
		err = conn.Flush()
	}
	if err != nil {
		n.t.Fatal(err)
	}
	return subscription
}

func readNATS(t *testing.T, subscription *nats.Subscription) (events []string) {
	t.Helper()
	for {
		message, err := subscription.NextMsg(patience)
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, string(message.Data))
		e, err := event.Unmarshal(message.Data)
		if number := message.Header.Get("Runwire-Seq"); err != nil || number != strconv.Itoa(len(events)) {
			t.Fatalf("message %d has the number %s (%v)", len(events), number, err)
		}
		if e.Type().IsEnding() {
			return events
		}
	}
}

func (n *namespace) openSSE(run string) io.Reader {
	n.t.Helper()
	body, err := n.open(http.MethodGet, "/runs/"+run+"/events", "text/event-stream", "")
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { body.Close() })
	return body
}

func readSSE(t *testing.T, stream io.Reader) (events []string) {
	t.Helper()
	lines := bufio.NewScanner(stream)
	var id, data string
	for lines.Scan() {
		field, value, _ := strings.Cut(lines.Text(), ":")
		switch {
		case field == "id":
			id = strings.TrimSpace(value)
		case field == "data":
			data = strings.TrimSpace(value)
		case lines.Text() == "" && data != "":
			if events = append(events, data); id != strconv.Itoa(len(events)) {
				t.Fatalf("event %d has the id %q", len(events), id)
			}
			id, data = "", ""
		}
	}
	if err := lines.Err(); err != nil {
		t.Fatal(err)
	}
	return events
}
