package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"runwire.dev/runwire/internal/runlog"
)

// natsSilence is how long silence on NATS is trusted. A subscriber is not told of what it missed.
const natsSilence = 3 * time.Second

// EntriesOverNATS is like [Run.Entries], but takes live events straight from NATS. The connection
// needs only the right to subscribe: what came earlier, or was missed, is fetched over HTTP.
func (r *Run) EntriesOverNATS(ctx context.Context, conn *nats.Conn, after uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		reader := &natsReader{run: *r, joiner: runlog.Joiner{After: after}, yield: yield}
		if err := reader.read(ctx, conn); err != nil && !reader.done {
			yield(Entry{}, err)
		}
	}
}

type natsReader struct {
	run    Run
	joiner runlog.Joiner
	yield  func(Entry, error) bool
	done   bool
}

func (r *natsReader) read(ctx context.Context, conn *nats.Conn) error {
	// The first answer gives the run's UID. What is written before the subscription exists shows as a gap.
	if err := r.catchUp(ctx); err != nil || r.done {
		return err
	}
	subject := runlog.Run{Namespace: r.run.client.namespace(), Name: r.run.Name, UID: r.run.UID}.Subject()
	live, err := conn.SubscribeSync(subject)
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	defer live.Unsubscribe() //nolint:errcheck // it fails only on a closed connection
	if conn.FlushTimeout(natsSilence) == nil && isRefusalOf(conn.LastError(), subject) {
		return conn.LastError()
	}
	for !r.done {
		if err := r.catchUp(ctx); err != nil {
			return err
		}
		if err := r.takeLive(ctx, live); err != nil {
			return err
		}
	}
	return nil
}

func isRefusalOf(err error, subject string) bool {
	return errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), subject)
}

// takeLive returns nil when something may have been missed.
func (r *natsReader) takeLive(ctx context.Context, live *nats.Subscription) error {
	for !r.done {
		quiet, cancel := context.WithTimeout(ctx, natsSilence)
		msg, err := live.NextMsgWithContext(quiet)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrSlowConsumer) {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		entry, whole, err := r.joiner.Add(msg)
		if _, missed := errors.AsType[*runlog.GapError](err); missed {
			return nil
		} else if err != nil {
			return err
		}
		r.done = whole && !give(entry, r.yield)
	}
	return nil
}

// catchUp gives what the log has now.
func (r *natsReader) catchUp(ctx context.Context) error {
	stored := &httpReader{run: r.run, after: r.joiner.After, storedOnly: true}
	err := stored.read(ctx, func(entry runlog.Entry) bool {
		r.joiner, r.done = runlog.Joiner{After: entry.Number}, !give(entry, r.yield)
		return !r.done
	})
	r.run.UID, r.done = stored.run.UID, r.done || stored.ended
	return err
}
