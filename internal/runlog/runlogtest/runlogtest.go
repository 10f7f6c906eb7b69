// Package runlogtest gives tests a real NATS server that asks for credentials.
package runlogtest

import (
	"crypto/rand"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/natsserver"
	"runwire.dev/runwire/internal/runlog"
)

// Namespace has its streams from the start.
const Namespace = "default"

// NATS is a server, and a connection to it with every right.
type NATS struct {
	*runlog.Log
	Authority *natsauth.Authority
	URL       string
	// Root is the secret that Authority comes from.
	Root string
	// Dir holds the server's data.
	Dir string

	t      testing.TB
	server *natsserver.Server
	port   int
}

// Start runs a server until the test ends.
func Start(t testing.TB) *NATS {
	t.Helper()
	root := natsauth.NewRoot()
	authority, err := natsauth.New(root)
	if err != nil {
		t.Fatal(err)
	}
	n := &NATS{Authority: authority, Root: root, Dir: t.TempDir(), t: t}
	n.StartServer()
	t.Cleanup(n.StopServer)
	if n.Log, err = authority.Connect(n.URL, "test"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	if err := n.EnsureNamespace(t.Context(), Namespace, runlog.Storage{}); err != nil {
		t.Fatal(err)
	}
	return n
}

// StopServer stops the server, and keeps its data.
func (n *NATS) StopServer() { n.server.Stop() }

// StartServer starts it again on the same port.
func (n *NATS) StartServer() {
	n.t.Helper()
	var err error
	if n.server, err = natsserver.Start(n.Authority, n.Dir, n.port); err != nil {
		n.t.Fatal(err)
	}
	n.URL, n.port = n.server.ClientURL(), n.server.Addr().(*net.TCPAddr).Port
}

// Followers counts the subscriptions to one run's live events.
func (n *NATS) Followers(run runlog.Run) (count int) {
	n.t.Helper()
	all, err := n.server.Subsz(&server.SubszOptions{Subscriptions: true})
	if err != nil {
		n.t.Fatal(err)
	}
	for _, sub := range all.Subs {
		if strings.HasSuffix(sub.Subject, run.UID) {
			count++
		}
	}
	return count
}

// Credentials returns credentials with the given rights.
func (n *NATS) Credentials(rights runlog.Rights) runlog.Credentials {
	n.t.Helper()
	creds, err := n.Authority.Sign(rights, time.Time{})
	if err != nil {
		n.t.Fatal(err)
	}
	return creds
}

// Connect opens another connection until the test ends.
func (n *NATS) Connect(rights runlog.Rights, name string) *runlog.Log {
	n.t.Helper()
	log, err := runlog.Connect(n.URL, n.Credentials(rights), name)
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(log.Close)
	return log
}

// NewRun returns a run in [Namespace] that has no log yet.
func NewRun(name string) runlog.Run {
	return runlog.Run{Namespace: Namespace, Name: name, UID: rand.Text()}
}

// Write adds events to a run's log as the controller would.
func (n *NATS) Write(run runlog.Run, events ...event.Event) runlog.Tail {
	n.t.Helper()
	tail, err := n.Tail(n.t.Context(), run)
	if err == nil {
		tail, err = n.Append(n.t.Context(), run, tail, events...)
	}
	if err != nil {
		n.t.Fatal(err)
	}
	return tail
}
