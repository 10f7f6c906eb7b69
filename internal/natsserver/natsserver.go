// Package natsserver runs NATS inside the process, on loopback, for local mode and for tests.
package natsserver

import (
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/runlog"
)

const startTimeout = time.Minute

// Server is a running NATS server.
type Server struct{ *server.Server }

// Config returns all that a server needs to serve runwire, with its data in dir.
func Config(authority *natsauth.Authority, dir string) (string, error) {
	trust, err := authority.ServerConfig()
	// The streams' caps count against max_file_store, used or not.
	return fmt.Sprintf("%s\njetstream: {store_dir: %q, max_file_store: 1024TB, sync_interval: %q}\n", trust, dir, runlog.SyncInterval), err
}

// Start runs a server that trusts authority and keeps its data in dir. Port 0 picks a free port.
func Start(authority *natsauth.Authority, dir string, port int) (*Server, error) {
	config, err := Config(authority, dir)
	if err != nil {
		return nil, err
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	options := &server.Options{}
	if err := options.ProcessConfigString(config); err != nil {
		return nil, err
	}
	options.Host, options.Port, options.NoSigs = "127.0.0.1", port, true
	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	s.Start()
	if !s.ReadyForConnections(startTimeout) {
		s.Shutdown()
		return nil, errors.New("NATS did not start")
	}
	return &Server{s}, nil
}

// Stop ends the server, and waits until its data is on disk.
func (s *Server) Stop() {
	s.Shutdown()
	s.WaitForShutdown()
}
