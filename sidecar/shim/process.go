package shim

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Process is a process in the agent's container.
type Process struct {
	Stdin io.WriteCloser
	// Stdout and Stderr end once the process has exited and all that it wrote is read,
	// even if a child still holds them open. Both must be read, or the process may block.
	Stdout, Stderr io.Reader

	client         *Client
	id             uint64
	stdout, stderr *output
	done           chan struct{}
	exit           Exit
}

// Start starts a process in a session of its own. The caller must close it.
func (c *Client) Start(ctx context.Context, cmd Command) (*Process, error) {
	var ours, theirs []*os.File
	defer func() { closeAll(theirs...) }()
	for i := range 3 {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(ours...)
			return nil, err
		}
		if i == 0 {
			r, w = w, r
		}
		ours, theirs = append(ours, r), append(theirs, w)
	}
	p := &Process{Stdin: ours[0], client: c, id: c.nextID(), done: make(chan struct{})}
	p.stdout, p.stderr = &output{pipe: ours[1], left: -1}, &output{pipe: ours[2], left: -1}
	p.Stdout, p.Stderr = p.stdout, p.stderr
	c.mu.Lock()
	c.processes[p.id] = p
	c.mu.Unlock()
	if err := c.call(ctx, message{Op: opStart, ID: p.id, Command: cmd}, theirs...); err != nil {
		p.Close()
		c.mu.Lock()
		delete(c.processes, p.id)
		c.mu.Unlock()
		return nil, err
	}
	return p, nil
}

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait blocks until the process has exited.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}

// Signal sends sig to the process's group. It does nothing once the process has exited.
func (p *Process) Signal(sig syscall.Signal) {
	// An error means that the shim is gone, which Done reports.
	_ = p.client.wire.send(message{Op: opSignal, Process: p.id, Signal: sig})
}

// Close kills the process's group and releases its pipes. [Client.Sweep] finds what detached.
func (p *Process) Close() {
	p.Signal(syscall.SIGKILL)
	_ = p.Stdin.Close()
	closeAll(p.stdout.pipe, p.stderr.pipe)
}

// Release is Close for a process that has exited and may have left a daemon behind. It goes on
// draining the pipes, since a daemon that logs to a closed one dies.
func (p *Process) Release() {
	_ = p.Stdin.Close()
	for _, pipe := range []*os.File{p.stdout.pipe, p.stderr.pipe} {
		_ = pipe.SetReadDeadline(time.Time{})
		go func() {
			_, _ = io.Copy(io.Discard, pipe)
			_ = pipe.Close()
		}()
	}
}

func (p *Process) exited(exit Exit) {
	// The deadline is how a blocked reader learns of the exit.
	_ = p.stdout.pipe.SetReadDeadline(time.Unix(1, 0))
	_ = p.stderr.pipe.SetReadDeadline(time.Unix(1, 0))
	p.exit = exit
	close(p.done)
}

// output reads a pipe to its end, or to where it stood when the process exited.
type output struct {
	pipe *os.File
	left int // bytes still to read since the exit; -1 before it
}

func (o *output) Read(b []byte) (int, error) {
	if o.left < 0 {
		n, err := o.pipe.Read(b)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if err := o.measure(); err != nil {
			return 0, err
		}
	}
	if o.left == 0 {
		return 0, io.EOF
	}
	n, err := o.pipe.Read(b[:min(len(b), o.left)])
	o.left -= n
	return n, err
}

func (o *output) measure() error {
	raw, err := o.pipe.SyscallConn()
	if err != nil {
		return err
	}
	var ioctlErr error
	err = raw.Control(func(fd uintptr) { o.left, ioctlErr = unix.IoctlGetInt(int(fd), bytesWaiting) })
	return errors.Join(err, ioctlErr, o.pipe.SetReadDeadline(time.Time{}))
}
