package runlog

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// longBacklog is where a consumer pays for itself: a direct get costs three times as much a message.
	longBacklog = 2000
	// replayIdle is when the server removes the consumer of a reader that has stalled or died.
	replayIdle = 30 * time.Second
	// pullBytes has room for the largest message with its subjects.
	pullBytes = pageBytes + 64<<10
)

// replay takes a long backlog through a consumer of its own, up to about the given number. It is
// only a shortcut: it stops at any trouble, and reports whether it got anywhere.
func (r *reader) replay(ctx context.Context, until uint64) bool {
	stream, before := logStream(r.run.Namespace), r.joiner.After
	creating, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	consumer, err := r.log.js.CreateConsumer(creating, stream, jetstream.ConsumerConfig{
		FilterSubject: r.run.logSubject(), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: r.position + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: replayIdle,
	})
	if err != nil {
		return false
	}
	name := consumer.CachedInfo().Name
	defer func() { _ = r.log.js.DeleteConsumer(context.WithoutCancel(ctx), stream, name) }()
	inbox, err := r.log.nc.SubscribeSync(r.log.nc.NewInbox())
	if err != nil {
		return false
	}
	defer inbox.Unsubscribe() //nolint:errcheck // it fails only on a closed connection
	for more := true; more && !r.done && r.joiner.After < until && ctx.Err() == nil; {
		more = r.pull(inbox, "$JS.API.CONSUMER.MSG.NEXT."+stream+"."+name, until)
	}
	r.position, r.joiner = 0, Joiner{After: r.joiner.After}
	return r.joiner.After > before
}

// pull takes one page, and reports whether another may follow. The pulls of the jetstream package
// limit messages or bytes, and a reader's memory needs both limited.
func (r *reader) pull(inbox *nats.Subscription, subject string, until uint64) bool {
	request := fmt.Appendf(nil, `{"batch":%d,"max_bytes":%d,"no_wait":true}`, pageMessages, pullBytes)
	if r.log.nc.PublishRequest(subject, inbox.Subject, request) != nil {
		return false
	}
	for count, bytes := 0, 0; count < pageMessages && bytes < pullBytes && !r.done && r.joiner.After < until; {
		msg, err := inbox.NextMsg(requestTimeout)
		if err != nil {
			return false
		}
		if msg.Reply == "" { // a status
			if msg.Header.Get("Description") == "Batch Completed" {
				continue // it trails the page before
			}
			return count > 0
		}
		if f, err := parseStoredFrame(msg.Header, msg.Data); err != nil || r.take(f) != nil {
			return false
		}
		count, bytes = count+1, bytes+msg.Size()
	}
	return true
}
