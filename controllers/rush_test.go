package controllers

import (
	"testing"
	"time"
)

func TestAWriteWaitsForALullOrItsDeadline(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		last     *time.Time
		deadline time.Time
		waits    bool
	}{
		"no run has started":  {nil, now.Add(time.Hour), false},
		"one did long ago":    {new(now.Add(-time.Hour)), now.Add(time.Hour), false},
		"runs keep starting":  {new(now.Add(time.Hour)), now.Add(time.Hour), true},
		"the deadline passed": {new(now.Add(time.Hour)), now, false},
	} {
		var r rush
		r.last.Store(c.last)
		if got := r.wait(c.deadline) > 0; got != c.waits {
			t.Errorf("%s: waits is %t", name, got)
		}
	}
}
