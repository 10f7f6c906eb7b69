package runlog

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"runwire.dev/runwire/event"
)

// An atomic batch costs about as much as minBatch single writes. The server takes maxBatch at most.
const (
	minBatch      = 24
	maxBatch      = 1000
	maxBatchBytes = 4 << 20
)

// ErrFenced means that another writer has written to the log, and so owns it.
var ErrFenced = errors.New("another writer has taken the run's log")

// Tail returns where a run's log stands.
func (l *Log) Tail(ctx context.Context, run Run) (Tail, error) {
	return tailOf(l.latest(ctx, logStream(run.Namespace), run.logSubject()))
}

func tailOf(last *nats.Msg, err error) (Tail, error) {
	if last == nil {
		return Tail{}, err
	}
	f, err := parseFrame(last.Header, nil)
	return f.tail(), err
}

// Append writes events as the controller, provided that the log still stands at tail; if not,
// it returns [ErrFenced]. After any error, some of the events may have been stored.
func (l *Log) Append(ctx context.Context, run Run, tail Tail, events ...event.Event) (Tail, error) {
	entries, err := encodeAfter(tail, events)
	if err != nil {
		return tail, err
	}
	return l.publish(ctx, run, tail, splitAll(entries, ""))
}

func encodeAfter(tail Tail, events []event.Event) (entries []Entry, err error) {
	if tail.Ended {
		return nil, ErrFenced
	}
	entries = make([]Entry, len(events))
	for i, e := range events {
		if entries[i], err = encode(e, tail.Number+uint64(i)+1); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func encode(e event.Event, number uint64) (Entry, error) {
	stamp(e)
	data, err := event.Marshal(e)
	return Entry{Number: number, Data: data, Last: e.Type().IsEnding()}, err
}

func stamp(e event.Event) {
	if base := e.Common(); base.Timestamp == 0 {
		base.Timestamp = time.Now().UnixMilli()
	}
}

// publish keeps one write in flight, each conditional on the one before. Pipelined writes
// could leave a gap, and would not fence the previous writer.
func (l *Log) publish(ctx context.Context, run Run, tail Tail, frames []frame) (Tail, error) {
	for len(frames) > 0 {
		messages := make([]*nats.Msg, batchLength(frames))
		for i := range messages {
			messages[i] = frames[i].message(run.logSubject())
		}
		messages[0].Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(tail.Position, 10))
		last := frames[len(messages)-1]
		var err error
		if last.position, err = l.store(ctx, messages); isWrongPosition(err) {
			return tail, ErrFenced
		} else if err != nil {
			return tail, l.explain(err)
		}
		tail, frames = last.tail(), frames[len(messages):]
	}
	return tail, nil
}

func batchLength(frames []frame) int {
	if len(frames) < minBatch {
		return 1
	}
	n, size := 0, 0
	for n < min(len(frames), maxBatch) && size < maxBatchBytes {
		size += len(frames[n].data)
		n++
	}
	if n < minBatch {
		return 1
	}
	return n
}

func (l *Log) store(ctx context.Context, messages []*nats.Msg) (position uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if len(messages) == 1 {
		ack, err := l.js.PublishMsg(ctx, messages[0], jetstream.WithRetryAttempts(0))
		if err != nil {
			return 0, err
		}
		return ack.Sequence, nil
	}
	ack, err := jetstreamext.PublishMsgBatch(ctx, l.js, messages)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

func isWrongPosition(err error) bool {
	// A replicated stream gives the second code while an earlier write is still in flight.
	const wrongLastSequenceConstant = 10164
	var api *jetstream.APIError
	return errors.As(err, &api) &&
		(api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == wrongLastSequenceConstant)
}
