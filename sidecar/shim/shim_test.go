package shim_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"runwire.dev/runwire/sidecar/shim"
	"runwire.dev/runwire/sidecar/shim/shimtest"
	"runwire.dev/runwire/test/expect"
)

func start(t *testing.T, client *shim.Client, script string, env ...string) *shim.Process {
	t.Helper()
	p, err := client.Start(t.Context(), shim.Command{Argv: []string{"sh", "-c", script}, Env: env})
	expect.NoError(t, err)
	t.Cleanup(p.Close)
	return p
}

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	text, err := io.ReadAll(r)
	expect.NoError(t, err)
	return string(text)
}

// background leaves a sleeping process that has lost its parent, and returns its id.
func background(t *testing.T, client *shim.Client) int {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets the shim adopt orphans")
	}
	pid, err := strconv.Atoi(readAll(t, start(t, client, "setsid sleep 600 & printf $!").Stdout))
	expect.NoError(t, err)
	return pid
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestProcessHasItsStreamsEnvironmentAndStatus(t *testing.T) {
	workspace := t.TempDir()
	long := strings.Repeat("x", 100_000)
	p := start(t, shimtest.Start(t, workspace, "A=pod", "B=pod"), `cat; echo $A $B ${#C} "$PWD"; echo oops >&2; exit 3`,
		"B=own", "C="+long, "D="+long, "E="+long, "F="+long)
	_, err := io.WriteString(p.Stdin, "in ")
	expect.NoError(t, errors.Join(err, p.Stdin.Close()))
	stdout, stderr := readAll(t, p.Stdout), readAll(t, p.Stderr)
	if stdout != "in pod own 100000 "+workspace+"\n" || stderr != "oops\n" || p.Wait() != (shim.Exit{Code: 3}) {
		t.Errorf("got %q and %q, and it %s", stdout, stderr, p.Wait())
	}
}

func TestMissingProgram(t *testing.T) {
	client := shimtest.Start(t, t.TempDir())
	for _, program := range []string{"no-such-program", "./no-such-program", "/no/such/program"} {
		if _, err := client.Start(t.Context(), shim.Command{Argv: []string{program}}); !errors.Is(err, shim.ErrNotFound) {
			t.Errorf("%s gave %v", program, err)
		}
	}
}

func TestOutputIsWholeAndEndsAlthoughAChildHoldsIt(t *testing.T) {
	client := shimtest.Start(t, t.TempDir())
	if got := readAll(t, start(t, client, "sleep 600 & head -c 3000000 /dev/zero").Stdout); len(got) != 3_000_000 {
		t.Errorf("got %d bytes", len(got))
	}
	p := start(t, client, "echo first; yes &")
	p.Wait()
	if got := readAll(t, p.Stdout); !strings.HasPrefix(got, "first\n") {
		t.Errorf("after the exit, got %.20q", got)
	}
}

func TestSignalReachesTheProcess(t *testing.T) {
	p := start(t, shimtest.Start(t, t.TempDir()), "echo ready; exec sleep 600")
	_, err := bufio.NewReader(p.Stdout).ReadString('\n')
	expect.NoError(t, err)
	p.Signal(syscall.SIGTERM)
	if exit := p.Wait(); exit != (shim.Exit{Signal: syscall.SIGTERM}) {
		t.Errorf("it %s", exit)
	}
}

func TestSweepKillsAllButTheKept(t *testing.T) {
	client := shimtest.Start(t, t.TempDir())
	kept := background(t, client)
	expect.NoError(t, client.Keep(t.Context()))
	stray, running := background(t, client), start(t, client, "sleep 600")
	expect.NoError(t, client.Sweep(t.Context()))
	if !alive(kept) || alive(stray) || running.Wait().Signal != syscall.SIGKILL {
		t.Errorf("kept is alive: %v, stray is alive: %v, and the other %s", alive(kept), alive(stray), running.Wait())
	}
}

func TestNextSidecarFindsNothingRunning(t *testing.T) {
	socket := shimtest.SocketPath(t)
	shimtest.Launch(t, socket, t.TempDir())
	first, err := shim.Accept(t.Context(), socket)
	expect.NoError(t, err)
	if conn, err := net.Dial("unix", socket); err == nil {
		_ = conn.Close()
		t.Error("the socket took a second connection")
	}
	pid := background(t, first)
	expect.NoError(t, errors.Join(first.Keep(t.Context()), first.Close()))
	second, err := shim.Accept(t.Context(), socket)
	expect.NoError(t, err)
	defer second.Close()
	if alive(pid) || !start(t, second, "true").Wait().Success() {
		t.Errorf("the old process is alive: %v; or a new one failed", alive(pid))
	}
}

func TestLostShimEndsItsProcesses(t *testing.T) {
	socket := shimtest.SocketPath(t)
	process := shimtest.Launch(t, socket, t.TempDir())
	client, err := shim.Accept(t.Context(), socket)
	expect.NoError(t, err)
	p := start(t, client, "cat")
	expect.NoError(t, process.Kill())
	<-client.Lost()
	if err := client.Sweep(t.Context()); !errors.Is(err, shim.ErrLost) || !p.Wait().Lost || readAll(t, p.Stdout) != "" {
		t.Errorf("a call gave %v, and the process %s", err, p.Wait())
	}
}

func TestProbeLeavesNoFile(t *testing.T) {
	workspace := t.TempDir()
	client := shimtest.Start(t, workspace)
	expect.NoError(t, client.Probe(t.Context(), "probe"))
	if _, err := os.Stat(filepath.Join(workspace, "probe")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the file is left: %v", err)
	}
	if client.Probe(t.Context(), "missing/probe") == nil {
		t.Error("a probe that could not be written gave no error")
	}
}
