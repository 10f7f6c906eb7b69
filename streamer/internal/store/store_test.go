package store

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/transcript"
	"runwire.dev/runwire/test/expect"
)

// engines start a database server if need be, and return a way to make empty databases.
// The build tag e2e adds PostgreSQL.
var engines = map[string]func(*testing.T) func(*testing.T) string{
	"SQLite": func(*testing.T) func(*testing.T) string {
		return func(t *testing.T) string { return filepath.Join(t.TempDir(), "new folder?", "a#%.db") }
	},
}

func TestStore(t *testing.T) {
	for engine, start := range engines {
		t.Run(engine, func(t *testing.T) {
			newDatabase := start(t)
			for name, test := range map[string]func(*testing.T, string){
				"keeps any bytes": keepsAnyBytes, "saves once": savesOnce, "finds runs": findsRuns,
				"lists threads": listsThreads, "deletes a thread": deletesAThread, "evicts an owner": evictsAnOwner,
			} {
				t.Run(name, func(t *testing.T) { test(t, newDatabase(t)) })
			}
		})
	}
}

func TestOpenRefusesOtherDatabasesWithoutShowingThem(t *testing.T) {
	for _, database := range []string{"", "mysql://user:hunter2@127.0.0.1/db", "host=127.0.0.1 password=hunter2", "postgres://user:hunter2@127.0.0.1:port/db"} {
		if _, err := Open(t.Context(), database); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v", database, err)
		}
	}
}

func open(t *testing.T, database string) *Store {
	s := expect.Must(Open(t.Context(), database+"\n"))
	t.Cleanup(func() { s.Close() })
	return s
}

func thread(id string) runlog.Thread { return runlog.ThreadOf("ns", "app", id) }

// save stores a turn that started at second n, and ended then too.
func save(t *testing.T, s *Store, n int64, name, threadID string, changes ...func(*transcript.Turn)) *transcript.Turn {
	turn := &transcript.Turn{Messages: []httpapi.Message{{ID: "u", Role: event.RoleUser, Content: fmt.Sprint("Prompt ", n, "\nand more")}}}
	turn.Run = httpapi.Run{Name: name, UID: fmt.Sprint("uid", n), RunID: name, ThreadID: threadID, Sandbox: "app", StartedAt: time.Unix(n, 0).UTC()}
	for _, change := range changes {
		change(turn)
	}
	expect.NoError(t, s.Save(t.Context(), "ns", turn, time.Unix(n, 0)))
	return turn
}

func uids(records ...*Record) (all string) {
	for _, r := range records {
		if r != nil {
			all += r.UID
		}
	}
	return all
}

func allThreads(t *testing.T, s *Store, labels map[string]string) []httpapi.Thread {
	return expect.Must(s.Threads(t.Context(), ThreadQuery{Namespace: "ns", Sandbox: "app", Labels: labels, Before: Position{Updated: math.MaxInt64}, Limit: 10}))
}

func keepsAnyBytes(t *testing.T, database string) {
	const odd = "a\x00b'; --\xff"
	s := open(t, database)
	turn := save(t, s, 1, "a", "t\x00", func(turn *transcript.Turn) {
		turn.RunID, turn.Messages[0].Content = odd, odd
		turn.Messages = append(turn.Messages, httpapi.Message{ID: "r", Role: event.RoleTool, Content: strings.Repeat(odd, 200_000)})
		turn.HasPatch, turn.Patch, turn.Files = true, strings.Repeat("\x00\xff", pieceBytes), []httpapi.Change{{Path: "a\x00"}}
	})
	expect.NoError(t, s.Close())
	s = open(t, database)

	messages := expect.Must(s.Messages(t.Context(), thread("t\x00"), 0, math.MaxInt64))["uid1"]
	// JSON has no broken UTF-8, so it is replaced on the way to any client too.
	expect.Same(t, "the result", messages[1].Content == strings.Repeat(strings.ToValidUTF8(odd, "\ufffd"), 200_000), true)
	var patch strings.Builder
	expect.NoError(t, s.CopyPatch(t.Context(), &patch, "uid1"))
	expect.Same(t, "the patch", patch.String() == turn.Patch, true)
	expect.Same(t, "changes", expect.Must(s.Changes(t.Context(), thread("t\x00"))), turn.Files)
	expect.Same(t, "by runId", uids(expect.Must(s.WithRunID(t.Context(), "ns", "app", "t\x00", odd))), "uid1")
	listed := allThreads(t, s, nil)[0]
	expect.Same(t, "id and title", listed.ID+listed.Title, "t\x00"+odd)
}

func savesOnce(t *testing.T, database string) {
	first := open(t, database)
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			s := open(t, database)
			for n := range int64(5) {
				save(t, s, n+1, "a", "t", func(turn *transcript.Turn) { turn.Labels = map[string]string{"a": "1", "b": "2"} })
			}
		})
	}
	replicas.Wait()
	expect.Same(t, "runs", uids(expect.Must(first.Runs(t.Context(), thread("t"), math.MaxInt64, 10))...), "uid5uid4uid3uid2uid1")
	expect.Same(t, "messages", len(expect.Must(first.Messages(t.Context(), thread("t"), 0, math.MaxInt64))["uid3"]), 1)
}

func findsRuns(t *testing.T, database string) {
	s, ctx := open(t, database), t.Context()
	save(t, s, 3, "a", "u")
	save(t, s, 1, "a", "t")
	save(t, s, 2, "b", "t")
	expect.Same(t, "by name", uids(expect.Must(s.Named(ctx, "ns", "a"))), "uid3")
	expect.Same(t, "in another namespace", uids(expect.Must(s.Named(ctx, "other", "a")), expect.Must(s.Get(ctx, runlog.Run{Namespace: "other", Name: "a", UID: "uid1"}))), "")
	expect.Same(t, "by runId", uids(expect.Must(s.WithRunID(ctx, "ns", "app", "", "a")), expect.Must(s.WithRunID(ctx, "ns", "app", "t", "a"))), "uid3uid1")
	expect.Same(t, "before a cursor", uids(expect.Must(s.Runs(ctx, thread("t"), 2e9, 10))...), "uid1")
	expect.NoError(t, s.MarkPurged(ctx, "uid1"))
	expect.Same(t, "expired", uids(expect.Must(s.Expired(ctx, time.Unix(3, 0), 10))...), "uid2")
}

func listsThreads(t *testing.T, database string) {
	s := open(t, database)
	label := func(name, value string) func(*transcript.Turn) {
		return func(turn *transcript.Turn) { turn.Labels[name] = value }
	}
	labelled := func(turn *transcript.Turn) { turn.Labels = map[string]string{} }
	save(t, s, 3, "c", "t", labelled, label("state", "done"))
	save(t, s, 1, "a", "t", labelled, label("state", "new"), label("user", "ann"))
	save(t, s, 2, "b", "u", labelled, label("user", "ann"))
	want := []httpapi.Thread{
		{ID: "t", Title: "Prompt 1", Labels: map[string]string{"state": "done", "user": "ann"}, CreatedAt: time.Unix(1, 0), UpdatedAt: time.Unix(3, 0)},
		{ID: "u", Title: "Prompt 2", Labels: map[string]string{"user": "ann"}, CreatedAt: time.Unix(2, 0), UpdatedAt: time.Unix(2, 0)},
	}
	expect.Same(t, "one label", allThreads(t, s, map[string]string{"user": "ann"}), want)
	expect.Same(t, "two labels", allThreads(t, s, map[string]string{"user": "ann", "state": "done"}), want[:1])
	expect.Same(t, "a label that was replaced", allThreads(t, s, map[string]string{"state": "new"}), nil)
	expect.Same(t, "the next page", expect.Must(s.Threads(t.Context(), ThreadQuery{Namespace: "ns", Sandbox: "app", Before: Position{3e9, thread("t").Key}, Limit: 1})), want[1:])
}

func deletesAThread(t *testing.T, database string) {
	s, ctx := open(t, database), t.Context()
	private := func(turn *transcript.Turn) {
		turn.HasPatch, turn.Patch, turn.Labels = true, "patch", map[string]string{"a": "b"}
	}
	save(t, s, 1, "a", "t", private)
	expect.NoError(t, s.DeleteThread(ctx, thread("t")))
	save(t, s, 1, "a", "t", private) // a late redelivery

	var rows int
	expect.NoError(t, s.db.QueryRow(`SELECT (SELECT COUNT(*) FROM pieces) + (SELECT COUNT(*) FROM labels) + (SELECT COUNT(*) FROM threads)`).Scan(&rows))
	expect.Same(t, "rows", rows, 0)
	left := expect.Must(s.Named(ctx, "ns", "a"))
	expect.Same(t, "what is left", fmt.Sprint(left.State, left.ThreadID, left.Labels), "deletedmap[]")
	expect.NoError(t, s.ForgetDeleted(ctx, time.Now().Add(time.Second)))
	expect.Same(t, "what is left at last", uids(expect.Must(s.Named(ctx, "ns", "a"))), "")
}

func evictsAnOwner(t *testing.T, database string) {
	s, ctx := open(t, database), t.Context()
	turn := save(t, s, 1, "a", "t")
	turn.UID = "other"
	expect.NoError(t, s.Save(ctx, "other", turn, time.Unix(1, 0)))
	for _, step := range []struct {
		what  string
		owner runlog.Owner
		left  string
	}{
		{"the first owner", runlog.Owner{Cluster: "c", UID: "1", Line: "1"}, "uid1other"},
		{"the same with another annotation", runlog.Owner{Cluster: "c", UID: "1", Line: "0"}, "uid1other"},
		{"its heir", runlog.Owner{Cluster: "c", UID: "2", Line: "1"}, "uid1other"},
		{"a later one of that line", runlog.Owner{Cluster: "c", UID: "3", Line: "1"}, "uid1other"},
		{"a restore into another cluster", runlog.Owner{Cluster: "d", UID: "4", Line: "4"}, "uid1other"},
		{"a stranger that evicts", runlog.Owner{Cluster: "d", UID: "5", Line: "5", Evicts: true}, "other"},
		{"a stranger, with nothing left", runlog.Owner{Cluster: "d", UID: "6", Line: "6"}, "other"},
	} {
		if stranger := step.owner; stranger.Evicts {
			stranger.Evicts = false
			expect.Same(t, "a stranger is held", errors.Is(s.MoveIn(ctx, "ns", stranger), runlog.ErrOccupied), true)
		}
		expect.Same(t, "on record before: "+step.what, expect.Must(s.IsOwner(ctx, "ns", step.owner)), false)
		expect.NoError(t, s.MoveIn(ctx, "ns", step.owner))
		expect.Same(t, "on record after: "+step.what, expect.Must(s.IsOwner(ctx, "ns", step.owner)), true)
		expect.Same(t, "runs after "+step.what, uids(expect.Must(s.Named(ctx, "ns", "a")), expect.Must(s.Named(ctx, "other", "a"))), step.left)
	}
	expect.Same(t, "threads", allThreads(t, s, nil), nil)
}
