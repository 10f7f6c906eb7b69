package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

func statusOf(err error) int {
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok {
		return problem.Status
	}
	return 0
}

func TestTheFirstAnswerOverHTTPWins(t *testing.T) {
	t.Parallel()
	s, server := withTools(t, askBeforeDrop)
	run := s.Run("a", call("drop", none)+call("pick_colour", none), withColourPicker)
	id, remote := question(run, "drop").ID, s.API().Run("a")
	expect.Same(t, "the HTTP status", statusOf(remote.Approve(t.Context(), "other", true)), http.StatusNotFound)
	expect.Same(t, "the HTTP status", statusOf(remote.Answer(t.Context(), id, httpapi.Answer{Result: []byte("1")})), http.StatusBadRequest)
	for _, body := range []string{`{"approved":true,"editedArgs":{"a":1}}`, `{"approved":true,"note":""}`, `{"approved":true} {}`} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/namespaces/"+s.Namespace+"/runs/a/answers/"+id, strings.NewReader(body))
		s.Must(err)
		request.Header.Set("Authorization", "Bearer "+s.Token)
		response, err := http.DefaultClient.Do(request)
		s.Must(err)
		s.Must(response.Body.Close())
		expect.Same(t, "the HTTP status", response.StatusCode, http.StatusBadRequest)
	}
	s.Must(remote.Approve(t.Context(), id, false))
	s.Must(remote.Approve(t.Context(), id, false))
	expect.Same(t, "the HTTP status", statusOf(remote.Approve(t.Context(), id, true)), http.StatusConflict)

	s.Must(remote.Answer(t.Context(), question(run, "pick_colour").ID, httpapi.Answer{Result: []byte(`{"colour":"teal"}`)}))
	expect.Same(t, "the results", results(run.Succeeds())[1], `{"colour":"teal"}`)
	expect.Same(t, "calls of drop", server.Drops.Load(), 0)
	if by := run.Status.Answers[0].By; by == "" || strings.HasPrefix(by, "field manager") {
		t.Errorf("the answer is on record as that of %q, not of the token's user", by)
	}
}

// chat makes a request of the chat endpoint, and returns its frames, or its one JSON document.
func chat(s *scene.Scene, query, lastID string, body any) (frames []gjson.Result) {
	s.T.Helper()
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(s.T.Context(), method,
		s.URL+"/v1/namespaces/"+s.Namespace+"/sandboxes/"+scene.SandboxName+"/chat"+query, bytes.NewReader(event.JSON(body)))
	s.Must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + s.Token}, "Accept": {httpapi.MediaNDJSON}, "Last-Event-Id": {lastID}}
	response, err := (&http.Client{Timeout: expect.Patience}).Do(request)
	s.Must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.Must(err)
	if response.StatusCode >= http.StatusBadRequest {
		s.T.Fatalf("%s: %s", response.Status, text)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" {
			frames = append(frames, gjson.Parse(line))
		}
	}
	return frames
}

func joined(frames []gjson.Result) (text string) {
	for _, frame := range frames {
		text += frame.Raw + "\n"
	}
	return text
}

func TestAChatIsCutAtEachQuestion(t *testing.T) {
	t.Parallel()
	s, server := withTools(t, askBeforeDrop)
	gate := s.Gate()
	script := "{\n" + call("drop", none) + gate.Wait + "\n" + call("pick_colour", none) + `} > out; echo "{\"n\":$(wc -l < out)}"; exit`
	first := httpapi.ChatRequest{
		ThreadID: "t", RunID: "r1", Messages: []httpapi.ChatMessage{{ID: "u", Role: event.RoleUser, Content: event.JSON(script)}},
		Tools: []httpapi.ClientTool{{Name: "pick_colour"}}, ForwardedProps: httpapi.RunOptions{OutputSchema: json.RawMessage(answerSchema)},
	}
	frames := chat(s, "", "", first)
	notice, paused := frames[len(frames)-2], frames[len(frames)-1]
	interrupt := paused.Get("chunk.outcome.interrupts.0")
	expect.Same(t, "the interrupt's id", interrupt.Get("id").Str, notice.Get("chunk.value.approval.id").Str)
	expect.Contains(t, interrupt.Raw, `"message":"Run db/drop?"`, `"interruptedRunId":"r1"`, "sha256:ed82fe780755de70bdc8e477ffff9696d7dd16dd9b328a62a9d2d85525ba6b96")
	expect.Same(t, "the frames", joined(chat(s, "", notice.Get("id").Str, first)), paused.Raw+"\n")
	expect.Same(t, "the frames", joined(chat(s, "?runId=r1", paused.Get("id").Str, nil)), "")

	restored := chat(s, "?threadId=t", "", nil)[0]
	expect.Same(t, "the restored chat", restored.Get("interrupts.pending.0").Raw, interrupt.Raw)
	expect.Same(t, "the restored chat", restored.Get("[activeRun,messages.1.parts.0.state]").Raw, `[null,"approval-requested"]`)

	go gate.Open()
	frames = chat(s, "", "", httpapi.ChatRequest{
		ThreadID: "t", RunID: "r2", ParentRunID: "r1", Resume: []httpapi.Resume{{InterruptID: interrupt.Get("id").Str, Status: "resolved", Payload: []byte("true")}},
	})
	expect.Same(t, "the first frame", frames[0].Get("chunk.[type,runId,parentRunId]").Raw, `["RUN_STARTED","r2","r1"]`)
	expect.Contains(t, joined(frames), `"content":"dropped"`)
	expect.Same(t, "the frames", joined(chat(s, "?runId=r2", "", nil)), joined(frames))
	pending := frames[len(frames)-1].Get("chunk.outcome.pendingToolCallIds.0").Str
	rejoined := chat(s, "?runId="+chat(s, "?threadId=t", "", nil)[0].Get("activeRun.runId").Str, "", nil)
	expect.Same(t, "the pending call", rejoined[len(rejoined)-1].Get("chunk.outcome.pendingToolCallIds.0").Str, pending)

	frames = chat(s, "", "", httpapi.ChatRequest{
		ThreadID: "t", RunID: "r3", Messages: append(first.Messages, httpapi.ChatMessage{Role: event.RoleTool, ToolCallID: pending, Content: []byte(`"teal"`)}),
	})
	expect.Same(t, "the last frame", frames[len(frames)-1].Get("chunk.[type,runId,result]").Raw, `["RUN_FINISHED","r3",{"n":2}]`)
	if strings.Contains(joined(frames), "TOOL_CALL_RESULT") {
		t.Error("the client was sent its own result")
	}
	expect.Same(t, "calls of drop", server.Drops.Load(), 1)
	expect.Same(t, "the restored output", chat(s, "?threadId=t", "", nil)[0].Get("messages.@reverse.0.parts.0.[type,data]").Raw, `["structured-output",{"n":2}]`)
}
