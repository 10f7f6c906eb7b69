package runlog

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/nats-io/nats.go/jetstream"

	"runwire.dev/runwire/event"
)

// Owner is the namespace that the data under its name belongs to.
type Owner struct {
	Cluster string `json:"cluster"`
	UID     string `json:"uid"`
	// Line is shared by namespaces that hand their data on. It is the UID of the first.
	Line string `json:"line"`
}

// Evicts reports whether the data of earlier has to go. That of another cluster stays: it was restored.
func (o Owner) Evicts(earlier Owner) bool {
	return o.Cluster == earlier.Cluster && o.UID != earlier.UID && o.Line != earlier.Line && o.Line != earlier.UID
}

// MoveIn records the owner of a namespace's streams, and empties them if it evicts the one before.
// Several may call it at once. Without streams it does nothing.
func (l *Log) MoveIn(ctx context.Context, namespace string, owner Owner) error {
	// The ends are read before the owner. If that is still the earlier one, all up to them is its own.
	var streams []jetstream.Stream
	for _, name := range []string{logStream(namespace), threadStream(namespace)} {
		stream, err := l.js.Stream(ctx, name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		} else if err != nil {
			return l.explain(err)
		}
		streams = append(streams, stream)
	}
	subject := threadRoot + namespace + ".owner"
	var earlier Owner
	msg, err := l.latest(ctx, threadStream(namespace), subject)
	if msg != nil {
		err = json.Unmarshal(msg.Data, &earlier)
	}
	if err != nil || earlier == owner {
		return err
	}
	if owner.Evicts(earlier) {
		slog.Info("Removing what a deleted namespace of the same name left", "namespace", namespace, "earlierUID", earlier.UID)
		for _, stream := range streams {
			// To NATS, a purge up to position 1 is a purge of everything.
			if last := stream.CachedInfo().State.LastSeq; last > 0 {
				if err := stream.Purge(ctx, jetstream.WithPurgeSequence(last+1)); err != nil {
					return l.explain(err)
				}
			}
		}
	}
	_, err = l.js.Publish(ctx, subject, event.JSON(owner))
	return l.explain(err)
}
