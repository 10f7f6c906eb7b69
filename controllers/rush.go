package controllers

import (
	"sync/atomic"
	"time"
)

const (
	// rushLasts is how long after a run was offered or prompted it may still be starting.
	rushLasts = 150 * time.Millisecond
	// A run's routine status and a pod's label wait for a lull, at most this long.
	longestStatusWait = time.Second
	longestLabelWait  = 5 * time.Second
)

// rush knows whether runs are starting. Writes that nobody waits for keep out of their way: each
// costs the API server as much as a start does, and a label also sets the network plug-in to work.
type rush struct{ last atomic.Pointer[time.Time] }

func (r *rush) note() { r.last.Store(new(time.Now())) }

// wait returns how long to put off a write that must be done by the deadline.
func (r *rush) wait(deadline time.Time) time.Duration {
	last := r.last.Load()
	if last == nil {
		return 0
	}
	return min(time.Until(last.Add(rushLasts)), time.Until(deadline))
}
