package runlog_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/runlog/runlogtest"
	"runwire.dev/runwire/test/expect"
)

func started() event.Event  { return &event.RunStarted{ThreadID: "t", RunID: "r"} }
func finished() event.Event { return &event.RunFinished{ThreadID: "t", RunID: "r"} }
func step(name string) event.Event {
	return &event.StepStarted{StepName: name}
}

// collect fails the test unless the entries are numbered from after+1 with no gap.
func collect(t *testing.T, after uint64, entries iter.Seq2[runlog.Entry, error]) []event.Event {
	t.Helper()
	var events []event.Event
	for entry, err := range entries {
		if err != nil {
			t.Fatal(err)
		}
		if after++; entry.Number != after {
			t.Fatalf("got event %d, want %d", entry.Number, after)
		}
		e, err := entry.Event()
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	return events
}

func TestReadStartsAtEveryPositionAmongOtherRuns(t *testing.T) {
	nats := runlogtest.Start(t)
	run, other := runlogtest.NewRun("a"), runlogtest.NewRun("b")
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{""}
	nats.Write(run, started())
	for i := range 30 {
		name := fmt.Sprint(i)
		if i%10 == 3 {
			name = strings.Repeat("é", 1200_000) // three parts, cut inside a character
		}
		names = append(names, name)
		nats.Write(run, step(name))
		for range random.IntN(4) {
			nats.Write(other, step("noise"))
		}
	}
	total := nats.Write(run, finished()).Number
	for after := range total + 2 {
		for _, read := range []iter.Seq2[runlog.Entry, error]{nats.Read(t.Context(), run, after), nats.Follow(t.Context(), run, after)} {
			events := collect(t, after, read)
			if want := total - min(after, total); uint64(len(events)) != want {
				t.Fatalf("after %d: got %d events, want %d", after, len(events), want)
			}
			for i, e := range events {
				if s, ok := e.(*event.StepStarted); ok && s.StepName != names[int(after)+i] {
					t.Fatalf("after %d: event %d has the wrong content", after, i)
				}
			}
		}
	}
}

func TestAppendFromAnOldTailIsFenced(t *testing.T) {
	nats := runlogtest.Start(t)
	run := runlogtest.NewRun("a")
	old := nats.Write(run, started())
	nats.Write(run, step("winner"))
	many := make([]event.Event, 100)
	for i := range many {
		many[i] = step("loser")
	}
	for _, events := range [][]event.Event{many[:1], many} {
		if _, err := nats.Append(t.Context(), run, old, events...); !errors.Is(err, runlog.ErrFenced) {
			t.Errorf("%d events: got %v, want ErrFenced", len(events), err)
		}
	}
	if _, err := nats.Append(t.Context(), run, nats.Write(run, finished()), step("late")); !errors.Is(err, runlog.ErrFenced) {
		t.Errorf("after the ending: got %v, want ErrFenced", err)
	}
	if events := collect(t, 0, nats.Read(t.Context(), run, 0)); len(events) != 3 {
		t.Errorf("got %d events, want 3", len(events))
	}
}

func TestAFollowerThatStallsMissesNothing(t *testing.T) {
	nats := runlogtest.Start(t)
	run := runlogtest.NewRun("a")
	nats.Write(run, started())
	var count uint64
	for entry, err := range nats.Follow(t.Context(), run, 0) {
		if count++; err != nil || entry.Number != count {
			t.Fatalf("got event %d and error %v, want event %d", entry.Number, err, count)
		}
		if count == 1 {
			for range 40 {
				nats.Write(run, step(strings.Repeat("x", 300_000)))
			}
			nats.Write(run, finished())
		}
	}
	if count != 42 {
		t.Errorf("got %d events, want 42", count)
	}
}

func TestBlobsComeBackWholeUntilTheThreadIsPurged(t *testing.T) {
	nats := runlogtest.Start(t)
	thread := runlog.ThreadOf(runlogtest.Namespace, "app", "any id. *>")
	for _, size := range []int{0, 1, 512 << 10, 512<<10 + 1, 3 << 20} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		blobs := nats.Blobs(thread, nil)
		id, err := blobs.Put(t.Context(), bytes.NewReader(content))
		if err := errors.Join(err, blobs.Flush()); err != nil {
			t.Fatal(err)
		}
		r, err := blobs.Open(t.Context(), id)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, content) {
			t.Fatalf("%d bytes came back as %d, error %v", size, len(got), err)
		}
		if err := nats.PurgeThread(t.Context(), thread); err != nil {
			t.Fatal(err)
		}
		if _, err := blobs.Open(t.Context(), id); !errors.Is(err, runlog.ErrBlobLost) {
			t.Fatalf("after the purge: got %v, want ErrBlobLost", err)
		}
	}
}

func TestAnEarlierTurnNeverOverwritesAThreadsHead(t *testing.T) {
	nats := runlogtest.Start(t)
	const turns = 4
	for i := range 50 {
		thread := runlog.ThreadOf(runlogtest.Namespace, "app", fmt.Sprint(i))
		var all sync.WaitGroup
		for turn := range turns {
			all.Go(func() {
				if err := nats.Advance(t.Context(), thread, runlog.Head{Checkpoint: "c", Turn: turn + 1}); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if head, err := nats.Head(t.Context(), thread); err != nil || head.Turn != turns {
			t.Fatalf("the head is %+v, with error %v", head, err)
		}
	}
}

// A follower also looks at storage now and then, which would hide that nothing comes live.
func TestAFollowerGetsEventsLive(t *testing.T) {
	nats, run := runlogtest.Start(t), runlogtest.NewRun("a")
	nats.Write(run, started())
	for entry, err := range nats.Follow(t.Context(), run, 0) {
		if expect.NoError(t, err); entry.Number == 1 {
			nats.Write(run, finished())
			expect.NoError(t, nats.Purge(t.Context(), run))
		}
	}
}
