package fanout

import (
	"context"
	"io"
	"sync"
	"time"

	"runwire.dev/runwire/internal/metrics"
	"runwire.dev/runwire/internal/runlog"
)

const (
	// windowBytes is how much of a log stays in memory. The event that crosses it stays too.
	windowBytes = 512 << 10
	// entryOverhead is roughly what an entry holds beside its data.
	entryOverhead = 256
	// backlog is how many stored events a new feed starts with, so that late readers share them too.
	backlog = 1000
)

// feed follows one run's log, and keeps a window of its latest entries.
type feed struct {
	stop    context.CancelCauseFunc
	readers int // guarded by the hub's mutex

	mu sync.Mutex // guards the rest
	// entries is only appended to and cut at the front, so readers use slices of it unlocked.
	entries []runlog.Entry
	before  uint64 // the number of the entry before entries[0]
	bytes   int
	err     error         // io.EOF after the ending
	changed chan struct{} // nil while nobody waits
}

func (f *feed) follow(ctx context.Context, log *runlog.Log, run runlog.Run, heartbeat time.Duration) {
	defer f.beat(ctx, heartbeat)()
	// Without an answer the feed starts at the first event, and Follow waits for NATS.
	tail, _ := log.Tail(ctx, run)
	start := tail.Number - min(tail.Number, backlog)
	f.update(func() { f.before = start })
	end := io.EOF
	for entry, err := range log.Follow(ctx, run, start) {
		if err != nil {
			end = err
			break
		}
		f.update(func() { f.add(entry) })
		if entry.Number > tail.Number {
			metrics.Arrived(entry.Data)
		}
	}
	if ctx.Err() != nil {
		end = context.Cause(ctx)
	}
	f.update(func() { f.err = end })
}

// beat wakes the readers now and then, which spares each of them a timer.
func (f *feed) beat(ctx context.Context, interval time.Duration) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				f.update(func() {})
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

func (f *feed) add(entry runlog.Entry) {
	f.entries = append(f.entries, entry)
	f.bytes += cost(entry)
	for f.bytes-cost(f.entries[0]) >= windowBytes {
		dropped := f.entries[0]
		f.entries, f.before, f.bytes = f.entries[1:], f.before+1, f.bytes-cost(dropped)
		if len(dropped.Data) > windowBytes/16 {
			// The array would hold on to it until append next moves it.
			f.entries = append([]runlog.Entry(nil), f.entries...)
		}
	}
}

func cost(entry runlog.Entry) int { return len(entry.Data) + entryOverhead }

func (f *feed) update(change func()) {
	f.mu.Lock()
	change()
	waiting := f.changed
	f.changed = nil
	f.mu.Unlock()
	if waiting != nil {
		close(waiting)
	}
}

// view is what a feed has for a reader. Exactly one field is set.
type view struct {
	behind  bool
	entries []runlog.Entry
	err     error
	changed <-chan struct{}
}

func (f *feed) after(number uint64) view {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case number < f.before:
		return view{behind: true}
	case number-f.before < uint64(len(f.entries)):
		return view{entries: f.entries[number-f.before:]}
	case f.err != nil:
		return view{err: f.err}
	case f.changed == nil:
		f.changed = make(chan struct{})
	}
	return view{changed: f.changed}
}

func (f *feed) isEmpty() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.before == 0 && len(f.entries) == 0
}
