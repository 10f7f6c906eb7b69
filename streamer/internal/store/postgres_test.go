//go:build e2e

package store

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cenkalti/backoff/v5"

	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/postgres"
)

func init() { engines["PostgreSQL"] = startPostgres }

// startPostgres runs a server that listens only on a socket in its own folder.
func startPostgres(t *testing.T) func(*testing.T) string {
	dir := expect.Must(os.MkdirTemp("", "pg")) //nolint:usetesting // another user cannot enter t.TempDir, and a socket's path must be short
	t.Cleanup(func() { os.RemoveAll(dir) })
	expect.NoError(t, os.Chmod(dir, 0o711))
	data := filepath.Join(dir, "data")
	command, owner := postgres.Init(t, data)
	server := exec.Command(command[0], append(command[1:], "-k", data, "-c", "listen_addresses=", "-F")...)
	server.Dir, server.SysProcAttr = "/", &syscall.SysProcAttr{Credential: owner}
	expect.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	address := func(database string) string { return "postgres://test@/" + database + "?host=" + url.QueryEscape(data) }
	admin := expect.Must(sql.Open("pgx", address("postgres")))
	t.Cleanup(func() { admin.Close() })
	expect.Must(backoff.Retry(t.Context(), func() (int, error) { return 0, admin.Ping() }, backoff.WithMaxTries(12)))
	newDatabase := func(*testing.T) string {
		name := "db" + strings.ToLower(rand.Text())
		expect.Must(admin.Exec("CREATE DATABASE " + name))
		return address(name)
	}

	t.Run("replicas migrate at once", func(t *testing.T) {
		database := newDatabase(t)
		var replicas sync.WaitGroup
		for range 3 {
			replicas.Go(func() { expect.Same(t, "threads", allThreads(t, open(t, database), nil), nil) })
		}
		replicas.Wait()
	})
	return newDatabase
}
