// Package runlog keeps run logs and checkpoints in NATS JetStream, and carries the messages
// between the controller and pods. It is the only code that knows subjects and headers.
package runlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	requestTimeout = 5 * time.Second
	reconnectWait  = 250 * time.Millisecond
	pingInterval   = 10 * time.Second
)

// ErrNoStream means that nothing answers for a namespace's stream: no run has been created in
// that namespace yet, or JetStream is starting.
var ErrNoStream = errors.New("the namespace's JetStream stream does not answer")

// Credentials are the text of a NATS .creds file.
type Credentials string

// Log is a connection to NATS.
type Log struct {
	// Echo is needed to set up streams and to follow logs. No pod may know it.
	Echo Echo

	nc *nats.Conn
	js jetstream.JetStream
	// advancing makes the read and the write of Advance one step. Only the leading controller calls it.
	advancing sync.Mutex

	mu        sync.Mutex
	connected chan struct{} // closed and replaced at each new connection
}

// Connect returns at once even if NATS is away, and never stops trying to reach it.
// The name shows in the server's monitoring, and must be one subject token.
func Connect(url string, creds Credentials, name string) (*Log, error) {
	return connect(url, creds, name)
}

// ConnectBeside is like [Connect], but first tries the address that l has reached. That spares a
// run the lookup, which a cluster's search path turns into several.
func (l *Log) ConnectBeside(url string, creds Credentials, name string) (*Log, error) {
	_, host, _ := strings.Cut(l.nc.ConnectedUrl(), "://")
	return connect(url, creds, name, nats.SkipHostLookup(), nats.SetCustomDialer(&shortcut{host: host, address: l.nc.ConnectedAddr()}))
}

// shortcut dials address in place of host, once.
type shortcut struct{ host, address string }

func (s *shortcut) Dial(network, host string) (net.Conn, error) {
	if host == s.host && s.address != "" {
		host, s.address = s.address, ""
	}
	return net.DialTimeout(network, host, nats.DefaultTimeout)
}

func connect(url string, creds Credentials, name string, more ...nats.Option) (*Log, error) {
	l := &Log{connected: make(chan struct{})}
	var err error
	l.nc, err = nats.Connect(url, append(more,
		nats.Name(name), nats.CustomInboxPrefix(inboxPrefix(name)), nats.UserCredentialBytes([]byte(creds)),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectWait), nats.PingInterval(pingInterval), nats.SyncQueueLen(queueLength),
		// A write that waited in a buffer would arrive long after its sender gave up on it.
		nats.ReconnectBufSize(-1),
		nats.ConnectHandler(func(nc *nats.Conn) {
			if nc.Stats().Reconnects > 0 { // the first try failed, so callers have gone on without it
				l.announceConnection(nc)
			}
		}),
		nats.ReconnectHandler(l.announceConnection),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !errors.Is(err, nats.ErrSlowConsumer) { // a reader that is behind catches up from storage
				slog.Warn("NATS reported an error", "connection", name, "error", err)
			}
		}),
	)...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	l.js, err = jetstream.New(l.nc, jetstream.WithDefaultTimeout(requestTimeout))
	return l, err
}

func inboxPrefix(name string) string { return "_INBOX." + name }

func (l *Log) announceConnection(*nats.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.connected)
	l.connected = make(chan struct{})
}

// NextConnection is closed when the connection is next made. Messages may have been missed by
// then, and the server may have lost its latest writes.
func (l *Log) NextConnection() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.connected
}

// Check returns nil while NATS is connected.
func (l *Log) Check() error {
	if l.nc.IsConnected() {
		return nil
	}
	return errors.Join(errors.New("NATS is not connected"), l.nc.LastError())
}

// Close sends what is buffered and ends the connection.
func (l *Log) Close() { l.nc.Close() }

func lastMessageSubject(stream, subject string) string {
	return "$JS.API.DIRECT.GET." + stream + "." + subject
}

// lastMessage returns nil if the subject has no message. jetstream.Stream would do this too,
// but only after a request for the stream's info, which a pod has no right to.
func (l *Log) lastMessage(ctx context.Context, stream, subject string) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	msg, err := l.nc.RequestWithContext(ctx, lastMessageSubject(stream, subject), nil)
	if err != nil {
		return nil, l.explain(err)
	}
	switch status := msg.Header.Get("Status"); status {
	case "":
		return msg, nil
	case "404":
		return nil, nil
	default:
		return nil, fmt.Errorf("NATS answered %s %s", status, msg.Header.Get("Description"))
	}
}

// explain replaces the errors of nats.go that do not name their cause.
func (l *Log) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrNoStreamResponse):
		return ErrNoStream
	case isFull(err):
		return fmt.Errorf("the namespace's storage in NATS is full; delete old threads or give it more room: %w", err)
	case !l.nc.IsConnected():
		return l.Check()
	case errors.Is(err, context.DeadlineExceeded):
		// A server whose disk has failed a write ignores that stream's messages until it is restarted.
		return fmt.Errorf("NATS does not answer; see in its log whether its disk is full: %w", err)
	}
	return err
}

func isFull(err error) bool {
	const storeFailed, accountExceeded, serverExceeded = 10077, 10002, 10023
	var api *jetstream.APIError
	return errors.As(err, &api) && slices.Contains([]jetstream.ErrorCode{storeFailed, accountExceeded, serverExceeded}, api.ErrorCode)
}

func newBackoff() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 10 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}
}

// retry calls try until it succeeds, returns a backoff.Permanent error, or ctx ends.
func retry[T any](ctx context.Context, try func() (T, error)) (T, error) {
	var last error
	value, err := backoff.Retry(ctx, try, backoff.WithBackOff(newBackoff()), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) { last = err }))
	if err != nil && ctx.Err() != nil && last != nil {
		err = fmt.Errorf("%w (%w)", last, err)
	}
	return value, err
}
