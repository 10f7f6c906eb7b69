package bridge

import (
	"context"
	"strconv"
	"sync"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
)

// TurnConfig ties the bridge to one run.
type TurnConfig struct {
	// ID is short and unique in the thread, to make ids from.
	ID string
	// Emit records an event, and Asked takes each change in the questions.
	// They are called one at a time, and must not call the turn.
	Emit  func(event.Event)
	Asked func(open []control.Question, settled []event.Answer)
	// Announces says that the harness reports its bridged calls among its own.
	Announces bool
}

// Turn merges the agent's events with those of the bridge, and keeps the run's questions.
type Turn struct {
	TurnConfig
	bridge *Bridge
	life   context.Context
	end    context.CancelFunc

	mu      sync.Mutex // guards all below, and keeps events in one order
	changed chan struct{}
	ended   bool
	count   int
	view    agentView
	open    []*question
	settled []event.Answer
}

// Begin lets the agent make calls until ctx ends, or [Turn.End].
func (b *Bridge) Begin(ctx context.Context, config TurnConfig) *Turn {
	t := &Turn{TurnConfig: config, bridge: b, changed: make(chan struct{}), view: newAgentView()}
	t.life, t.end = context.WithCancel(ctx)
	b.turn.Store(t)
	return t
}

// End breaks off the calls under way, and returns how each question was settled. No event follows it.
func (t *Turn) End() []event.Answer {
	t.bridge.turn.Store(nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.open) > 0 {
		t.settle(t.open[0], event.AnswerWithdrawn, control.Answer{})
	}
	t.ended = true
	t.end()
	return t.settled
}

func (t *Turn) emit(events ...event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emitLocked(events...)
}

func (t *Turn) emitLocked(events ...event.Event) {
	for _, e := range events {
		if !t.ended {
			t.Emit(e)
		}
	}
}

func (t *Turn) newID(kind string) string {
	t.count++
	return t.ID + "-" + kind + strconv.Itoa(t.count)
}

// await waits, with the lock released, until the agent's events make ready true or patience runs out.
func (t *Turn) await(ctx context.Context, patience time.Duration, ready func() bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !ready() && ctx.Err() == nil {
		changed := t.changed
		t.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		t.mu.Lock()
	}
}

func (t *Turn) wake() {
	close(t.changed)
	t.changed = make(chan struct{})
}
