// Package streamer serves runs over HTTP: their events, patches and files, the AG-UI chat
// endpoint, and transcripts. Replicas hold no state of their own.
package streamer

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"runwire.dev/runwire/internal/metrics"
	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/internal/auth"
	"runwire.dev/runwire/streamer/internal/chat"
	"runwire.dev/runwire/streamer/internal/fanout"
	"runwire.dev/runwire/streamer/internal/runs"
	"runwire.dev/runwire/streamer/internal/store"
)

// DefaultLogRetention is how long a stored run keeps its log, unless [Options] say otherwise.
const DefaultLogRetention = 24 * time.Hour

const (
	// defaultHeartbeat leaves at most 23 s of silence, well within the 60 s that proxies allow.
	defaultHeartbeat = 15 * time.Second
	headerTimeout    = 10 * time.Second
	idleTimeout      = 2 * time.Minute
	shutdownGrace    = 5 * time.Second
	// abandonAfter is how long the controller has to start the log of a run that was deleted.
	abandonAfter = 5 * time.Second
)

// Options configure [Serve].
type Options struct {
	Kubernetes *rest.Config
	Log        *runlog.Log
	Authority  *natsauth.Authority
	// Namespace is the only one that is served, if it is set.
	Namespace string
	// MetricsAddress is where /metrics is served, apart from the API. Empty is nowhere.
	MetricsAddress string
	// Storage must be the controller's, as either may create a namespace's streams.
	Storage runlog.Storage
	// Database is a postgres:// URL, or the path of a SQLite file.
	Database string
	// PublicNATSURL is given to apps with their NATS credentials.
	PublicNATSURL string
	// AllowedOrigins may call from a browser. Each may hold one *.
	AllowedOrigins []string
	// LogRetention is how long a log stays after its run has ended. Zero is [DefaultLogRetention].
	LogRetention time.Duration
	// Heartbeat is how often a quiet stream gets a keep-alive. Zero is 15 s.
	Heartbeat time.Duration
	// TLSCertFile and TLSKeyFile turn on HTTPS. They are read again when they change.
	TLSCertFile, TLSKeyFile string
}

type server struct {
	Options
	gate    *auth.Gate
	store   *store.Store
	runs    *runs.Directory
	hub     *fanout.Hub
	starter *chat.Starter
	ready   chan struct{} // closed once runs has its cache
}

// Serve answers on l until ctx ends. It then cuts the event streams, whose clients resume
// elsewhere, and lets other requests finish.
func Serve(ctx context.Context, l net.Listener, opts Options) error {
	defer l.Close()
	if err := run(ctx, l, opts); ctx.Err() == nil {
		return err
	}
	return nil
}

func run(ctx context.Context, l net.Listener, opts Options) error {
	if opts.LogRetention < 0 {
		return errors.New("the log retention must not be negative")
	}
	group, ctx := errgroup.WithContext(ctx)
	httpServer := &http.Server{
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	serve := httpServer.Serve
	var certificates *certwatcher.CertWatcher
	if opts.TLSCertFile != "" || opts.TLSKeyFile != "" {
		var err error
		if certificates, err = certwatcher.New(opts.TLSCertFile, opts.TLSKeyFile); err != nil {
			return fmt.Errorf("TLS needs both a certificate and its key: %w", err)
		}
		httpServer.TLSConfig = &tls.Config{GetCertificate: certificates.GetCertificate}
		serve = func(l net.Listener) error { return httpServer.ServeTLS(l, "", "") }
	}
	s, err := newServer(ctx, opts)
	if err != nil {
		return err
	}
	defer s.store.Close()
	httpServer.Handler = unwrapRelayed(s.handler())

	if certificates != nil {
		group.Go(func() error { return certificates.Start(ctx) })
	}
	metrics.RegisterStreamer()
	if opts.MetricsAddress != "" {
		group.Go(func() error { return metrics.Serve(ctx, opts.MetricsAddress) })
	}
	s.startWork(ctx, group)
	group.Go(func() error {
		if err := serve(l); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if httpServer.Shutdown(grace) != nil {
			return httpServer.Close()
		}
		return nil
	})
	return group.Wait()
}

func newServer(ctx context.Context, opts Options) (*server, error) {
	config := rest.CopyConfig(opts.Kubernetes)
	config.QPS, config.RateLimiter = -1, nil // the API server has its own fairness
	s := &server{Options: opts, hub: fanout.New(ctx, opts.Log, cmp.Or(opts.Heartbeat, defaultHeartbeat)), ready: make(chan struct{})}
	var err error
	if s.gate, err = auth.New(config, opts.Authority.Key("browser tokens")); err != nil {
		return nil, err
	}
	if s.store, err = store.Open(ctx, opts.Database); err != nil {
		return nil, err
	}
	if s.runs, err = runs.New(config, opts.Namespace, opts.Log, s.store); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.starter = &chat.Starter{Runs: s.runs, Log: opts.Log, Storage: opts.Storage}
	return s, nil
}

// startWork starts what goes on without requests.
func (s *server) startWork(ctx context.Context, group *errgroup.Group) {
	group.Go(func() error {
		return s.runs.Watch(ctx, func() { close(s.ready) }, func(deleted runlog.Run) {
			time.AfterFunc(abandonAfter, func() { s.hub.Abandon(deleted) })
		})
	})
	group.Go(func() error {
		select {
		case <-s.ready:
			s.runs.Archive(ctx)
		case <-ctx.Done():
		}
		return nil
	})
	group.Go(func() error {
		s.runs.Expire(ctx, cmp.Or(s.LogRetention, DefaultLogRetention))
		return nil
	})
}
