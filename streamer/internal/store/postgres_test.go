//go:build e2e

package store

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cenkalti/backoff/v5"

	"runwire.dev/runwire/test/expect"
)

func init() { engines["PostgreSQL"] = startPostgres }

// startPostgres runs a server that listens only on a socket in its own folder.
func startPostgres(t *testing.T) func(*testing.T) string {
	dir := expect.Must(os.MkdirTemp("", "pg")) //nolint:usetesting // another user cannot enter t.TempDir, and a socket's path must be short
	t.Cleanup(func() { os.RemoveAll(dir) })
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(postgresProgram(t, name), args...)
		if cmd.Dir = dir; os.Geteuid() == 0 { // PostgreSQL refuses to run as root
			nobody := expect.Must(user.Lookup("nobody"))
			uid, gid := expect.Must(strconv.Atoi(nobody.Uid)), expect.Must(strconv.Atoi(nobody.Gid))
			expect.NoError(t, os.Chown(dir, uid, gid))
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
		}
		return cmd
	}
	if output, err := command("initdb", "--pgdata=data", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	server := command("postgres", "-D", "data", "-k", dir, "-c", "listen_addresses=", "-F")
	expect.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	address := func(database string) string { return "postgres://test@/" + database + "?host=" + url.QueryEscape(dir) }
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

func postgresProgram(t *testing.T, name string) string {
	// Debian keeps the server's programs off the PATH.
	folder, _ := exec.Command("pg_config", "--bindir").Output()
	for _, candidate := range []string{name, filepath.Join(strings.TrimSpace(string(folder)), name)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not on the PATH or in pg_config --bindir; install PostgreSQL (apt-get install postgresql, or brew install postgresql)", name)
	return ""
}
