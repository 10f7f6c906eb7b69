package runlog

import (
	"context"
	"strconv"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go/jetstream"
)

// Snippets is a Sandbox's store for code mode. A key must be a subject token.
type Snippets struct {
	log                *Log
	namespace, sandbox string
}

// Snippets returns the store that a Sandbox's runs share.
func (l *Log) Snippets(namespace, sandbox string) Snippets { return Snippets{l, namespace, sandbox} }

func (s Snippets) subject(key string) string {
	return threadRoot + s.namespace + ".snippets." + s.sandbox + "." + key
}

// WithSnippets adds the right to read and write a Sandbox's snippets.
func (r Rights) WithSnippets(namespace, sandbox string) Rights {
	all := Snippets{namespace: namespace, sandbox: sandbox}.subject("*")
	r.Publish = append(r.Publish, all, lastMessageSubject(threadStream(namespace), all))
	return r
}

// Get returns nil for a key that has no value. It goes on through an outage until ctx ends.
func (s Snippets) Get(ctx context.Context, key string) ([]byte, error) {
	return retry(ctx, func() ([]byte, error) {
		value, _, err := s.get(ctx, key)
		return value, err
	})
}

func (s Snippets) get(ctx context.Context, key string) (value []byte, position uint64, err error) {
	msg, err := s.log.lastMessage(ctx, threadStream(s.namespace), s.subject(key))
	if msg == nil {
		return nil, 0, err
	}
	position, err = strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64)
	return msg.Data, position, err
}

// Update sets a key to what change makes of its value, and starts over if another run got in between.
func (s Snippets) Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error {
	_, err := retry(ctx, func() (*jetstream.PubAck, error) {
		value, position, err := s.get(ctx, key)
		if err != nil {
			return nil, err
		}
		if value, err = change(value); err != nil {
			return nil, backoff.Permanent(err)
		}
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		ack, err := s.log.js.Publish(attempt, s.subject(key), value, jetstream.WithExpectLastSequencePerSubject(position))
		if isFull(err) {
			return nil, backoff.Permanent(s.log.explain(err))
		}
		return ack, s.log.explain(err)
	})
	return err
}
