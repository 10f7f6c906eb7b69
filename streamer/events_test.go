package streamer_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"runwire.dev/runwire/streamer"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

// logged returns a run's log as frames.
func logged(t *testing.T, env *streamertest.Env, run *streamertest.Run) []frame {
	var all []frame
	for entry, err := range env.NATS.Read(t.Context(), run.Run, 0) {
		all = append(all, frame{strconv.FormatUint(expect.Must(entry, err).Number, 10), string(entry.Data)})
	}
	return all
}

func TestEveryReaderGetsTheLog(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	run := env.CreateRun("a", "t")
	// Neither the log nor the namespace's stream exists yet.
	early := ask(t, env, "GET /runs/a/events", "")
	run.Start(streamertest.Say("m", "one ", "two\n", "<three>")...)
	midway := ask(t, env, "GET /runs/a/events?after=2", "")
	expect.Same(t, "without following", ask(t, env, "GET /runs/a/events?follow=false", "").frames(), logged(t, env, run))
	expect.Eventually(t, "one subscription for all", func() bool { return env.NATS.Followers(run.Run) == 1 })
	run.Finish()
	want := logged(t, env, run)

	expect.Same(t, "from the start", early.frames(), want)
	expect.Same(t, "from the middle", midway.frames(), want[2:])
	expect.Same(t, "after the end", ask(t, env, "GET /runs/a/events", "").frames(), want)
	expect.Same(t, "Last-Event-ID over after", ask(t, env, "GET /runs/a/events?after=1", "", "Last-Event-ID: 5").frames(), want[5:])
	ask(t, env, "GET /runs/a/events", "", "Last-Event-ID: "+want[len(want)-1].ID).want(http.StatusNoContent)

	var lines strings.Builder
	for _, f := range want {
		fmt.Fprintf(&lines, `{"id":%q,"chunk":%s}`+"\n", f.ID, f.Data)
	}
	ndjson := ask(t, env, "GET /runs/a/events", "", "Accept: "+httpapi.MediaNDJSON)
	expect.Same(t, "NDJSON", ndjson.Header.Get("Content-Type")+ndjson.text(), httpapi.MediaNDJSON+lines.String())

	run.Delete()
	expect.Same(t, "without the AgentRun", ask(t, env, "GET /runs/a/events", "").frames(), want)

	expect.Eventually(t, "the subscription to end", func() bool { return env.NATS.Followers(run.Run) == 0 })

	ask(t, env, "GET /runs/b/events", "").problem(http.StatusNotFound, "no run named b")
	ask(t, env, "GET /runs/*/events", "").problem(http.StatusBadRequest, "not a valid run")
	ask(t, env, "GET /runs/a/events?after=x", "").problem(http.StatusBadRequest, "number of an event")
	ask(t, env, "PUT /runs/a/events", "").problem(http.StatusMethodNotAllowed, "GET")
}

func TestANameMeansItsNewestRun(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	first := env.CreateRun("a", "t").Start(streamertest.Say("m1", "first")...).Finish()
	ask(t, env, "GET /runs/a/events", "").frames()
	first.Delete()
	second := env.CreateRun("a", "t")
	var stream *response
	expect.Eventually(t, "the streamer to hear of the second", func() bool {
		stream = ask(t, env, "GET /runs/a/events", "")
		return stream.Header.Get(httpapi.HeaderUID) == second.UID
	})
	second.Start(streamertest.Say("m2", "second")...).Finish().Delete()

	expect.Same(t, "while it exists", stream.frames(), logged(t, env, second))
	expect.Same(t, "when both are gone", ask(t, env, "GET /runs/a/events", "").frames(), logged(t, env, second))
	expect.Same(t, "by UID", ask(t, env, "GET /runs/a/events?uid="+first.UID, "").frames(), logged(t, env, first))
}

func TestAStalledReaderHoldsUpNobodyAndMissesNothing(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	run := env.CreateRun("a", "t").Start()
	stalled, brisk := ask(t, env, "GET /runs/a/events", ""), ask(t, env, "GET /runs/a/events", "")
	// This is more than the sockets' buffers and the feed's window hold.
	run.Write(streamertest.Say("m", slices.Repeat([]string{strings.Repeat("x", 16<<10)}, 1500)...)...).Finish()
	want := logged(t, env, run)
	for name, reader := range []*response{brisk, stalled} {
		if got := reader.frames(); !slices.Equal(got, want) {
			t.Errorf("reader %d got %d frames that are not the log's %d", name, len(got), len(want))
		}
	}
}

func TestAStreamOutlastsARestartOfNATS(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster, func(o *streamer.Options) { o.Heartbeat = 20 * time.Millisecond })
	run := env.CreateRun("a", "t").Start()
	stream := ask(t, env, "GET /runs/a/events", "")
	first, _ := stream.next()
	env.NATS.StopServer()
	expect.Eventually(t, "the streamer to say that it is not ready", func() bool {
		return ask(t, env, "GET "+env.URL+"/readyz", "").Status == http.StatusServiceUnavailable
	})
	expect.Eventually(t, "a heartbeat", func() bool { return expect.Must(stream.body.ReadString('\n')) == ": ping\n" })
	env.NATS.StartServer()
	expect.Eventually(t, "NATS", func() bool {
		_, err := env.NATS.Tail(t.Context(), run.Run)
		return err == nil
	})
	run.Write(streamertest.Say("m", "back")...).Finish()
	expect.Same(t, "frames", append([]frame{first}, stream.frames()...), logged(t, env, run))
}

func TestAStreamThatCannotGoOnIsCutNotEnded(t *testing.T) {
	t.Parallel()
	for name, disturb := range map[string]func(*streamertest.Env, *streamertest.Run){
		"the streamer stops":                 func(env *streamertest.Env, _ *streamertest.Run) { env.Stop() },
		"the run is deleted before it began": func(_ *streamertest.Env, run *streamertest.Run) { run.Delete() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := streamertest.Start(t, cluster)
			run := env.CreateRun("a", "t")
			stream := ask(t, env, "GET /runs/a/events", "").want(http.StatusOK)
			disturb(env, run)
			if _, err := io.ReadAll(stream.body); err == nil {
				t.Error("the response ended cleanly, which a chat client takes for success")
			}
		})
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	env.CreateRun("open", "t").Start()
	ask(t, env, "POST /runs/open/cancel", "").want(http.StatusAccepted)
	expect.Same(t, "spec.cancel", env.GetRun("open").Object.Spec.Cancel, true)

	old := env.CreateRun("reused", "u").Start()
	ask(t, env, "GET /runs/reused/events", "").want(http.StatusOK)
	old.Delete()
	env.CreateRun("reused", "u")
	ask(t, env, "POST /runs/reused/cancel?uid="+old.UID, "").want(http.StatusAccepted)
	expect.Same(t, "spec.cancel of a later run with the name", env.GetRun("reused").Object.Spec.Cancel, false)

	env.CreateRun("done", "v").Start().Finish().Delete()
	expect.Eventually(t, "a cancel of a run that is gone", func() bool {
		return ask(t, env, "POST /runs/done/cancel", "").Status == http.StatusAccepted
	})
}
