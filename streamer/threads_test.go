package streamer_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/streamer"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

var noPaging client.Paging

func contents(messages []httpapi.Message) []string {
	var all []string
	for _, m := range messages {
		all = append(all, m.Content)
	}
	return all
}

func TestATranscriptOutlivesAllElse(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster, func(o *streamer.Options) { o.LogRetention = time.Millisecond })
	env.Stop()
	diff := streamertest.NewFileDiff("a.go", "package a", 2)
	run := env.CreateRun("a", "t").Start(streamertest.Say("m", "Done.")...).Write(streamertest.Changed(diff))
	run.Write(run.EndingWith("", map[string][2][]byte{"a.go": {nil, []byte("package a")}})).Close().Delete()
	open := env.CreateRun("open", "u").Start()

	// Nobody asks for the run: the streamer stores it when it is back, and only then purges it.
	env.Serve()
	expect.Eventually(t, "the log to expire", func() bool { return expect.Must(env.NATS.Tail(t.Context(), run.Run)).Position == 0 })
	expect.Same(t, "the log of a run that is not stored", len(logged(t, env, open)), 1)
	ask(t, env, "GET /runs/a/events", "").problem(http.StatusGone, "expired")
	transcript := expect.Must(env.Messages(t.Context(), "app", "t", noPaging))
	expect.Same(t, "messages", contents(transcript.Messages), []string{"Do a.", "Done."})
	expect.Same(t, "changes", transcript.Changes, []httpapi.Change{{Path: "a.go", Type: event.FileCreate, Insertions: 2, Run: "a"}})
	expect.Same(t, "patch", ask(t, env, "GET /runs/a/patch", "").text(), diff)
	expect.Same(t, "file", ask(t, env, "GET /runs/a/files/a.go", "").text(), "package a")
}

func TestMessagesAndRunsArePagedAndIncludeOpenRuns(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	ask(t, env, "GET /sandboxes/app/threads/t/messages", "").problem(http.StatusNotFound, "no thread")
	const thread = "../a/b"
	first := env.CreateRun("one", thread).Start(streamertest.Say("m1", "1")...)
	ending := first.Ending()
	ending.Usage = []event.Usage{{InputTokens: 3, OutputTokens: 4, TotalTokens: 7}}
	first.Write(streamertest.Changed(streamertest.NewFileDiff("a", "a", 1)), ending).Close()
	env.CreateRun("two", thread).Start(streamertest.Say("m2", "2")...).Write(event.Failf(event.CodePodLost, "It is gone.")).Close()
	env.CreateRun("three", thread).Start(streamertest.Say("m3", "so far")[:2]...)
	for _, name := range []string{"one", "two", "three"} {
		ask(t, env, "GET /runs/"+name+"/events", "").want(http.StatusOK)
	}

	latest := expect.Must(env.Messages(t.Context(), "app", thread, client.Paging{Limit: 1}))
	expect.Same(t, "the latest page", contents(latest.Messages), []string{"Do two.", "2", "Do three.", "so far"})
	expect.Same(t, "changes after a run that left no patch", len(latest.Changes), 1)
	earlier := expect.Must(env.Messages(t.Context(), "app", thread, client.Paging{Limit: 1, Before: latest.Page.Cursor}))
	expect.Same(t, "the page before", contents(earlier.Messages), []string{"Do one.", "1"})
	expect.Same(t, "its page", earlier.Page, httpapi.Page{})

	var got []string
	for _, run := range expect.Must(env.Runs(t.Context(), "app", thread, noPaging)).Runs {
		got = append(got, fmt.Sprint(run.Name, " ", run.Status, " ", event.SumUsage(run.Usage).TotalTokens, " ", run.Error))
	}
	expect.Same(t, "runs", got, []string{"one Succeeded 7 <nil>", "two Failed 0 &{pod_lost It is gone.}", "three Pending 0 <nil>"})
	ask(t, env, "GET /sandboxes/app/threads/t/runs?before=x", "").problem(http.StatusBadRequest, "page.cursor")
	ask(t, env, "GET /sandboxes/app/threads/t/runs?limit=0", "").problem(http.StatusBadRequest, "limit")
}

func TestTheSandboxTrimsItsTranscripts(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	for sandbox, c := range map[string]struct {
		trim v1alpha1.Transcript
		want []string
	}{
		"cut":     {v1alpha1.Transcript{MaxResultBytes: 3}, []string{"Do cut.", "", "é\n[4 more bytes were cut]"}},
		"dropped": {v1alpha1.Transcript{DropToolCalls: true}, []string{"Do dropped."}},
	} {
		env.CreateSandbox(sandbox, c.trim)
		env.CreateRun(sandbox, "t", func(r *v1alpha1.AgentRun) { r.Spec.Sandbox = sandbox }).Start(streamertest.Call("c", "m", "{}", "ééé")...).Finish()
		ask(t, env, "GET /runs/"+sandbox+"/events", "").frames()
		expect.Same(t, sandbox, contents(expect.Must(env.Messages(t.Context(), sandbox, "t", noPaging)).Messages), c.want)
	}
}

func TestThreadsArePagedAndFiltered(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	for i, user := range []string{"ann", "bob", "ann", "ann"} {
		run := env.CreateRun(fmt.Sprint("r", i), fmt.Sprint("t", i), func(r *v1alpha1.AgentRun) { r.Labels = map[string]string{"user": user} }).Start()
		if i < 3 {
			run.Finish()
		}
		ask(t, env, "GET /runs/"+run.Name+"/events", "").want(http.StatusOK)
	}
	var got []string
	for paging := (client.Paging{Limit: 2}); ; {
		list := expect.Must(env.Threads(t.Context(), "app", map[string]string{"user": "ann"}, paging))
		for _, thread := range list.Threads {
			got = append(got, fmt.Sprint(thread.ID, " ", thread.Title, " ", thread.Labels["user"], " ", thread.Active))
		}
		if paging.Before = list.Page.Cursor; !list.Page.Truncated {
			break
		}
	}
	expect.Same(t, "threads", got, []string{"t3 Do r3. ann true", "t2 Do r2. ann false", "t0 Do r0. ann false"})
	expect.Same(t, "with no filter", len(expect.Must(env.Threads(t.Context(), "app", nil, noPaging)).Threads), 4)
	ask(t, env, "GET /sandboxes/app/threads?label=user", "").problem(http.StatusBadRequest, "NAME=VALUE")
	ask(t, env, "GET /sandboxes/app/threads?before=1-%00", "").problem(http.StatusBadRequest, "page.cursor")
}

func TestDeletingAThreadRemovesAllOfItAndNothingElse(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	kept := env.CreateRun("kept", "other").Start(streamertest.Say("m", "Stay.")...).Finish()
	gone := env.CreateRun("gone", "t").Start().Finish()
	gone.Delete()
	run := env.CreateRun("a", "t").Start()
	ask(t, env, "DELETE /sandboxes/app/threads/t", "").problem(http.StatusConflict, "Run a of this thread has not finished")

	ask(t, env, "DELETE /sandboxes/typo/threads/t", "").problem(http.StatusNotFound, "no Sandbox named typo")
	ask(t, env, "GET /sandboxes/typo/threads", "").problem(http.StatusNotFound, "no Sandbox named typo")

	ending := run.EndingWith("", nil)
	run.Write(ending).Close()
	for range 2 {
		ask(t, env, "DELETE /sandboxes/app/threads/t", "").want(http.StatusNoContent)
	}
	expect.Same(t, "AgentRuns", countRuns(t, env), 1)
	expect.Same(t, "logs", slices.Concat(logged(t, env, run), logged(t, env, gone)), nil)
	if _, err := env.NATS.Blobs(run.Thread(), nil).Open(t.Context(), checkpoint.BlobID(ending.Runwire().Checkpoint)); err == nil {
		t.Error("the checkpoint is still there")
	}
	for _, path := range []string{"/sandboxes/app/threads/t/messages", "/sandboxes/app/threads/t/runs", "/runs/a/patch", "/runs/gone/events"} {
		ask(t, env, "GET "+path, "").want(http.StatusNotFound)
	}
	if threads := ask(t, env, "GET /sandboxes/app/threads", "").text(); strings.Contains(threads, `"t"`) || !strings.Contains(threads, `"other"`) {
		t.Errorf("got the threads %s", threads)
	}
	expect.Same(t, "the other thread's log", len(logged(t, env, kept)), 5)
}
