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
	// Evicts allows the removal of a stranger's data.
	Evicts bool `json:"-"`
}

// ErrOccupied means that a namespace's name has data of an earlier namespace, and nobody has said what becomes of it.
var ErrOccupied = errors.New("a deleted namespace of the same name has left threads. A cluster administrator must annotate this one " +
	"with runwire.dev/inherits: none to delete them, or with the old one's UID to keep them. runwire's log has that UID")

// MustClear reports whether the data that earlier has left is to be removed before o moves in, or
// else why o cannot. That of another cluster is o's own: it was restored.
func (o Owner) MustClear(namespace string, earlier Owner, hasData bool) (bool, error) {
	if o.Cluster != earlier.Cluster || o.UID == earlier.UID || o.Line == earlier.Line || o.Line == earlier.UID {
		return false, nil
	}
	if hasData && !o.Evicts {
		slog.Warn("A namespace is held, as a deleted one of its name has left threads", "namespace", namespace, "earlierUID", earlier.UID)
		return false, ErrOccupied
	}
	slog.Info("Removing what a deleted namespace of the same name left", "namespace", namespace, "earlierUID", earlier.UID)
	return true, nil
}

// MoveIn records the owner of a namespace's streams, and empties them if [Owner.MustClear] says so.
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
	if earlier.Evicts = owner.Evicts; err != nil || earlier == owner {
		return err
	}
	hasData := streams[0].CachedInfo().State.Msgs+streams[1].CachedInfo().State.Msgs > 1 // one is the owner
	if mustClear, err := owner.MustClear(namespace, earlier, hasData); err != nil {
		return err
	} else if mustClear {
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
