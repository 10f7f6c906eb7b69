package client_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"k8s.io/client-go/rest"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/controlplane/controlplanetest"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

var cluster *rest.Config

func TestMain(m *testing.M) { controlplanetest.Main(m, &cluster) }

// follow reads entries, calls each step once that event has come, and compares the whole with the log.
func follow(t *testing.T, env *streamertest.Env, run *streamertest.Run, entries iter.Seq2[client.Entry, error], steps map[uint64]func()) {
	t.Helper()
	var got, want []string
	for entry, err := range entries {
		got = append(got, fmt.Sprint(expect.Must(entry, err).Number, entry.Event.Type(), len(entry.JSON)))
		if step := steps[entry.Number]; step != nil {
			step()
		}
	}
	for entry, err := range env.NATS.Read(t.Context(), run.Run, 0) {
		want = append(want, fmt.Sprint(expect.Must(entry, err).Number, event.TypeOf(entry.Data), len(entry.Data)))
	}
	expect.Same(t, "entries", got, want)
}

func TestStartAndResume(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	request := client.Request{
		Sandbox: "app", Prompt: "Look.", ThreadID: "..", RunID: "r", Attachments: []client.Attachment{{MIMEType: "image/png", Data: []byte("png")}},
		RunOptions: httpapi.RunOptions{Model: "opus"},
	}
	started := expect.Must(env.Start(t.Context(), request))
	expect.Same(t, "the run of a repeated request", expect.Must(env.Start(t.Context(), request)).UID, started.UID)
	run := env.GetRun(started.Name).Start()
	expect.Same(t, "spec", fmt.Sprint(run.Object.Spec.Prompt, run.Object.Spec.Model, len(run.Object.Spec.Attachments)), "Look.opus1")

	follow(t, env, run, started.Entries(t.Context(), 0), map[uint64]func(){1: func() {
		env.Stop()
		run.Write(streamertest.Say("m", "Seen.")...).Finish()
		env.Serve()
	}})
	expect.Same(t, "messages", len(expect.Must(env.Messages(t.Context(), "app", "..", client.Paging{})).Messages), 2)
	for entry, err := range started.Entries(t.Context(), 5) {
		t.Errorf("after the ending came %v, %v", entry, err)
	}
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	_, err := env.Start(t.Context(), client.Request{Sandbox: "app"})
	if refusal, ok := errors.AsType[*event.RunError](err); !ok || !strings.Contains(refusal.Message, "no text") {
		t.Errorf("an empty prompt gave %v", err)
	}
	var errs []error
	for _, err := range env.Run("none").Events(t.Context()) {
		errs = append(errs, err)
	}
	if problem, ok := errors.AsType[*httpapi.Problem](errors.Join(errs...)); len(errs) != 1 || !ok || problem.Status != http.StatusNotFound {
		t.Errorf("an unknown run gave %v", errs)
	}
	if _, err := (&client.Client{URL: "localhost:8080"}).Start(t.Context(), client.Request{}); !strings.Contains(fmt.Sprint(err), "not the URL") {
		t.Errorf("a URL with no scheme gave %v", err)
	}
	refuse := roundTripper(func(*http.Request) (*http.Response, error) {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	})
	err = (&client.Client{URL: "http://localhost:8080", HTTP: &http.Client{Transport: refuse}}).Ready(t.Context())
	expect.Same(t, "a streamer that has stopped", fmt.Sprint(err), "runwire is not running at localhost:8080, or cannot be reached from here (connection refused)")
}

func TestNATSCatchesUpOverHTTP(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	connect := func(run string) *nats.Conn {
		token := expect.Must(env.NewToken(t.Context(), httpapi.TokenRequest{Kind: httpapi.TokenNATS, Run: run}))
		// With so short a queue, a burst is dropped.
		conn := expect.Must(nats.Connect(token.NATSURL, nats.UserCredentialBytes([]byte(token.Credentials)), nats.SyncQueueLen(4), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
		t.Cleanup(conn.Close)
		return conn
	}
	run := env.CreateRun("a", "t").Start()
	var last error
	for _, last = range env.Run("a").EntriesOverNATS(t.Context(), connect("other"), 0) {
	}
	if !errors.Is(last, nats.ErrPermissionViolation) {
		t.Errorf("credentials for another run gave %v", last)
	}

	conn := connect("a")
	custom := func(bytes int) event.Event {
		return event.NewCustom(event.RawValue{Name: "app:note", JSON: fmt.Appendf(nil, "%q", strings.Repeat("x", bytes))})
	}
	follow(t, env, run, env.Run("a").EntriesOverNATS(t.Context(), conn, 0), map[uint64]func(){
		1:   func() { run.Write(custom(1)) },
		2:   func() { run.Write(streamertest.Say("m", strings.Fields(strings.Repeat("word ", 98))...)...) },
		102: func() { run.Finish() },
	})

	// Once it has caught up, an event in parts and the ending come with no streamer to ask.
	run = env.CreateRun("b", "t").Start()
	env.RetryFor = time.Millisecond
	requests := 0
	env.HTTP = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if requests++; requests > 3 { // the credentials, and a look before and after it subscribes
			return nil, errors.New("there is no streamer")
		}
		return http.DefaultTransport.RoundTrip(r)
	})}
	follow(t, env, run, env.Run("b").EntriesOverNATS(t.Context(), connect("b"), 0), map[uint64]func(){
		1: func() { run.Write(custom(1)) },
		2: func() { run.Write(custom(1_500_000), run.Ending()) },
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestFileHooksAndUnknownEvents(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	touched := func(op event.FileOp, path string) event.Event {
		return event.NewCustom(event.SandboxFile{Type: op, Path: "/workspace/" + path})
	}
	run := env.CreateRun("a", "t").Start(touched(event.FileChange, "a b/é#.go"), touched(event.FileCreate, "new"), touched(event.FileCreate, "ignored"),
		event.NewCustom(event.RawValue{Name: "app:progress", JSON: []byte(`{"done":1}`)}), streamertest.Changed("whole"))
	run.Write(run.EndingWith("turn", map[string][2][]byte{"a b/é#.go": {[]byte("old\n"), []byte("new\n")}, "new": {nil, []byte("\x00")}}))

	var got []string
	hooks := client.FileHooks{
		OnFile: func(f client.File) error {
			diff, err := f.Diff(t.Context())
			got = append(got, fmt.Sprint(diff, errors.Is(err, fs.ErrNotExist)))
			return nil
		},
		OnChange: func(f client.File) error {
			got = append(got, string(expect.Must(f.Before(t.Context())))+string(expect.Must(f.After(t.Context()))))
			return nil
		},
	}
	for e, err := range env.Run("a").EventsWithHooks(t.Context(), hooks) {
		if custom, ok := expect.Must(e, err).(*event.Custom); ok {
			if raw, ok := custom.Value.(event.RawValue); ok {
				got = append(got, raw.Name+string(raw.JSON))
			}
		}
	}
	expect.Same(t, "calls", got, []string{
		"--- a/a b/é#.go\n+++ b/a b/é#.go\n@@ -1 +1 @@\n-old\n+new\nfalse", "old\nnew\n",
		"Binary files /dev/null and b/new differ\nfalse", "true", `app:progress{"done":1}`,
	})
	expect.Same(t, "patch", string(expect.Must(io.ReadAll(expect.Must(env.Run("a").Patch(t.Context()))))), "whole")
	expect.Same(t, "the turn's patch", string(expect.Must(io.ReadAll(expect.Must(env.Run("a").TurnPatch(t.Context()))))), "turn")
}
