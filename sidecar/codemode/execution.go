package codemode

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/codemode/protocol"
	"runwire.dev/runwire/sidecar/shim"
)

// Limits on one piece of code.
const (
	maxCodeBytes = 256 << 10
	// maxRequests counts calls of tools and snippets, of which maxInFlight run at once.
	maxRequests  = 1000
	maxInFlight  = 16
	maxLogs      = 10_000
	maxLogsBytes = 1 << 20
	// exitPatience is how long a runner whose output has ended may take to exit.
	exitPatience = 30 * time.Second
)

// outcome is the result of execute_typescript.
type outcome struct {
	Success bool                  `json:"success"`
	Result  json.RawMessage       `json:"result,omitempty"`
	Logs    []string              `json:"logs,omitempty"`
	Error   *event.ExecutionError `json:"error,omitempty"`
}

// execution is one piece of code.
type execution struct {
	*Engine
	call      *bridge.Call
	functions map[string]*bridge.Tool
	worker    *worker

	logs               []string
	logBytes, requests int
	inFlight           chan struct{}
	replies            chan protocol.Message
	pending            sync.WaitGroup
	running            map[int64]*snippetRun
	ran                []snippetRun
}

type snippetRun struct {
	name      string
	started   time.Time
	succeeded bool
}

func now() int64 { return time.Now().UnixMilli() }

func failed(phase, name, format string, args ...any) protocol.Message {
	return protocol.Message{Name: phase, Error: &event.ExecutionError{Name: name, Message: fmt.Sprintf(format, args...)}}
}

func (e *Engine) newExecution(call *bridge.Call, functions map[string]*bridge.Tool) *execution {
	return &execution{
		Engine: e, call: call, functions: functions, running: map[int64]*snippetRun{},
		inFlight: make(chan struct{}, maxInFlight), replies: make(chan protocol.Message),
	}
}

func (e *Engine) execute(ctx context.Context, call *bridge.Call, functions map[string]*bridge.Tool) outcome {
	code, started := gjson.GetBytes(call.Args, "typescriptCode"), time.Now()
	call.Emit(event.ExecutionStarted{Timestamp: started.UnixMilli(), CodeLength: len(code.Str)})
	x := e.newExecution(call, functions)
	done := failed(protocol.PhaseValidate, "TypeError", "typescriptCode must be a string of at most %d KiB.", maxCodeBytes>>10)
	if code.Type == gjson.String && len(code.Str) <= maxCodeBytes {
		done = x.run(ctx, protocol.OpRun, code.Str)
	}
	for _, id := range slices.Sorted(maps.Keys(x.running)) {
		x.snippetDone(protocol.Message{ID: id, Error: &event.ExecutionError{Message: "The code ended before this snippet did."}})
	}
	e.library().count(ctx, x.ran)
	call.Emit(event.ExecutionFinished{
		Timestamp: now(), DurationMs: time.Since(started).Milliseconds(), Phase: done.Name, Success: done.Error == nil, LogCount: len(x.logs), Error: done.Error,
	})
	if string(done.Value) == "null" {
		done.Value = nil
	}
	return outcome{Success: done.Error == nil, Result: done.Value, Logs: x.logs, Error: done.Error}
}

func (x *execution) run(ctx context.Context, op protocol.Op, code string) (done protocol.Message) {
	var err error
	select {
	case x.slots <- struct{}{}:
		defer func() { <-x.slots }()
		x.worker, err = x.Engine.worker(ctx)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return failed(protocol.PhaseContext, "Error", "%v", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	x.worker.send(protocol.Message{Op: op, Text: code, Functions: slices.Collect(maps.Keys(x.functions))})
	done = x.follow(ctx)
	cancel()
	x.pending.Wait()
	if done.Op == protocol.OpDone {
		x.release(x.worker)
	} else {
		x.worker.close()
	}
	return done
}

// follow serves the runner until the code ends. Its clock stands while it only waits for tools.
func (x *execution) follow(ctx context.Context) protocol.Message {
	left, since, replied := x.limits.Timeout, time.Now(), int64(0)
	clock := time.NewTimer(left)
	defer clock.Stop()
	for {
		select {
		case <-ctx.Done():
			return failed(protocol.PhaseExecute, "AbortError", "The call was broken off.")
		case <-clock.C:
			return failed(protocol.PhaseExecute, "TimeoutError", "The code ran for more than its limit of %s.", x.limits.Timeout)
		case reply := <-x.replies:
			if replied++; since.IsZero() {
				since = time.Now()
				clock.Reset(left)
			}
			if reply.Error != nil {
				x.snippetDone(reply) // one that cannot be fetched has ended
			}
			x.worker.send(reply)
		case m, open := <-x.worker.inbox:
			switch {
			case !open:
				return x.crash()
			case m.Op == protocol.OpDone:
				if m.Name != protocol.PhaseTranspile && m.Name != protocol.PhaseContext {
					m.Name = protocol.PhaseExecute
				}
				return m
			case m.Op == protocol.OpIdle && m.ID == replied && replied < int64(x.requests) && !since.IsZero():
				clock.Stop()
				left, since = left-time.Since(since), time.Time{}
			default:
				if excess := x.take(ctx, m); excess != "" {
					return failed(protocol.PhaseExecute, "RangeError", "The code passed its limit of %s.", excess)
				}
			}
		}
	}
}

// goRuntimeExit is the status with which Go's runtime ends a process.
const goRuntimeExit = 2

// diedOfMemory counts every death of the runtime but a panic, which is how a fault in the interpreter
// shows. At the hard limit it dies of whichever allocation comes next, with many different last words.
func diedOfMemory(exit shim.Exit, said []byte) bool {
	return exit.Code == protocol.ExitOutOfMemory || exit.OutOfMemory || exit.Signal == syscall.SIGSEGV ||
		exit.Code == goRuntimeExit && !bytes.HasPrefix(said, []byte("panic: "))
}

func (x *execution) crash() protocol.Message {
	select {
	case <-x.worker.process.Done():
	case <-time.After(exitPatience):
		return failed(protocol.PhaseUnhandled, "Error", "%s said something that cannot be read.", protocol.Program)
	}
	exit, said := x.worker.process.Wait(), <-x.worker.stderr
	if diedOfMemory(exit, said) {
		return failed(protocol.PhaseExecute, "MemoryLimitError", "The code needed more than its limit of %d MiB of memory.", x.limits.MemoryBytes>>20)
	}
	first, _, _ := strings.Cut(strings.ToValidUTF8(string(said), ""), "\n")
	return failed(protocol.PhaseUnhandled, "Error", "%s %s. %s", protocol.Program, exit, first)
}
