package codemode

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/codemode/protocol"
	"runwire.dev/runwire/sidecar/shim"
)

const stderrBytes = 1 << 10

// worker is a runner's process. It is in the agent's container, so nothing that it says is trusted.
type worker struct {
	process *shim.Process
	// inbox is closed when the runner has exited, or has said something senseless.
	inbox   chan protocol.Message
	stderr  chan []byte
	writing sync.Mutex
}

func (e *Engine) worker(ctx context.Context) (*worker, error) {
	if w := e.idleWorker(); w != nil {
		return w, nil
	}
	process, err := e.shim.Start(ctx, shim.Command{Argv: []string{protocol.Program, "-memory", strconv.FormatInt(e.limits.MemoryBytes, 10)}})
	if err != nil {
		return nil, fmt.Errorf("%s cannot be started: %w", protocol.Program, err)
	}
	w := &worker{process: process, inbox: make(chan protocol.Message), stderr: make(chan []byte, 1)}
	go func() {
		start, _ := io.ReadAll(io.LimitReader(process.Stderr, stderrBytes))
		w.stderr <- start
		_, _ = io.Copy(io.Discard, process.Stderr)
	}()
	go func() {
		defer close(w.inbox)
		w.read(process.Stdout)
	}()
	return w, nil
}

func (w *worker) read(output io.Reader) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 2*protocol.MaxValueBytes)
	for lines.Scan() {
		var m protocol.Message
		if json.Unmarshal(bytes.ToValidUTF8(lines.Bytes(), []byte("\ufffd")), &m) != nil {
			return
		}
		w.inbox <- m
	}
}

func (e *Engine) idleWorker() *worker {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.idle) > 0 {
		w := e.idle[0]
		e.idle = e.idle[1:]
		select {
		case <-w.process.Done():
			w.close()
		default:
			return w
		}
	}
	return nil
}

func (e *Engine) release(w *worker) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, w)
}

// send does not wait, as a runner that is busy reads nothing. One that is gone shows in the inbox.
func (w *worker) send(m protocol.Message) {
	go func() {
		w.writing.Lock()
		defer w.writing.Unlock()
		_, _ = w.process.Stdin.Write(append(event.JSON(m), '\n'))
	}()
}

func (w *worker) close() {
	w.process.Close()
	go func() {
		for range w.inbox {
		}
	}()
}
