package runlog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"runwire.dev/runwire/event"
)

const (
	pageMessages = 4000
	pageBytes    = 1 << 20
	// queueLength holds a page and the statuses around it. nats.go allocates it whole for each subscription.
	queueLength = pageMessages + 2
	// liveBytes bounds what waits for a reader that follows a log. Past it, it reads from storage.
	liveBytes = 4 << 20
	// quietCheck is how long a follower trusts silence: a republished message can be lost.
	quietCheck = 3 * time.Second
	// refillPatience is how long after a break a follower waits for a log that has shrunk to be put back.
	refillPatience = time.Minute
)

// ErrPurged means that a log which had events has none any more.
var ErrPurged = errors.New("the run's log has been removed")

// Read gives the stored entries after the given number, and stops at the last that is there now.
// It holds one page in memory.
func (l *Log) Read(ctx context.Context, run Run, after uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := reader{log: l, run: run, joiner: Joiner{After: after}, yield: yield}
		if err := r.catchUp(ctx); err != nil {
			yield(Entry{}, err)
		}
	}
}

// Follow gives the entries after the given number as they are written, up to the ending. It waits
// for a log that has not started, and through any outage. A slow caller holds up nobody.
func (l *Log) Follow(ctx context.Context, run Run, after uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := reader{log: l, run: run, joiner: Joiner{After: after}, yield: yield}
		if err := r.follow(ctx); err != nil && !r.done {
			yield(Entry{}, err)
		}
	}
}

// Started returns a run's first event, or nil if its log is empty.
func (l *Log) Started(ctx context.Context, run Run) (*event.RunStarted, error) {
	for entry, err := range l.Read(ctx, run, 0) {
		if err != nil {
			return nil, err
		}
		e, err := entry.Event()
		if started, ok := e.(*event.RunStarted); ok {
			return started, nil
		}
		return nil, errors.Join(errors.New("the log does not start with RUN_STARTED"), err)
	}
	return nil, nil
}

// Last returns the last whole event of a log that stands at tail.
func (l *Log) Last(ctx context.Context, run Run, tail Tail) (event.Event, error) {
	for entry, err := range l.Read(ctx, run, max(tail.Number, 1)-1) {
		if err != nil {
			return nil, err
		}
		return entry.Event()
	}
	return nil, ErrPurged
}

// EndedAt returns when NATS stored a run's ending, or the zero time. Unlike the timestamps of
// events, these come from one clock, so they put a thread's runs in order.
func (l *Log) EndedAt(ctx context.Context, run Run) (time.Time, error) {
	msg, err := l.latest(ctx, logStream(run.Namespace), run.logSubject())
	if msg == nil || msg.Header.Get(headerEnd) == "" {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, msg.Header.Get(jetstream.TimeStampHeaer))
}

type reader struct {
	log    *Log
	run    Run
	joiner Joiner
	// position is that of the last message taken, or 0 if it has to be looked up.
	position uint64
	yield    func(Entry, error) bool
	done     bool // the ending was given, or the caller stopped
	sawAny   bool
	// checked is on the connection that position is from, and brokeAt when the one before it broke.
	checked Moment
	brokeAt time.Time
}

func (r *reader) take(f frame) error {
	entry, whole, err := r.joiner.add(f)
	if err != nil {
		return err
	}
	r.position, r.sawAny = f.position, true
	r.done = (whole && !r.yield(entry, nil)) || f.end
	return nil
}

func (r *reader) follow(ctx context.Context) error {
	live, err := r.log.nc.SubscribeSync(r.log.Echo.ofRun(r.run))
	if err != nil {
		return err
	}
	defer live.Unsubscribe() //nolint:errcheck // it fails only on a closed connection
	defer context.AfterFunc(ctx, func() { _ = live.Unsubscribe() })()
	if err := live.SetPendingLimits(-1, liveBytes); err != nil {
		return err
	}
	for !r.done {
		_, err := retry(ctx, func() (struct{}, error) { return struct{}{}, r.catchUpOrGiveUp(ctx) })
		if err != nil {
			return err
		}
		if err := r.takeLive(ctx, live); err != nil {
			return err
		}
	}
	return nil
}

// takeLive returns nil when the stored log has to be looked at again.
func (r *reader) takeLive(ctx context.Context, live *nats.Subscription) error {
	for !r.done {
		msg, err := live.NextMsg(quietCheck) // the end of ctx unsubscribes, which is cheaper than a timeout of its own
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, nats.ErrConnectionClosed):
			return err
		case err != nil:
			return nil
		}
		f, err := parseFrame(msg.Header, msg.Data)
		// Storage may have given it already. Only its number tells, as positions can be given out again.
		if err == nil && f.number > r.joiner.After && r.take(f) != nil {
			return nil
		}
	}
	return nil
}

func (r *reader) catchUpOrGiveUp(ctx context.Context) error {
	now := r.log.Now()
	if !r.checked.IsZero() && now.BrokeSince(r.checked) {
		r.position, r.brokeAt = 0, time.Now()
	}
	r.checked = now
	err := r.catchUp(ctx)
	switch {
	case errors.Is(err, ErrPurged) && time.Since(r.brokeAt) > refillPatience, r.log.nc.IsClosed():
		return backoff.Permanent(err)
	case err != nil:
		r.position = 0
	}
	return err
}

func (r *reader) catchUp(ctx context.Context) error {
	tail, err := r.log.Tail(ctx, r.run)
	switch {
	case err != nil:
		return err
	case tail.Position == 0 && r.sawAny:
		return ErrPurged
	case tail.Number <= r.joiner.After && tail.Parts == 0:
		r.position, r.done = tail.Position, tail.Ended
		return nil
	}
	for shortcut := true; !r.done && r.position < tail.Position; {
		if r.position == 0 {
			if r.position, err = r.seek(ctx, tail); err != nil {
				return err
			}
		}
		if shortcut && tail.Number > r.joiner.After+longBacklog {
			shortcut = r.replay(ctx, tail.Number)
			continue
		}
		page, err := r.page(ctx, r.position+1, pageMessages)
		if err != nil {
			return err
		}
		for _, f := range page {
			if err := r.take(f); err != nil || r.done {
				return err
			}
		}
	}
	return nil
}

// seek returns a position between the last message of the event joiner.After and the next message.
func (r *reader) seek(ctx context.Context, tail Tail) (uint64, error) {
	low, high := uint64(0), tail.Position-1
	// The first guess is the commonest answer: only the last message is wanted.
	for guess := high; r.joiner.After > 0 && low < high; guess = low + (high-low+1)/2 {
		page, err := r.page(ctx, guess, 1)
		switch {
		case err != nil:
			return 0, err
		case page[0].number > r.joiner.After:
			high = guess - 1
		default:
			low = page[0].position
		}
	}
	return low, nil
}

// page returns at least one of the run's messages from a position on, which the log has reached.
func (r *reader) page(ctx context.Context, from uint64, count int) ([]frame, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return retry(ctx, func() ([]frame, error) {
		frames, err := r.askReplica(ctx, from, count)
		if len(frames) > 0 || err != nil {
			return frames, backoff.Permanent(err)
		}
		switch tail, err := r.log.Tail(ctx, r.run); {
		case err != nil:
			return nil, backoff.Permanent(err)
		case tail.Position < max(from, 1):
			return nil, backoff.Permanent(ErrPurged)
		}
		return nil, errors.New("a NATS replica has not caught up with the run's log")
	})
}

func (r *reader) askReplica(ctx context.Context, from uint64, count int) ([]frame, error) {
	messages, err := jetstreamext.GetBatch(ctx, r.log.js, logStream(r.run.Namespace), count,
		jetstreamext.GetBatchSeq(from), jetstreamext.GetBatchSubject(r.run.logSubject()), jetstreamext.GetBatchMaxBytes(pageBytes))
	if err != nil {
		return nil, r.log.explain(err)
	}
	var frames []frame
	for msg, err := range messages {
		if errors.Is(err, jetstreamext.ErrNoMessages) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("read the log: %w", r.log.explain(err))
		}
		f, err := parseFrame(msg.Header, msg.Data)
		if err != nil {
			return nil, err
		}
		frames = append(frames, f)
	}
	return frames, nil
}
