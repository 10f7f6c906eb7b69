package runlog_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/runlog/runlogtest"
)

// handedOver is a run that the controller has started and offers to pods.
type handedOver struct {
	*runlogtest.NATS
	t        *testing.T
	run      runlog.Run
	handover runlog.Handover
	dir      string
	stalled  chan error
}

func handOver(t *testing.T) *handedOver {
	t.Helper()
	h := &handedOver{NATS: runlogtest.Start(t), t: t, run: runlogtest.NewRun("a"), dir: t.TempDir(), stalled: make(chan error, 100)}
	var err error
	if h.handover, err = new(runlog.Author).Handover(t.Context(), h.Log, h.run, h.Write(h.run, started())); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h *handedOver) as(pod string) (*runlog.Log, runlog.WriterConfig) {
	thread := runlog.ThreadOf(h.run.Namespace, "app", "t")
	config := runlog.WriterConfig{Run: h.run, Thread: thread, Pod: pod, Spool: filepath.Join(h.dir, pod), Stalled: func(err error) { h.stalled <- err }}
	return h.Connect(runlog.RunRights(h.run, thread, thread), h.run.UID), config
}

func (h *handedOver) claim(ctx context.Context) *runlog.Writer {
	h.t.Helper()
	log, config := h.as("pod")
	w, err := log.Claim(ctx, config, h.handover, &event.TextMessageStart{MessageID: "m"})
	if err != nil {
		h.t.Fatal(err)
	}
	return w
}

// count appends the numbers from first up to last, and returns them as text.
func count(w *runlog.Writer, first, last int) string {
	var text strings.Builder
	for i := first; i < last; i++ {
		delta := fmt.Sprint(i, " ")
		text.WriteString(delta)
		w.Append(&event.TextMessageContent{MessageID: "m", Delta: delta})
		if i%7 == 0 {
			w.Append(step("keeps deltas apart"))
		}
	}
	return text.String()
}

func (h *handedOver) end(w *runlog.Writer, wantText string) {
	h.t.Helper()
	w.Append(finished())
	if <-w.Ended(); w.Err() != nil {
		h.t.Fatal(w.Err())
	}
	h.expect(wantText)
}

func (h *handedOver) expect(wantText string) {
	h.t.Helper()
	events := collect(h.t, 0, h.Follow(h.t.Context(), h.run, 0))
	var text strings.Builder
	for _, e := range events {
		if _, delta := event.DeltaOf(e); delta != nil {
			text.WriteString(*delta)
		}
	}
	if text.String() != wantText || events[0].Type() != event.TypeRunStarted || events[len(events)-1].Type() != event.TypeRunFinished {
		h.t.Fatalf("the log has %d events and %d bytes of text, want %d bytes between a start and an ending", len(events), text.Len(), len(wantText))
	}
}

func (h *handedOver) awaitText(suffix string) {
	for entry, err := range h.Follow(h.t.Context(), h.run, 0) {
		if err != nil {
			h.t.Fatal(err)
		}
		if strings.Contains(string(entry.Data), suffix+`"`) {
			return
		}
	}
}

func TestOnlyOnePodWinsALog(t *testing.T) {
	t.Parallel()
	h := handOver(t)
	var wins atomic.Int32
	var pods sync.WaitGroup
	for i := range 8 {
		log, config := h.as(fmt.Sprint("pod-", i))
		pods.Go(func() {
			if _, err := log.Claim(t.Context(), config, h.handover, step("mine")); err == nil {
				wins.Add(1)
			} else if !errors.Is(err, runlog.ErrFenced) {
				t.Error(err)
			}
		})
	}
	if pods.Wait(); wins.Load() != 1 {
		t.Errorf("%d pods won", wins.Load())
	}
}

func TestTheControllersEndingFencesThePod(t *testing.T) {
	t.Parallel()
	h := handOver(t)
	w := h.claim(t.Context())
	h.Write(h.run, finished())
	w.Append(step("late"))
	if <-w.Ended(); !errors.Is(w.Err(), runlog.ErrFenced) {
		t.Errorf("got %v, want ErrFenced", w.Err())
	}
	h.expect("")
}

func TestAFloodArrivesWholeAndInOrder(t *testing.T) {
	t.Parallel()
	h := handOver(t)
	w := h.claim(t.Context())
	h.end(w, count(w, 0, 50_000))
}

func TestWritesOutlastAnOutage(t *testing.T) {
	t.Parallel()
	h := handOver(t)
	w := h.claim(t.Context())
	text := count(w, 0, 1000)
	h.StopServer()
	text += count(w, 1000, 2000)
	if err := <-h.stalled; err == nil {
		t.Error("the writer did not say why it stalls")
	}
	h.StartServer()
	h.end(w, text)
}

func TestTheSpoolRefillsWhatAPowerCutTook(t *testing.T) {
	t.Parallel()
	h := handOver(t)
	w := h.claim(t.Context())
	text := count(w, 0, 100)
	h.awaitText("99 ")
	h.StopServer()
	synced := filepath.Join(t.TempDir(), "synced")
	if err := os.CopyFS(synced, os.DirFS(h.Dir)); err != nil {
		t.Fatal(err)
	}
	h.StartServer()
	text += count(w, 100, 200)
	w.Append(finished())
	<-w.Ended()

	// The ending too was acknowledged, and is lost all the same.
	h.StopServer()
	h.Dir = synced
	h.StartServer()
	h.expect(text)
	<-w.Done()
	if _, err := os.Stat(filepath.Join(h.dir, "pod")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the spool is still there: %v", err)
	}
}

func TestARestartedSidecarSendsWhatItsSpoolHolds(t *testing.T) {
	t.Parallel()
	h := handOver(t)
	ctx, kill := context.WithCancel(t.Context())
	w := h.claim(ctx)
	h.StopServer()
	w.Append(&event.TextMessageContent{MessageID: "m", Delta: "only on disk "})
	if err := <-h.stalled; err == nil {
		t.Error("the writer did not say why it stalls")
	}
	kill()
	<-w.Done()
	h.StartServer()

	log, config := h.as("pod")
	seen := 0
	w, err := log.Reclaim(t.Context(), config, h.handover.Tail.Number, func(event.Event) { seen++ })
	if err != nil || seen != 3 {
		t.Fatalf("saw %d events and error %v, want 3", seen, err)
	}
	h.end(w, "only on disk "+count(w, 0, 3))
}

func TestAFullStreamRefusesAndLosesNothing(t *testing.T) {
	t.Parallel()
	h := handOver(t)
	resize := func(bytes int64) {
		if err := h.EnsureNamespace(t.Context(), h.run.Namespace, runlog.Storage{LogBytes: bytes}); err != nil {
			t.Fatal(err)
		}
	}
	resize(64 << 10)
	w := h.claim(t.Context())
	text := count(w, 0, 5000)
	if err := <-h.stalled; err == nil || !strings.Contains(err.Error(), "full") {
		t.Errorf("the writer stalls with %v, which does not say that storage is full", err)
	}
	resize(64 << 20)
	h.end(w, text)
}
