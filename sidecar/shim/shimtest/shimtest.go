// Package shimtest gives tests a real shim, in a process of its own.
package shimtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"runwire.dev/runwire/sidecar/shim"
)

const socketVariable = "RUNWIRE_SHIMTEST_SOCKET"

// A test binary that [Start] runs again becomes the shim.
func init() {
	socket := os.Getenv(socketVariable)
	if socket == "" {
		return
	}
	_ = os.Unsetenv(socketVariable)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	dir, _ := os.Getwd()
	err := shim.Serve(ctx, socket, dir)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Start runs a shim in workspace until the test ends. Its environment is PATH and env alone.
func Start(t testing.TB, workspace string, env ...string) *shim.Client {
	t.Helper()
	socket := SocketPath(t)
	Launch(t, socket, workspace, env...)
	client, err := shim.Accept(t.Context(), socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// SocketPath returns a path that is short enough for a Unix socket, as t.TempDir may not be.
func SocketPath(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "shim") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "shim.sock")
}

// Launch runs a shim that dials socket, and returns its process.
func Launch(t testing.TB, socket, workspace string, env ...string) *os.Process {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self)
	cmd.Dir, cmd.Stderr = workspace, os.Stderr
	cmd.Env = append([]string{socketVariable + "=" + socket, "PATH=" + os.Getenv("PATH")}, env...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	return cmd.Process
}
