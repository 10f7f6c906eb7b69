// Package fanout reads each run from NATS once, for any number of readers. A reader is a position
// in the log: one that falls behind reads from storage at its own pace, and holds up nobody.
package fanout

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"runwire.dev/runwire/internal/metrics"
	"runwire.dev/runwire/internal/runlog"
)

// Sink is one reader's connection. Its methods may block for as long as they like.
type Sink interface {
	// Write may buffer, and must not change the entry's data.
	Write(runlog.Entry) error
	Flush() error
	// Ping keeps a quiet connection open.
	Ping() error
}

// Hub holds a feed for each run that has readers.
type Hub struct {
	ctx       context.Context
	log       *runlog.Log
	heartbeat time.Duration

	mu    sync.Mutex // guards feeds
	feeds map[runlog.Run]*feed
}

// New returns a hub that serves until ctx ends, and pings idle readers once a heartbeat.
func New(ctx context.Context, log *runlog.Log, heartbeat time.Duration) *Hub {
	return &Hub{ctx: ctx, log: log, heartbeat: heartbeat, feeds: map[runlog.Run]*feed{}}
}

// Send gives sink the run's entries after the given number. It returns nil only after the ending.
func (h *Hub) Send(ctx context.Context, run runlog.Run, after uint64, sink Sink) error {
	f := h.join(run)
	defer h.leave(run, f)
	metrics.Readers.Inc()
	defer metrics.Readers.Dec()
	for lastSent := time.Now(); ; {
		var err error
		switch v := f.after(after); {
		case errors.Is(v.err, io.EOF):
			return nil
		case v.err != nil:
			return v.err
		case v.behind:
			after, err = h.catchUp(ctx, run, after, sink)
		case len(v.entries) > 0:
			after, err, lastSent = after+uint64(len(v.entries)), send(v.entries, sink), time.Now()
		case time.Since(lastSent) > h.heartbeat/2:
			err, lastSent = sink.Ping(), time.Now()
		default:
			select {
			case <-v.changed:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		if err != nil {
			return err
		}
	}
}

func send(entries []runlog.Entry, sink Sink) error {
	for _, entry := range entries {
		if err := sink.Write(entry); err != nil {
			return err
		}
	}
	return sink.Flush()
}

// SendStored gives sink the entries that the log has now.
func (h *Hub) SendStored(ctx context.Context, run runlog.Run, after uint64, sink Sink) error {
	for entry, err := range h.log.Read(ctx, run, after) {
		if errors.Is(err, runlog.ErrNoStream) {
			break // no run of the namespace has started yet
		} else if err == nil {
			err = sink.Write(entry)
		}
		if err != nil {
			return err
		}
	}
	return sink.Flush()
}

// catchUp sends what storage has, and waits out an outage of NATS.
func (h *Hub) catchUp(ctx context.Context, run runlog.Run, after uint64, sink Sink) (uint64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.ctx, cancel)()
	start := after
	return backoff.Retry(ctx, func() (uint64, error) {
		for entry, err := range h.log.Read(ctx, run, after) {
			if errors.Is(err, runlog.ErrPurged) {
				return after, backoff.Permanent(err)
			} else if err != nil {
				return after, errors.Join(err, backoff.Permanent(sink.Ping()))
			}
			if err := sink.Write(entry); err != nil {
				return after, backoff.Permanent(err)
			}
			after = entry.Number
		}
		if after == start {
			return after, backoff.Permanent(runlog.ErrPurged)
		}
		return after, backoff.Permanent(sink.Flush())
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second/2)), backoff.WithMaxElapsedTime(0))
}

// Abandon ends the wait for a run that was deleted before its log started.
func (h *Hub) Abandon(run runlog.Run) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if f := h.feeds[run]; f != nil && f.isEmpty() {
		f.stop(runlog.ErrPurged)
	}
}

func (h *Hub) join(run runlog.Run) *feed {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.feeds[run]
	if f == nil {
		ctx, stop := context.WithCancelCause(h.ctx)
		f = &feed{stop: stop}
		h.feeds[run] = f
		go f.follow(ctx, h.log, run, h.heartbeat)
	}
	f.readers++
	return f
}

func (h *Hub) leave(run runlog.Run, f *feed) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if f.readers--; f.readers == 0 {
		f.stop(nil)
		delete(h.feeds, run)
	}
}
