package runs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/metrics"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/internal/store"
	"runwire.dev/runwire/streamer/internal/transcript"
)

const (
	storeTimeout = 10 * time.Minute
	purgeBatch   = 100
	// deletedMemory is how long a deleted thread's runs cannot be started again by a retried request.
	deletedMemory = 7 * 24 * time.Hour
)

// Archive stores each run that ends, whether or not anyone watches, until ctx ends.
func (d *Directory) Archive(ctx context.Context) {
	d.log.ConsumeEnded(ctx, func(ctx context.Context, run runlog.Run) error {
		var record *store.Record
		_, err := d.Admit(ctx, run.Namespace)
		if err == nil {
			record, err = d.settle(ctx, run)
		}
		if err != nil {
			metrics.TranscriptFailures.Inc()
		}
		if record != nil || err != nil {
			return err
		}
		if tail, err := d.log.Tail(ctx, run); err != nil || tail.Position == 0 {
			return err
		}
		return errors.New("the log lacks its ending")
	})
}

// Record returns a run as it is stored, or nil if it has not ended. It stores one that just has.
func (d *Directory) Record(ctx context.Context, run *Run) (*store.Record, error) {
	record, err := d.settle(ctx, run.Run)
	return record, d.unlessUnstarted(run, err)
}

func (d *Directory) settle(ctx context.Context, run runlog.Run) (*store.Record, error) {
	record, err := d.store.Get(ctx, run)
	if record == nil && err == nil {
		var ended time.Time
		if ended, err = d.log.EndedAt(ctx, run); ended.IsZero() {
			return nil, err
		}
		if err = d.save(ctx, run, ended); err == nil {
			record, err = d.store.Get(ctx, run)
		}
	}
	if record != nil {
		d.stored.Add(run.UID, struct{}{})
	}
	return record, err
}

// save reads the log once, however many ask at the same time, and goes on if they hang up.
func (d *Directory) save(ctx context.Context, run runlog.Run, ended time.Time) error {
	saved := d.storing.DoChan(run.UID, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		defer cancel()
		turn, err := d.Turn(ctx, run)
		if err != nil {
			return nil, err
		} else if turn.FinishedAt.IsZero() {
			return nil, errors.New("a NATS replica has not caught up with the run's ending")
		}
		return nil, d.store.Save(ctx, run.Namespace, turn, ended)
	})
	select {
	case result := <-saved:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Turn reads as much of a run as its log has.
func (d *Directory) Turn(ctx context.Context, run runlog.Run) (*transcript.Turn, error) {
	return transcript.Read(run, d.log.Read(ctx, run, 0), func(name string) (v1alpha1.Transcript, error) {
		key := client.ObjectKey{Namespace: run.Namespace, Name: name}
		sandbox, err := d.sandbox(ctx, key)
		if sandbox != nil {
			return sandbox.Spec.Transcript, nil
		}
		options, _ := d.lastOptions.Get(key)
		return options, err
	})
}

// Expire removes the logs of stored runs once they are older than retention, until ctx ends.
func (d *Directory) Expire(ctx context.Context, retention time.Duration) {
	for ticks := time.Tick(min(max(retention/10, 100*time.Millisecond), time.Minute)); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			err := errors.Join(d.purgeLogs(ctx, now.Add(-retention)), d.store.ForgetDeleted(ctx, now.Add(-deletedMemory)))
			if err != nil && ctx.Err() == nil {
				slog.Warn("Old logs are not removed yet", "error", err)
			}
		}
	}
}

func (d *Directory) purgeLogs(ctx context.Context, before time.Time) error {
	for {
		expired, err := d.store.Expired(ctx, before, purgeBatch)
		for _, record := range expired {
			if err := ignoreMissingStream(d.log.Purge(ctx, record.Log())); err != nil {
				return err
			}
			if err := d.store.MarkPurged(ctx, record.UID); err != nil {
				return err
			}
		}
		if len(expired) < purgeBatch {
			return err
		}
	}
}
