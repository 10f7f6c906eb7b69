package runlog_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/go-cmp/cmp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/runlog/runlogtest"
)

// syncNow returns a function that brings the server back with only what it holds now.
func syncNow(t *testing.T, n *runlogtest.NATS) (cutPower func()) {
	t.Helper()
	synced := filepath.Join(t.TempDir(), "synced")
	n.StopServer()
	if err := os.CopyFS(synced, os.DirFS(n.Dir)); err != nil {
		t.Fatal(err)
	}
	n.StartServer()
	return func() {
		n.StopServer()
		n.Dir = synced
		n.StartServer()
	}
}

// onceConnected waits out the time that a connection takes to come back.
func onceConnected[T any](t *testing.T, try func() (T, error)) T {
	t.Helper()
	value, err := backoff.Retry(t.Context(), try, backoff.WithBackOff(backoff.NewConstantBackOff(runlog.SyncInterval)), backoff.WithMaxTries(200))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestTheControllerPutsBackTheVeryEventsThatWereLost(t *testing.T) {
	t.Parallel()
	n, run := runlogtest.Start(t), runlogtest.NewRun("a")
	cutPower := syncNow(t, n)
	var author runlog.Author
	open := func() (runlog.Tail, error) { return author.Open(t.Context(), n.Log, run) }
	if _, err := author.Append(t.Context(), n.Log, run, onceConnected(t, open), started(), step("queued"), finished()); err != nil {
		t.Fatal(err)
	}
	seen := collect(t, 0, n.Follow(t.Context(), run, 0))

	cutPower()
	if tail := onceConnected(t, open); !tail.Ended {
		t.Fatalf("the log stands at %+v", tail)
	}
	if diff := cmp.Diff(seen, collect(t, 0, n.Follow(t.Context(), run, 0))); diff != "" {
		t.Error(diff)
	}
	if marked, err := n.OpenRuns(t.Context()); len(marked) != 1 {
		t.Errorf("the open runs are %v, %v", marked, err)
	}
}

func TestARestartedSidecarPutsBackALostCheckpoint(t *testing.T) {
	t.Parallel()
	h := handOver(t)
	cutPower := syncNow(t, h.NATS)
	ctx, kill := context.WithCancel(t.Context())
	w := h.claim(ctx)
	blobs, content := w.Blobs(nil), strings.Repeat("two chunks ", 60_000)
	id, err := blobs.Put(ctx, strings.NewReader(content))
	if err != nil || blobs.Flush() != nil {
		t.Fatal(err, blobs.Flush())
	}
	kill()
	<-w.Done()

	cutPower()
	log, config := h.as("pod")
	if w, err = log.Reclaim(t.Context(), config, h.handover.Tail.Number, func(event.Event) {}); err != nil {
		t.Fatal(err)
	}
	h.end(w, "")
	stored, err := h.Blobs(config.Thread, nil).Open(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(stored); string(got) != content {
		t.Errorf("read %d of %d bytes: %v", len(got), len(content), err)
	}
}
