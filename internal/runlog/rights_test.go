package runlog_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/runlog/runlogtest"
	"runwire.dev/runwire/test/expect"
)

// tenant is a run with its thread and its pod.
type tenant struct {
	run      runlog.Run
	thread   runlog.Thread
	pod      runlog.Pod
	subjects map[string]string
}

func newTenant(namespace, name string) tenant {
	t := tenant{
		run:    runlog.Run{Namespace: namespace, Name: name, UID: "uid-" + name},
		thread: runlog.ThreadOf(namespace, "app", name), pod: runlog.Pod{Namespace: namespace, Name: name},
	}
	t.subjects = runlog.PrivateSubjects(t.run, t.thread, t.pod)
	return t
}

// user is a plain NATS connection, which can ask for what a Log never would.
type user struct {
	*nats.Conn
	t *testing.T
}

func connectAs(t *testing.T, n *runlogtest.NATS, rights runlog.Rights, options ...nats.Option) user {
	t.Helper()
	conn, err := nats.Connect(n.URL, append(options,
		nats.UserCredentialBytes([]byte(n.Credentials(rights))), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return user{conn, t}
}

// refuses reports whether the server answered act with a permission error.
func (u user) refuses(act func() error) bool {
	u.t.Helper()
	before := u.LastError()
	if err := errors.Join(act(), u.Flush()); err != nil {
		u.t.Fatal(err)
	}
	return errors.Is(u.LastError(), nats.ErrPermissionViolation) && !errors.Is(u.LastError(), before)
}

func (u user) mayPublish(subject, reply string) bool {
	return !u.refuses(func() error { return u.PublishMsg(&nats.Msg{Subject: subject, Reply: reply}) })
}

func (u user) maySubscribe(subject string) bool {
	return !u.refuses(func() error { _, err := u.SubscribeSync(subject); return err })
}

func TestEachCredentialReachesOnlyItsOwnSubjects(t *testing.T) {
	t.Parallel()
	n := runlogtest.Start(t)
	own := newTenant("default", "own")
	subjects := []string{">", "_INBOX.>", "_INBOX.controller.x", "runwire.run.>", "$JS.API.STREAM.LIST", "$JS.API.STREAM.PURGE.RUNWIRE_LOG_default"}
	neighbour := newTenant("default", "neighbour")
	for _, each := range []tenant{own, neighbour, newTenant("other", "own")} {
		subjects = append(subjects, each.run.Subject(), runlog.LastOfLog(each.run), runlog.LastChunk(each.thread))
		for _, subject := range each.subjects {
			subjects = append(subjects, subject)
		}
	}
	for name, c := range map[string]struct {
		rights             runlog.Rights
		publish, subscribe []string
	}{
		"a pod": {runlog.PodRights(own.pod), []string{own.subjects["report"]}, []string{own.subjects["command"]}},
		"a run": {
			runlog.RunRights(own.run, own.thread, own.thread),
			[]string{own.subjects["log"], own.subjects["chunk"], runlog.LastOfLog(own.run), runlog.LastChunk(own.thread)},
			[]string{own.subjects["live"]},
		},
		"an app":            {runlog.AppRights("default", ""), nil, []string{own.run.Subject(), neighbour.run.Subject()}},
		"an app of one run": {runlog.AppRights("default", "own"), nil, []string{own.run.Subject()}},
	} {
		u := connectAs(t, n, c.rights)
		for _, subject := range subjects {
			if got := !strings.HasSuffix(subject, ">") && u.mayPublish(subject, ""); got != slices.Contains(c.publish, subject) {
				t.Errorf("may %s publish to %s? %v", name, subject, got)
			}
			if got := u.maySubscribe(subject); got != slices.Contains(c.subscribe, subject) {
				t.Errorf("may %s subscribe to %s? %v", name, subject, got)
			}
		}
	}
}

// JetStream sends acknowledgements and stored messages to whichever reply subject it is given.
func TestAReplySubjectLeadsIntoNoOtherRun(t *testing.T) {
	t.Parallel()
	n := runlogtest.Start(t)
	own, other := newTenant("default", "own"), newTenant("default", "other")
	service := connectAs(t, n, runlog.ServiceRights("test"))
	u := connectAs(t, n, runlog.RunRights(own.run, own.thread, own.thread), nats.CustomInboxPrefix("_INBOX."+own.run.UID))
	for name, subject := range other.subjects {
		arrived, err := service.SubscribeSync(subject)
		if err = errors.Join(err, service.Flush()); err != nil {
			t.Fatal(err)
		}
		for _, request := range []string{own.subjects["log"], runlog.LastOfLog(own.run)} {
			if u.mayPublish(request, subject) {
				t.Errorf("%s is taken as the reply subject of %s", subject, request)
			}
			// JetStream answers in order, so an answer to the first request would be out by now.
			if _, err := u.Request(request, nil, time.Minute); err != nil {
				t.Fatal(err)
			}
		}
		err = service.Flush()
		if count, _, _ := arrived.Pending(); count > 0 || err != nil {
			t.Errorf("%d messages reached another run's %s (%v)", count, name, err)
		}
	}
	if tail, err := n.Tail(t.Context(), other.run); err != nil || tail.Position != 0 {
		t.Errorf("the other run's log stands at %+v (%v)", tail, err)
	}
}

func TestAReplySubjectLeadsToNoApp(t *testing.T) {
	t.Parallel()
	n := runlogtest.Start(t)
	own, other := newTenant("default", "own"), newTenant("default", "other")
	app := connectAs(t, n, runlog.AppRights("default", ""))
	events := expect.Must(app.SubscribeSync("runwire.run.default.>"))
	expect.NoError(t, app.Flush())

	u := connectAs(t, n, runlog.RunRights(own.run, own.thread, own.thread), nats.CustomInboxPrefix("_INBOX."+own.run.UID))
	expect.Must(u.Request(own.subjects["chunk"], []byte("made up"), expect.Patience))
	expect.NoError(t, u.PublishRequest(runlog.LastChunk(own.thread), other.run.Subject(), nil))
	expect.Must(u.Request(runlog.LastChunk(own.thread), nil, expect.Patience))

	n.Write(other.run, started())
	first := expect.Must(events.NextMsg(expect.Patience))
	expect.Same(t, "the first message", []string{first.Subject, string(event.TypeOf(first.Data))}, []string{other.run.Subject(), "RUN_STARTED"})

	stored := expect.Must(u.Request(runlog.LastChunk(own.thread), nil, expect.Patience))
	if seen := fmt.Sprint(first.Header, stored.Header); strings.Contains(seen, string(n.Echo)) {
		t.Errorf("a tenant can see the echo in %s", seen)
	}
}
