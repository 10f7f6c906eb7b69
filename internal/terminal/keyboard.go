package terminal

import (
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Keyboard reads the user's terminal, even when standard input is a pipe. It never waits, so it
// takes no key that is meant for the shell.
type Keyboard struct{ fd int }

// OpenKeyboard fails if the process has no terminal.
func OpenKeyboard() (*Keyboard, error) {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &Keyboard{fd}, nil
}

// Close gives the terminal back.
func (k *Keyboard) Close() error { return unix.Close(k.fd) }

// Line returns a line, if the user has entered one.
func (k *Keyboard) Line() (line string, entered bool) {
	buffer := make([]byte, 4096)
	n, _ := unix.Read(k.fd, buffer) // an error means that there is nothing to read
	return strings.TrimSpace(string(buffer[:max(n, 0)])), n > 0
}

// Forget drops all that has been typed, so that it cannot answer a question that came later.
func (k *Keyboard) Forget() {
	// Only in raw mode can a line be read before its Enter.
	if before, err := term.MakeRaw(k.fd); err == nil {
		defer term.Restore(k.fd, before) //nolint:errcheck // the same call has just worked
	}
	for entered := true; entered; {
		_, entered = k.Line()
	}
}
