package runlog

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// MarkOpen notes that a run's log is about to start, so that it gets its ending even if the
// AgentRun is deleted while no controller runs.
func (l *Log) MarkOpen(ctx context.Context, run Run) error {
	_, err := l.js.Publish(ctx, openRoot+run.tokens(), nil)
	return l.explain(err)
}

// MarkEnded queues a run whose log is complete for [Log.ConsumeEnded].
func (l *Log) MarkEnded(ctx context.Context, run Run) error {
	_, err := l.js.Publish(ctx, endedRoot+run.tokens(), nil)
	return l.explain(err)
}

// Unmark takes back MarkOpen.
func (l *Log) Unmark(ctx context.Context, run Run) error {
	return l.purge(ctx, indexStream, openRoot+run.tokens())
}

// OpenRuns lists the runs between MarkOpen and Unmark.
func (l *Log) OpenRuns(ctx context.Context) ([]Run, error) {
	stream, err := l.js.Stream(ctx, indexStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, l.explain(err)
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(openRoot+">"))
	if err != nil {
		return nil, l.explain(err)
	}
	var runs []Run
	for subject := range info.State.Subjects {
		if run, err := runOfSubject(subject); err == nil {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// endedRedelivery is how soon a run is offered again after a failure, or after its taker died.
const endedRedelivery = 10 * time.Second

const endedConsumer = "transcripts"

// ConsumeEnded calls store for each ended run until ctx ends. All callers share one durable
// consumer. A run comes again until store returns nil, and may come again even then.
func (l *Log) ConsumeEnded(ctx context.Context, store func(context.Context, Run) error) {
	var renewed Moment
	// Until the first run there is no stream, so errors here are waited out.
	_, _ = retry(ctx, func() (none struct{}, err error) {
		connection, now := l.NextConnection(), l.Now()
		if renewed.IsZero() || now.BrokeSince(renewed) {
			// A consumer that is ahead of a stream which lost writes would pass over new marks.
			// The stream holds all that is still to do, so nothing is lost with it.
			if err := l.js.DeleteConsumer(ctx, indexStream, endedConsumer); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
				return none, err
			}
			renewed = now
		}
		return none, l.consumeEnded(ctx, connection, store)
	})
}

func (l *Log) consumeEnded(ctx context.Context, until <-chan struct{}, store func(context.Context, Run) error) error {
	consumer, err := l.js.CreateOrUpdateConsumer(ctx, indexStream, jetstream.ConsumerConfig{
		Durable: endedConsumer, FilterSubject: endedRoot + ">", AckWait: endedRedelivery, MaxAckPending: -1,
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(1), jetstream.PullHeartbeat(2*time.Second))
	if err != nil {
		return err
	}
	defer messages.Stop()
	returned := make(chan struct{})
	defer close(returned)
	go func() {
		select {
		case <-until:
			messages.Stop()
		case <-returned:
		}
	}()
	for {
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		run, err := runOfSubject(msg.Subject())
		if err == nil {
			err = store(ctx, run)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			slog.Warn("A run's transcript is not stored yet", "namespace", run.Namespace, "run", run.Name, "error", err)
			continue
		}
		_ = msg.Ack() // a lost acknowledgement only brings the run again
	}
}
