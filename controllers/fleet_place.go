package controllers

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/controllers/podspec"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
)

// placement is the answer to a run that needs a pod.
type placement struct {
	// member is nil if the Sandbox is at maxPods.
	member *member
	// create is set if member's pod is still to be created.
	create bool
	retire []*corev1.Pod
	// ahead counts the runs that wait before this one.
	ahead int
}

// place finds the pod for the run whose turn it is: its thread's, one from the pool, or a new one.
func (f *fleet) place(ctx context.Context, b *blueprint, t ticket, thread runlog.Thread) placement {
	f.mu.Lock()
	defer f.mu.Unlock()
	var p placement
	members := f.list(ctx, b.key())
	var pool []*member
	for _, m := range members {
		switch {
		case m.leaving():
		case m.thread() == "":
			if m.fits(b) && !m.trouble().isFatal() {
				pool = append(pool, m)
			}
		case m.thread() != thread.Key:
		// A pod that fails the run that took it is not replaced: the next would fail alike.
		case m.is(control.StateBusy), m.mayBeBusy(), m.fits(b) && (m.takenBy == t.run || !m.trouble().isFatal()):
			p.member = new(*m)
			return p
		default:
			p.retire = append(p.retire, m.retire())
		}
	}

	room := int(b.sandbox.Spec.Lifecycle.MaxPods) - len(members)
	if p.ahead = f.joinLocked(b.key(), t); p.ahead >= len(pool)+max(room, 0) {
		// Only the first in line is woken when a pod falls idle, so it makes room for all.
		p.retire = append(p.retire, f.makeRoom(ctx, members, len(f.lines[b.key()])-len(pool)-room)...)
		return p
	}
	f.leaveLocked(b.key(), t)
	var m *member
	if p.create = len(pool) == 0; p.create {
		m = f.add(b, thread.Key)
	} else {
		m = slices.MaxFunc(pool, func(a, b *member) int { return a.readiness() - b.readiness() })
	}
	m.promised, m.takenBy, m.takenAt = thread.Key, t.run, time.Now()
	p.member = new(*m)
	return p
}

// mayBeBusy is true of a running pod that has not yet reported to a controller that just started.
func (m *member) mayBeBusy() bool {
	return m.report == nil && m.pod.Status.Phase == corev1.PodRunning && endOf(m.pod) == nil
}

func (m *member) readiness() int {
	switch {
	case m.is(control.StateIdle):
		return 2
	case m.is(control.StateWarming):
		return 1
	}
	return 0
}

func (m *member) retire() *corev1.Pod {
	m.retiring = true
	return m.pod
}

// makeRoom retires the threads' pods that have been idle longest, until count pods are leaving.
func (f *fleet) makeRoom(ctx context.Context, members []*member, count int) (retire []*corev1.Pod) {
	var idle []*member
	for _, m := range members {
		if m.leaving() {
			count--
		} else if m.thread() != "" && m.is(control.StateIdle) && !f.isNeeded(ctx, m) {
			idle = append(idle, m)
		}
	}
	slices.SortFunc(idle, func(a, b *member) int { return a.idleSince.Compare(b.idleSince) })
	for _, m := range idle[:max(min(count, len(idle)), 0)] {
		retire = append(retire, m.retire())
	}
	return retire
}

// isNeeded reports whether the pod's thread has a run to come. That run then decides its fate.
func (f *fleet) isNeeded(ctx context.Context, m *member) bool {
	// Just after a start, the cache has runs that the memory has not been told of.
	return f.memory.hasRuns(runlog.Thread{Namespace: m.pod.Namespace, Key: m.thread()}) ||
		len(f.unfinishedRuns(ctx, m.pod.Namespace, indexThread, m.thread())) > 0
}

// add counts a pod that the caller is about to create. The caller holds the lock.
func (f *fleet) add(b *blueprint, thread string) *member {
	const maxPrefix, suffixLength = 54, 8 // a pod's name is its host name, and so at most 63
	prefix := strings.TrimRight(b.sandbox.Name[:min(len(b.sandbox.Name), maxPrefix)], "-")
	pod := podspec.Pod(b.sandbox, prefix+"-"+utilrand.String(suffixLength), f.Pods)
	pod.Labels[v1alpha1.LabelRevision] = b.revision
	if thread != "" {
		pod.Labels[v1alpha1.LabelThread] = thread
	}
	m := &member{pod: pod, added: time.Now()}
	f.members[addressOf(pod)], f.unseen[addressOf(pod)] = m, m
	return m
}
