package runlog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"runwire.dev/runwire/event"
)

// Author is the controller's end of one run's log. It keeps what it wrote until that is durable,
// since readers have seen it, and the same numbers must not go to other events. Its zero value is ready.
type Author struct {
	unsynced []Entry
	written  Moment
	// confirmed is where the log stood after the last write that was acknowledged.
	confirmed Tail
}

// Handover is a log as the controller leaves it to a pod.
type Handover struct {
	Tail Tail `json:"tail"`
	// Events are those up to Tail. The pod keeps them too, in case NATS loses them.
	Events []json.RawMessage `json:"events"`
}

// Handover returns a log that stands at tail. It reads NATS only if it no longer has all of it.
func (a *Author) Handover(ctx context.Context, l *Log, run Run, tail Tail) (Handover, error) {
	h := Handover{Tail: tail}
	if tail == a.confirmed && uint64(len(a.unsynced)) == tail.Number {
		for _, entry := range a.unsynced {
			h.Events = append(h.Events, entry.Data)
		}
		return h, nil
	}
	for entry, err := range l.Read(ctx, run, 0) {
		if err != nil {
			return h, err
		}
		h.Events = append(h.Events, entry.Data)
	}
	if uint64(len(h.Events)) != tail.Number {
		return h, ErrFenced
	}
	return h, nil
}

// Open returns where the log stands, after it has put back what NATS lost of the author's events.
func (a *Author) Open(ctx context.Context, l *Log, run Run) (Tail, error) {
	asked := l.Now()
	tail, err := l.Tail(ctx, run)
	if err != nil || len(a.unsynced) == 0 {
		return tail, err
	}
	first, last := a.unsynced[0].Number, a.unsynced[len(a.unsynced)-1].Number
	switch {
	case tail.Number < last && (tail.Number+1 == first || tail.Number >= first && tail.Writer == ""):
		return a.send(ctx, l, run, tail, a.unsynced[tail.Number+1-first:])
	case l.Now().BrokeSince(a.written):
		// The open mark is in another stream, which may have lost more.
		if err = l.MarkOpen(ctx, run); err == nil {
			a.written = asked.Extended()
		}
	case tail.Writer != "" || asked.UntilSynced(a.written) <= 0:
		a.unsynced = nil // a pod's spool has them, or the server's disk
	}
	return tail, err
}

// Append is like [Log.Append], and marks a new log as open.
func (a *Author) Append(ctx context.Context, l *Log, run Run, tail Tail, events ...event.Event) (Tail, error) {
	entries, err := encodeAfter(tail, events)
	if err != nil {
		return tail, err
	}
	if n := len(a.unsynced); n > 0 && a.unsynced[n-1].Number != tail.Number {
		a.unsynced = nil
	}
	a.unsynced = append(a.unsynced, entries...)
	return a.send(ctx, l, run, tail, entries)
}

func (a *Author) send(ctx context.Context, l *Log, run Run, tail Tail, entries []Entry) (Tail, error) {
	began := l.Now()
	if tail.Number == 0 || !a.written.IsZero() && began.BrokeSince(a.written) {
		if err := l.MarkOpen(ctx, run); err != nil {
			return tail, err
		}
	}
	tail, err := l.publish(ctx, run, tail, splitAll(entries, ""))
	if a.written = began.Extended(); errors.Is(err, ErrFenced) {
		a.unsynced = slices.DeleteFunc(a.unsynced, func(e Entry) bool { return e.Number > tail.Number })
	} else if err == nil {
		a.confirmed = tail
	}
	return tail, err
}
