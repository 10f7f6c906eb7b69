package shim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const (
	dialInterval  = 10 * time.Millisecond
	sweepInterval = time.Millisecond
	// sweepTimeout bounds the wait for a killed process that is stuck in the kernel.
	sweepTimeout = 5 * time.Second
)

// Serve is the shim: it starts processes in dir for the sidecar at socket until ctx ends.
// It adopts and reaps every orphan, so it must have its process to itself.
func Serve(ctx context.Context, socket, dir string) error {
	if err := becomeReaper(); err != nil {
		return fmt.Errorf("adopt orphans: %w", err)
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	s := &server{dir: dir, running: map[int]started{}}
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	go func() {
		for range children {
			s.reap()
		}
	}()
	for ctx.Err() == nil {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
		if err != nil {
			time.Sleep(dialInterval)
			continue
		}
		stop := context.AfterFunc(ctx, func() { _ = conn.CloseRead() })
		s.serve(&wire{conn: conn})
		stop()
		// Nobody would record what the agent does from here on.
		s.mu.Lock()
		clear(s.running)
		s.mu.Unlock()
		s.kept = nil
		err = s.sweep()
		_ = conn.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

type server struct {
	dir  string
	kept map[process]bool

	mu      sync.Mutex // guards running, and keeps reap from seeing a child before it is listed
	running map[int]started
}

type started struct {
	id   uint64
	wire *wire
	// oomKills is the container's count from before the process.
	oomKills int
}

func (s *server) serve(w *wire) {
	for {
		request, files, err := w.receive(3)
		if err != nil {
			return
		}
		switch request.Op {
		case opStart:
			err = s.start(w, request, files)
		case opSignal:
			s.signal(request)
			continue
		case opKeep:
			err = s.keep()
		case opSweep:
			err = s.sweep()
		case opReset:
			s.kept = nil
			err = s.sweep()
		case opProbe:
			err = errors.Join(os.WriteFile(request.Name, nil, 0o600), os.Remove(request.Name))
		default:
			err = fmt.Errorf("unknown request %q", request.Op)
		}
		reply := message{Op: opReply, ID: request.ID}
		if err != nil {
			reply.Error = err.Error()
			reply.NotFound = errors.Is(err, exec.ErrNotFound)
		}
		if w.send(reply) != nil {
			return
		}
	}
}

func (s *server) start(w *wire, request message, files []*os.File) error {
	defer closeAll(files...)
	argv := request.Command.Argv
	if len(argv) == 0 || len(files) != 3 {
		return errors.New("a start needs a program and three pipes")
	}
	if _, err := os.Stat(argv[0]); filepath.Base(argv[0]) != argv[0] && errors.Is(err, fs.ErrNotExist) {
		return exec.ErrNotFound
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(append(os.Environ(), "PWD="+s.dir), request.Command.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = files[0], files[1], files[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	s.running[cmd.Process.Pid] = started{request.ID, w, oomKills()}
	return cmd.Process.Release()
}

func (s *server) signal(request message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for pid, p := range s.running {
		if p.id == request.Process {
			_ = syscall.Kill(-pid, request.Signal)
		}
	}
}

func (s *server) reap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		p, ok := s.running[pid]
		if !ok {
			continue
		}
		delete(s.running, pid)
		exit := Exit{Code: status.ExitStatus()}
		if status.Signaled() {
			exit = Exit{Signal: status.Signal()}
		}
		exit.OutOfMemory = !exit.Success() && oomKills() > p.oomKills
		_ = p.wire.send(message{Op: opExit, Process: p.id, Exit: exit})
	}
}
