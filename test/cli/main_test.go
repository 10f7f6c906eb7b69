// Package cli uses the built program as people do: in pipes, and at a terminal.
package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/test/scene"
)

var (
	runwire localtest.Runwire
	// bin holds the program.
	bin string
)

type suite struct{ *testing.M }

func (s suite) Run() int {
	bin = filepath.Join(runwire.Dir, "bin")
	if err := localtest.Build(bin, "runwire"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return s.M.Run()
}

func TestMain(m *testing.M) { localtest.Main(suite{m}, &runwire) }

// user has local mode's kubeconfig, and a namespace.
type user struct {
	*scene.Scene
	dir string
	env []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return newLoneUser(t)
}

// newLoneUser is for a test that stops the controller.
func newLoneUser(t *testing.T) *user {
	u := &user{Scene: scene.New(t, &runwire), dir: t.TempDir()}
	tools := t.TempDir()
	u.env = []string{
		"HOME=" + t.TempDir(), "TERM=xterm", "KUBECONFIG=" + runwire.Kubeconfig, "NAMESPACE=" + u.Namespace,
		"PATH=" + strings.Join([]string{tools, bin, os.Getenv("PATH")}, ":"), "TOOLS=" + tools,
	}
	return u
}

// shell prepares a script, in which rw is runwire in the user's namespace.
func (u *user) shell(script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.T.Context(), "sh", append([]string{"-ec", `rw() { runwire -n "$NAMESPACE" "$@"; }` + "\n" + script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -2
	}
	return 0
}

// exits runs a script, and returns its standard output and error.
func (u *user) exits(code int, script string, args ...string) string {
	u.T.Helper()
	output, err := u.shell(script, args...).CombinedOutput()
	if exitCode(err) != code {
		u.T.Fatalf("%s\ngave %v, want exit code %d:\n%s", script, err, code, output)
	}
	return string(output)
}

func (u *user) runs(script string, args ...string) string {
	u.T.Helper()
	return u.exits(0, script, args...)
}

func (u *user) has(output string, wanted ...string) {
	u.T.Helper()
	for _, words := range wanted {
		if !strings.Contains(output, words) {
			u.T.Errorf("%q is missing from:\n%s", words, output)
		}
	}
}

// session is runwire at work, and what it has printed.
type session struct {
	*exec.Cmd
	user     *user
	keyboard *os.File
	drained  chan struct{}

	mu     sync.Mutex // guards screen
	screen strings.Builder
}

// atTerminal starts runwire with a terminal of its own.
func (u *user) atTerminal(args ...string) *session {
	s := &session{Cmd: u.shell(`exec runwire -n "$NAMESPACE" "$@"`, args...), user: u, drained: make(chan struct{})}
	var err error
	s.keyboard, err = pty.Start(s.Cmd)
	u.Must(err)
	u.T.Cleanup(func() { s.keyboard.Close() })
	go func() {
		defer close(s.drained)
		for buffer := make([]byte, 4096); ; {
			n, err := s.keyboard.Read(buffer)
			s.mu.Lock()
			s.screen.Write(buffer[:n])
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return s
}

func (s *session) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.String()
}

func (s *session) shows(words string) *session {
	s.user.T.Helper()
	s.user.Eventually("the screen to show "+words, func() bool { return strings.Contains(s.String(), words) }, s)
	return s
}

func (s *session) press(keys string) *session {
	_, err := s.keyboard.WriteString(keys)
	s.user.Must(err)
	return s
}

// exits returns all that the screen has shown. The code is -1 for a signal.
func (s *session) exits(code int) string {
	s.user.T.Helper()
	err := s.Wait()
	<-s.drained
	if exitCode(err) != code {
		s.user.T.Fatalf("got %v, want exit code %d:\n%s", err, code, s)
	}
	return s.String()
}

const ctrlC = "\x03"
