package runlog

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// Storage sizes the streams.
type Storage struct {
	// LogBytes and ThreadBytes cap each namespace's run logs and checkpoints. Zero is no cap.
	LogBytes, ThreadBytes int64
	// Replicas is how many NATS servers hold each stream. Zero means one.
	Replicas int
}

// EnsureNamespace creates or updates the streams that a namespace's runs need.
// A stream that is full refuses new messages, and never drops old ones.
func (l *Log) EnsureNamespace(ctx context.Context, namespace string, storage Storage) error {
	for _, config := range []jetstream.StreamConfig{{
		Name:              indexStream,
		Description:       "Runs that are open, or await their transcript",
		Subjects:          []string{openRoot + ">", endedRoot + ">"},
		Retention:         jetstream.WorkQueuePolicy,
		MaxMsgsPerSubject: 1,
	}, {
		Name:               logStream(namespace),
		Description:        "Run logs",
		Subjects:           []string{logRoot + namespace + ".>"},
		RePublish:          &jetstream.RePublish{Source: logRoot + namespace + ".>", Destination: l.Echo.ofNamespace(namespace)},
		MaxBytes:           storage.LogBytes,
		AllowAtomicPublish: true,
	}, {
		Name:              threadStream(namespace),
		Description:       "Checkpoints and changed files",
		Subjects:          []string{threadRoot + namespace + ".>"},
		MaxBytes:          storage.ThreadBytes,
		MaxMsgsPerSubject: 1,
	}} {
		config.Discard, config.AllowDirect, config.Replicas = jetstream.DiscardNew, true, storage.Replicas
		if _, err := l.js.CreateOrUpdateStream(ctx, config); err != nil {
			return fmt.Errorf("set up the stream %s: %w", config.Name, l.explain(err))
		}
	}
	return nil
}

// Purge removes a run's log.
func (l *Log) Purge(ctx context.Context, run Run) error {
	return l.purge(ctx, logStream(run.Namespace), run.logSubject())
}

// PurgeThread removes a thread's checkpoints and files.
func (l *Log) PurgeThread(ctx context.Context, thread Thread) error {
	return l.purge(ctx, threadStream(thread.Namespace), thread.prefix()+">")
}

func (l *Log) purge(ctx context.Context, name, subject string) error {
	stream, err := l.js.Stream(ctx, name)
	if err == nil {
		err = stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
	}
	return l.explain(err)
}
