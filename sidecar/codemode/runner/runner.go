// Package runner runs TypeScript for the sidecar, in the agent's container. Each piece of code gets
// a fresh interpreter with no way to files or the network but the sidecar's tools.
package runner

import (
	"encoding/json"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"runwire.dev/runwire/sidecar/codemode/protocol"
)

const (
	memoryInterval = 5 * time.Millisecond
	// runtimeBytes is room for Go's own use, and for its heap's coarse steps.
	runtimeBytes = 256 << 20
)

// Serve runs one piece of code after another until in ends. It must have its process to itself,
// as it ends the process when code holds more than memoryBytes.
func Serve(in io.Reader, out io.Writer, memoryBytes int64) {
	debug.SetMemoryLimit(memoryBytes)
	// This stops one huge allocation, which no look at the heap comes in time for. Where the
	// system does not enforce it, the container's own limit does.
	hard := uint64(2*memoryBytes + runtimeBytes)
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: hard, Max: hard})
	watch := time.NewTicker(time.Hour)
	go watchMemory(watch.C, uint64(memoryBytes))

	r := &runner{inbox: make(chan protocol.Message), out: json.NewEncoder(out)}
	r.out.SetEscapeHTML(false)
	go func() {
		defer close(r.inbox)
		for decoder := json.NewDecoder(in); ; {
			var m protocol.Message
			if decoder.Decode(&m) != nil {
				return
			}
			r.inbox <- m
		}
	}()
	_, _ = transpile("", "warm-up")
	for m := range r.inbox {
		if m.Op == protocol.OpRun || m.Op == protocol.OpParse { // a reply that comes now is for code that has ended
			watch.Reset(memoryInterval)
			r.send(r.execute(m))
			watch.Stop()
		}
	}
}

type runner struct {
	inbox  chan protocol.Message
	out    *json.Encoder
	lastID int64
}

// send ignores an error: the sidecar is gone then, and the inbox closes.
func (r *runner) send(m protocol.Message) { _ = r.out.Encode(m) }

func watchMemory(ticks <-chan time.Time, limit uint64) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	for range ticks {
		if metrics.Read(sample); sample[0].Value.Uint64() <= limit {
			continue
		}
		runtime.GC() // garbage does not count
		if metrics.Read(sample); sample[1].Value.Uint64() > limit {
			os.Exit(protocol.ExitOutOfMemory)
		}
	}
}
