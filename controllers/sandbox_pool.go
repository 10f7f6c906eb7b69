package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
)

// refillDelay lets runs that took warm pods get going before new pods compete with them.
const refillDelay = time.Second

// chores are what one look at a Sandbox's pods found to do, and to report.
type chores struct {
	create, retire []*corev1.Pod
	label          map[*corev1.Pod]string
	// silent are current pods that have not reported.
	silent []*corev1.Pod

	pods, warm, wanted int
	// trouble is that of a pod in the pool which may yet get warm.
	trouble *trouble
	again   time.Duration
}

func (c *chores) lookAgainIn(d time.Duration) {
	if d = max(d, time.Millisecond); c.again == 0 || d < c.again {
		c.again = d
	}
}

// abandoned names the idle pods whose last AgentRun was deleted, if no other can follow it:
// it had a thread of its own, or the whole thread was deleted.
func (o *operator) abandoned(ctx context.Context, b *blueprint) map[string]bool {
	var idle []member
	o.fleet.find(ctx, b.key(), func(m *member) bool {
		if m.is(control.StateIdle) && m.hasServed() && !m.leaving() {
			idle = append(idle, *m)
		}
		return false
	})
	names := map[string]bool{}
	for _, m := range idle {
		last, thread := m.report.Run.Run, runlog.Thread{Namespace: m.pod.Namespace, Key: m.thread()}
		if run, err := getRun(ctx, o.client, last); run != nil || err != nil || o.memory.knows(last) {
			continue
		}
		head, err := o.Log.Head(ctx, thread)
		names[m.pod.Name] = thread == runlog.ThreadOf(last.Namespace, b.sandbox.Name, last.UID) || err == nil && head.Checkpoint == ""
	}
	return names
}

func (f *fleet) review(ctx context.Context, b *blueprint, s *setback, abandoned map[string]bool) *chores {
	f.mu.Lock()
	defer f.mu.Unlock()
	members := f.list(ctx, b.key())
	c := &chores{label: map[*corev1.Pod]string{}, pods: len(members)}
	var pool []*member
	inThreads, justTaken := 0, 0
	for _, m := range members {
		if m.leaving() || f.unseen[addressOf(m.pod)] != nil && m.thread() != "" {
			continue
		}
		if m.report == nil {
			f.askForReport(addressOf(m.pod))
			c.lookAgainIn(recheck)
			if m.fits(b) && time.Since(m.added) > recheck {
				c.silent = append(c.silent, m.pod)
			}
		}
		if m.thread() != "" {
			inThreads++
			if left := refillDelay - time.Since(m.takenAt); left > 0 {
				justTaken++
				c.lookAgainIn(left)
			}
			f.reviewThreadPod(ctx, b, m, abandoned[m.pod.Name], c)
			continue
		}
		switch t := m.trouble(); {
		case !m.fits(b) && !m.mayBeBusy(), t.isFatal():
			if c.retire = append(c.retire, m.retire()); m.fits(b) && s.waitLeft() <= 0 {
				s.note(t)
			}
		case m.fits(b):
			pool, c.trouble = append(pool, m), cmp.Or(c.trouble, t)
		}
	}
	lifecycle := b.sandbox.Spec.Lifecycle
	c.wanted = max(min(int(lifecycle.Warm), int(lifecycle.MaxPods)-inThreads), 0)
	f.reviewPool(b, s, pool, justTaken, c)
	return c
}

func (f *fleet) reviewThreadPod(ctx context.Context, b *blueprint, m *member, abandoned bool, c *chores) {
	if m.pod.Labels[v1alpha1.LabelThread] != m.thread() {
		if wait := f.rush.wait(m.takenAt.Add(longestLabelWait)); wait > 0 {
			c.lookAgainIn(wait)
		} else {
			c.label[m.pod] = m.thread()
		}
	}
	if f.isNeeded(ctx, m) || m.is(control.StateBusy) && !hasStopped(m.pod) || m.mayBeBusy() {
		return
	}
	left := time.Until(m.idleSince.Add(b.sandbox.Spec.Lifecycle.IdleTimeout.Duration))
	if left <= 0 || abandoned || !m.hasServed() || !m.fits(b) || m.trouble().isFatal() {
		c.retire = append(c.retire, m.retire())
	} else {
		c.lookAgainIn(left)
	}
}

func (f *fleet) reviewPool(b *blueprint, s *setback, pool []*member, justTaken int, c *chores) {
	slices.SortStableFunc(pool, func(a, b *member) int { return b.readiness() - a.readiness() })
	for i, m := range pool {
		switch {
		case i >= int(b.sandbox.Spec.Lifecycle.Warm) && !m.mayBeBusy():
			c.retire = append(c.retire, m.retire())
		case m.is(control.StateIdle):
			if c.warm++; m.added.After(s.at) {
				*s = setback{revision: s.revision}
			}
		}
	}
	if c.warm >= c.wanted {
		*s = setback{revision: s.revision}
	}
	missing := min(c.wanted-len(pool)-justTaken, int(b.sandbox.Spec.Lifecycle.MaxPods)-c.pods)
	if missing <= 0 || b.missing != nil || len(f.lines[b.key()]) > 0 {
		return
	}
	if s.count > 0 {
		// While pods fail, one at a time finds out whether they still do.
		if left := s.waitLeft(); left > 0 || len(pool) > c.warm {
			c.lookAgainIn(max(left, time.Second))
			return
		}
		missing = 1
	}
	for range missing {
		c.create = append(c.create, f.add(b, "").pod)
	}
}
