package streamer_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

// chatBody takes content and props as JSON.
func chatBody(threadID, runID, content, props string) string {
	return fmt.Sprintf(`{"threadId":%q,"runId":%q,"state":{},"tools":[],"forwardedProps":%s,"messages":[
		{"id":"old","role":"user","content":"Earlier."},{"id":"m0","role":"assistant"},{"id":"u-%[2]s","role":"user","content":%[4]s}]}`,
		threadID, runID, props, content)
}

func startChat(t *testing.T, env *streamertest.Env, body string, headers ...string) (*response, *streamertest.Run) {
	t.Helper()
	stream := ask(t, env, "POST "+chatPath, body, headers...).want(http.StatusOK)
	name := stream.Header.Get(httpapi.HeaderRun)
	if name == "" {
		t.Fatalf("the run was refused: %s", stream.text())
	}
	return stream, env.GetRun(name)
}

func countRuns(t *testing.T, env *streamertest.Env) int {
	var list v1alpha1.AgentRunList
	return len(expect.Must(&list, env.Kube.List(t.Context(), &list, kube.InNamespace(env.Namespace))).Items)
}

func TestChatStartsOneRunHoweverOftenItIsSent(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	body := chatBody("Thread/é 1", "r1", `"Add a test."`, `{"model":"opus","ref":"dev","labels":{"user":"ann"},"mine":1}`)
	closed, run := startChat(t, env, "\ufeff"+body)
	expect.Same(t, "spec", run.Object.Spec, v1alpha1.AgentRunSpec{
		Sandbox: "app", Prompt: "Add a test.", ThreadID: "Thread/é 1", Model: "opus", Ref: "dev", TTLSecondsAfterFinished: new(int32(86400)),
	})
	expect.Same(t, "labels", run.Object.Labels, map[string]string{"user": "ann"})
	expect.Same(t, "annotations", run.Object.Annotations, map[string]string{v1alpha1.AnnotationRunID: "r1", v1alpha1.AnnotationMessageID: "u-r1"})

	_ = closed.close()
	retried := ask(t, env, "POST "+chatPath, body)
	run.Start(streamertest.Say("m", "Done.")...)
	resumed := ask(t, env, "POST "+chatPath, body, "Last-Event-ID: 2")
	joined := ask(t, env, "GET "+chatPath+"?offset=-1&runId=r1", "")
	run.Finish()
	want := logged(t, env, run)
	expect.Same(t, "retried", retried.frames(), want)
	expect.Same(t, "resumed", resumed.frames(), want[2:])
	expect.Same(t, "joined", joined.frames(), want)
	expect.Same(t, "spec.cancel after a tab closed", env.GetRun(run.Name).Object.Spec.Cancel, false)

	run.Delete()
	expect.Same(t, "retried without the AgentRun", ask(t, env, "POST "+chatPath, body).frames(), want)
	expect.Must(env.Runs(t.Context(), "app", "Thread/é 1", noPaging))
	env.Stop()
	env.Serve()
	expect.Same(t, "retried after a restart", ask(t, env, "POST "+chatPath, body).frames(), want)
	expect.Same(t, "joined after a restart", ask(t, env, "GET "+chatPath+"?runId=r1", "").frames(), want)
	expect.NoError(t, env.DeleteThread(t.Context(), "app", "Thread/é 1"))
	ask(t, env, "POST "+chatPath, body).problem(http.StatusGone, "deleted")
	ask(t, env, "POST "+chatPath, chatBody("t", "r2", `"Hi."`, "{}"), "Last-Event-ID: 3").problem(http.StatusNotFound, "no run")
	expect.Same(t, "AgentRuns", countRuns(t, env), 0)
}

func TestChatCancel(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	_, mine := startChat(t, env, chatBody("t1", "r", `"Go."`, "null"))
	_, other := startChat(t, env, chatBody("t2", "r", `"Go."`, "null"))
	expect.Eventually(t, "the id alone to name neither run", func() bool {
		joined := ask(t, env, "GET "+chatPath+"?runId=r", "")
		defer joined.close() //nolint:errcheck // only its status matters
		return joined.Status == http.StatusConflict
	})
	ask(t, env, "POST "+chatPath+"/cancel", `{"runId":"r"}`).problem(http.StatusConflict, "Give the threadId")
	ask(t, env, "POST "+chatPath+"/cancel", `{"runId":"r","threadId":"t1"}`).want(http.StatusAccepted)
	expect.Same(t, "cancelled", []bool{env.GetRun(mine.Name).Object.Spec.Cancel, env.GetRun(other.Name).Object.Spec.Cancel}, []bool{true, false})
}

func TestChatRefusals(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	for body, words := range map[string]string{
		`{`:                                   "not the JSON",
		`{"threadId":1}`:                      "threadId cannot be a JSON number",
		`{"threadId":"t"}`:                    "runId",
		`{"runId":"r"}`:                       "threadId",
		`{"threadId":"t","runId":"r"}`:        "must hold a user message",
		chatBody("t", "r", `{"a":1}`, "null"): "string, or a list",
		`{"threadId":"t","runId":"r","messages":[{"role":"user","content":"Old."},{"role":"assistant"}]}`: "must end with the new user message",
	} {
		ask(t, env, "POST "+chatPath, body).problem(http.StatusBadRequest, words)
	}
	ask(t, env, "POST /sandboxes/none/chat", chatBody("t", "r", `"Hi."`, "{}")).problem(http.StatusNotFound, "no Sandbox named none")
	ask(t, env, "GET "+chatPath+"?offset=-1&runId=r", "").problem(http.StatusNotFound, "no run")
	ask(t, env, "GET "+chatPath, "").problem(http.StatusBadRequest, "runId")

	attach := func(kind, source string) string {
		return chatBody("t", "r", fmt.Sprintf(`[{"type":"text","text":"Look."},{"type":%q,"source":%s}]`, kind, source), "{}")
	}
	for body, words := range map[string]string{
		chatBody("t", "r", `" "`, "{}"):                                  "no text",
		chatBody("t", "r", `"`+strings.Repeat("é", 500_001)+`"`, "{}"):   "500001 characters",
		chatBody("t", "r", `"Hi."`, `{"ref":"a b"}`):                     "spec.ref",
		chatBody("t", "r", `"Hi."`, `{"labels":{"a":"b c"}}`):            "metadata.labels",
		chatBody("", "r", `"Hi."`, `{"sessionId":"s"}`):                  "holds the session",
		attach("audio", `{"type":"data","value":"AA=="}`):                "Only images and documents",
		attach("image", `{"type":"url","value":"`+env.URL+`/a.png"}`):    "never fetched",
		attach("image", `{"type":"data","value":"!","mimeType":"a/bc"}`): "not base64",
	} {
		frames := ask(t, env, "POST "+chatPath, body).frames()
		if len(frames) != 2 || event.TypeOf([]byte(frames[0].Data)) != event.TypeRunStarted || !strings.Contains(gjson.Get(frames[1].Data, "message").Str, words) {
			t.Errorf("got %.400v, want a run that fails with %q", frames, words)
		}
	}
	expect.Same(t, "AgentRuns", countRuns(t, env), 0)
}

func TestChatStoresAttachmentsWithTheThread(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	image, document := strings.Repeat("\x89PNG", 600_000), "%PDF"
	_, run := startChat(t, env, chatBody("t", "r", fmt.Sprintf(`[{"type":"text","text":"One."},{"type":"text","text":"Two."},
		{"type":"image","source":{"type":"data","value":%q,"mimeType":"image/png"}},
		{"type":"document","source":{"type":"url","value":"data:application/pdf;base64,%s"}}]`,
		base64.StdEncoding.EncodeToString([]byte(image)), base64.StdEncoding.EncodeToString([]byte(document))), "{}"))
	got := []string{run.Object.Spec.Prompt}
	for _, a := range run.Object.Spec.Attachments {
		content := expect.Must(env.NATS.Blobs(run.Thread(), nil).Open(t.Context(), checkpoint.BlobID(a.Blob)))
		got = append(got, a.MIMEType, string(expect.Must(io.ReadAll(content))))
	}
	expect.Same(t, "prompt and attachments", got, []string{"One.\n\nTwo.", "image/png", image, "application/pdf", document})
}

func TestChatForksOnlyAtFirstAndFindsASessionsThread(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	_, first := startChat(t, env, chatBody("t", "r1", `"Go."`, `{"forkFrom":"source"}`))
	first.Start().Write(first.EndingWith("", nil))
	expect.NoError(t, env.NATS.NoteSession(t.Context(), env.Namespace, "app", "s1", "t"))
	_, second := startChat(t, env, chatBody("", "r2", `"Go on."`, `{"forkFrom":"source","sessionId":"s1"}`))
	expect.Same(t, "forkFrom, forkFrom and thread", []string{first.Object.Spec.ForkFrom, second.Object.Spec.ForkFrom, second.Object.Spec.ThreadID}, []string{"source", "", "t"})
}

func TestHydrate(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	hydrate := func(want string) {
		t.Helper()
		var got, wanted map[string]any
		expect.NoError(t, json.Unmarshal([]byte(ask(t, env, "GET "+chatPath+"?threadId=t", "", "Accept: "+httpapi.MediaNDJSON).want(http.StatusOK).text()), &got))
		expect.NoError(t, json.Unmarshal([]byte(want), &wanted))
		for _, m := range got["messages"].([]any) {
			delete(m.(map[string]any), "createdAt")
		}
		expect.Same(t, "hydration", got, wanted)
	}
	const prompt = `{"id":"u-r1","role":"user","parts":[{"type":"text","content":"List."}]}`
	hydrate(`{"messages":[],"activeRun":null,"interrupts":null,"page":{"truncated":false}}`)

	_, run := startChat(t, env, chatBody("t", "r1", `"List."`, "{}"))
	active := `{"messages":[` + prompt + `],"activeRun":{"runId":"r1"},"interrupts":null,"page":{"truncated":false}}`
	run.Start(slices.Concat(streamertest.Say("m1", "Look", "ing."), streamertest.Call("c1", "m1", `{"command":"ls"}`, "a.go"))...)
	hydrate(active)

	// The controller has not noticed the ending yet.
	run.Write(streamertest.Say("m2", "Done.")...).Write(run.Ending())
	hydrate(`{"messages":[` + prompt + `,
		{"id":"m1","role":"assistant","metadata":{"tanstack":{"runId":"r1"}},"parts":[{"type":"text","content":"Looking."},
			{"type":"tool-call","id":"c1","name":"Bash","arguments":"{\"command\":\"ls\"}","input":{"command":"ls"},"state":"complete","output":"a.go","metadata":{"sandboxObserved":true}},
			{"type":"tool-result","toolCallId":"c1","content":"a.go","state":"complete"}]},
		{"id":"m2","role":"assistant","metadata":{"tanstack":{"runId":"r1"}},"parts":[{"type":"text","content":"Done."}]}],
		"activeRun":null,"interrupts":null,"page":{"truncated":false}}`)
}

func TestChatKeepsFramesUnderTheClientsLimit(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	stream, run := startChat(t, env, chatBody("t", "r", `"Go."`, "{}"))
	text := strings.Repeat("é\x01", 1_400_000)
	small := streamertest.NewFileDiff("a.txt", "a", 1)
	run.Start(streamertest.Say("m", text)...).Write(streamertest.Call("c", "m", "{}", text)...)
	run.Write(streamertest.Changed(small + streamertest.NewFileDiff("big.txt", strings.Repeat("b", 99), 110_000))).Finish()

	frames := stream.frames()
	var said strings.Builder
	for _, f := range frames {
		if len(f.Data) > 10<<20-100 {
			t.Errorf("frame %s has %d bytes", f.ID, len(f.Data))
		}
		switch e := expect.Must(event.Unmarshal([]byte(f.Data))).(type) {
		case *event.TextMessageContent:
			said.WriteString(e.Delta)
		case *event.ToolCallResult:
			kept, _, _ := strings.Cut(e.Content, "\n[")
			expect.Same(t, "kept and cut bytes of the result", len(kept)+int(e.Runwire().TruncatedBytes), len(text))
		case *event.Custom:
			expect.Same(t, "diff", e.Value.(event.FileChanged).Diff, small)
			expect.Same(t, "omitted", e.Runwire().Omitted, []event.OmittedFile{{Path: "big.txt", Reason: event.OmitTooLarge}})
			expect.Same(t, "patch", e.Runwire().Patch, "/v1/namespaces/"+env.Namespace+"/runs/"+run.Name+"/patch")
		}
	}
	if said.String() != text {
		t.Errorf("the deltas join into %d bytes that are not the text's %d", said.Len(), len(text))
	}
	expect.Same(t, "the id of a piece", frames[3].ID, "3.2")
	if resumed := ask(t, env, "GET "+chatPath+"?runId=r", "", "Last-Event-ID: 3.2").frames(); !slices.Equal(resumed, frames[4:]) {
		t.Errorf("a resume after a piece gave %d frames, not the %d that follow it", len(resumed), len(frames)-4)
	}
}
