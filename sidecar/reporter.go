package sidecar

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
)

// status is what the pod's report is made from.
type status struct {
	// up is set once there is something to tell.
	up, warming, busy bool
	failure           *event.RunError
	thread            string
	run               control.RunReport
	idleSince         time.Time
	unsynced          []string
	// progress is the latest step of getting ready, for a run that comes in the middle of it.
	progress event.SandboxStatus
}

// reporter tells the controller the pod's state.
type reporter struct {
	log *runlog.Log
	pod runlog.Pod

	mu     sync.Mutex // is held while sending too, so that reports stay in order
	status status
}

// newReporter reports again after each break in the connection, until ctx ends.
func newReporter(ctx context.Context, log *runlog.Log, pod runlog.Pod) *reporter {
	r := &reporter{log: log, pod: pod}
	go func() {
		for ctx.Err() == nil {
			connection := log.NextConnection()
			r.send()
			select {
			case <-connection:
			case <-ctx.Done():
			}
		}
	}()
	return r
}

func (r *reporter) send() { r.update(func(*status) {}) }

func (r *reporter) update(change func(*status)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.status)
	s := r.status
	if !s.up {
		return
	}
	report := control.Report{Failure: s.failure, Thread: s.thread, Run: s.run, Unsynced: s.unsynced}
	switch {
	case s.busy:
		report.State = control.StateBusy
	case s.failure != nil:
		report.State = control.StateBroken
	case s.warming:
		report.State = control.StateWarming
	default:
		report.State = control.StateIdle
	}
	if !s.idleSince.IsZero() {
		report.IdleFor = time.Since(s.idleSince)
	}
	data, _ := json.Marshal(report)
	_ = r.log.SendReport(r.pod, data) // it is sent again when NATS is back
}

// note changes the status, and leaves it to the next report.
func (r *reporter) note(change func(*status)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.status)
}

func (r *reporter) get() (s status) {
	r.note(func(current *status) { s = *current })
	return s
}

// breakDown says that the pod takes no more runs. The first reason stands.
func (r *reporter) breakDown(failure *event.RunError) {
	slog.Warn("The pod takes no more runs", "code", failure.Code, "reason", failure.Message)
	r.update(func(s *status) { s.up, s.failure = true, cmp.Or(s.failure, failure) })
}

func (r *reporter) broken() bool { return r.get().failure != nil }
