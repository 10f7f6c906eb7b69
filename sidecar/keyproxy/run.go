package keyproxy

import (
	"context"
	"slices"
	"sync"
	"time"

	"runwire.dev/runwire/event"
)

const (
	// maxRejections is how many times in a row a key that has worked in this run may be rejected.
	maxRejections = 3
	// maxDrops is how many connections in a row may break before their answer.
	maxDrops = 5
	// A run fails once at least maxSetbacks calls in a row have failed, over at least maxOutage.
	// Grok Build would try again until the run times out.
	maxSetbacks, maxOutage = 10, 10 * time.Minute
)

// run is what the proxy knows of the calls between one Begin and its end.
type run struct {
	ctx       context.Context // ends with the run
	cancel    context.CancelFunc
	maxTokens int64
	onFail    func(*event.RunError)
	explain   func(event.Value)

	mu                sync.Mutex // guards the rest
	over              bool
	usage             []event.Usage
	spent             int64 // with estimates for the calls that reported nothing
	keyWorked         bool
	rejections, drops int
	lastError         string
	setbacks          int
	firstSetback      time.Time
}

func newRun(maxTokens int64, fail func(*event.RunError), explain func(event.Value)) *run {
	ctx, cancel := context.WithCancel(context.Background())
	return &run{ctx: ctx, cancel: cancel, maxTokens: maxTokens, onFail: fail, explain: explain}
}

func (r *run) isOver() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.over
}

func (r *run) end() []event.Usage {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.over = true
	r.cancel()
	return slices.Clone(r.usage)
}

func (r *run) fail(err *event.RunError) {
	r.mu.Lock()
	first := !r.over
	r.over = true
	r.mu.Unlock()
	if first {
		r.onFail(err)
	}
}

// setback tells the run's readers why the agent may now be silent, or gives up on the model.
func (r *run) setback(cause string, now time.Time) {
	r.mu.Lock()
	if r.setbacks++; r.setbacks == 1 {
		r.firstSetback = now
	}
	over, hopeless := r.over, r.setbacks >= maxSetbacks && now.Sub(r.firstSetback) >= maxOutage
	r.mu.Unlock()
	switch {
	case hopeless:
		r.fail(event.Failf(event.CodeModelError, "every model call has failed for %.0f minutes; try again later. The last: %s", maxOutage.Minutes(), cause))
	case !over:
		r.explain(event.SandboxStatus{Phase: event.PhaseRetrying, Message: "A model call failed, and the agent may try again: " + cause})
	}
}

func (r *run) accepted() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keyWorked, r.rejections, r.drops, r.setbacks, r.lastError = true, 0, 0, 0, ""
}

// refused notes an error from the provider, and reports whether the key is to be given up on.
func (r *run) refused(keyRejected bool, said string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drops, r.lastError = 0, said
	if !keyRejected {
		return false
	}
	r.rejections++
	return !r.keyWorked || r.rejections >= maxRejections
}

// dropped notes a broken connection, and reports whether the host is to be given up on.
func (r *run) dropped() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drops++
	return r.drops >= maxDrops
}

func (r *run) count(more event.Usage) {
	r.mu.Lock()
	r.usage = event.AddUsage(r.usage, more)
	r.mu.Unlock()
	r.spend(more.InputTokens + more.OutputTokens)
}

func (r *run) spend(tokens int64) {
	r.mu.Lock()
	r.spent += tokens
	spent := r.spent
	r.mu.Unlock()
	if r.maxTokens > 0 && spent > r.maxTokens {
		r.fail(event.Failf(event.CodeTokenLimit,
			"the run used %d tokens, more than its limit of %d: raise maxTokens, or ask for less", spent, r.maxTokens))
	}
}
