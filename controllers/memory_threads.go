package controllers

import (
	"slices"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
)

// place is where a run stands in its thread: those that have a pod come first, and then the oldest.
// A deleted run keeps its place until its log has ended, as the next one needs its checkpoint.
type place struct {
	thread runlog.Thread
	hasPod bool
	ticket ticket
}

func (n *notes) compare(other place) int {
	switch {
	case n.place.hasPod == other.hasPod:
		return n.place.ticket.compare(other.ticket)
	case n.place.hasPod:
		return -1
	}
	return 1
}

// file gives a run that is known its place in its thread.
func (m *runMemory) file(run *v1alpha1.AgentRun) {
	m.update(idOf(run), func(n *notes) { m.refile(n, run) })
}

func (m *runMemory) refile(n *notes, run *v1alpha1.AgentRun) {
	at := place{threadOf(run), n.place.hasPod || run.Status.Pod != "", ticket{idOf(run), run.CreationTimestamp.Time, n.seen}}
	if run.ThreadID() == "" || at.thread == n.place.thread && at.hasPod == n.place.hasPod {
		return
	}
	m.unfile(n)
	i, _ := slices.BinarySearchFunc(m.threads[at.thread], at, (*notes).compare)
	n.place, m.threads[at.thread] = at, slices.Insert(m.threads[at.thread], i, n)
}

func (m *runMemory) unfile(n *notes) {
	thread := n.place.thread
	if i, found := slices.BinarySearchFunc(m.threads[thread], n.place, (*notes).compare); found {
		m.threads[thread] = slices.Delete(m.threads[thread], i, i+1)
	}
	if len(m.threads[thread]) == 0 {
		delete(m.threads, thread)
	}
}

// holdsThread is false once a run has ended, unless NATS may since have lost what it left.
func (n *notes) holdsThread(now runlog.Moment) bool {
	return n.ended.IsZero() || now.BrokeSince(n.ended)
}

// first returns the run whose turn it is.
func (m *runMemory) first(thread runlog.Thread, now runlog.Moment) (runlog.Run, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range m.threads[thread] {
		if n.holdsThread(now) {
			return n.place.ticket.run, true
		}
	}
	return runlog.Run{}, false
}

// before returns the nearest run that this one waits for.
func (m *runMemory) before(id runlog.Run, now runlog.Moment) (before runlog.Run, found bool) {
	m.update(id, func(own *notes) {
		runs := m.threads[own.place.thread]
		i, _ := slices.BinarySearchFunc(runs, own.place, (*notes).compare)
		for _, n := range slices.Backward(runs[:i]) {
			if n.holdsThread(now) {
				before, found = n.place.ticket.run, true
				return
			}
		}
	})
	return before, found
}

// isAheadOfItsTurn reports whether the run's acceptedAt must wait for that of the run before it.
// Among runs created in one second, a new controller puts those that have one first.
func (m *runMemory) isAheadOfItsTurn(id runlog.Run, now runlog.Moment) (ahead bool) {
	if before, found := m.before(id, now); found {
		m.update(before, func(n *notes) {
			own := m.runs[id]
			ahead = own != nil && !own.accepted && !n.accepted && n.place.ticket.created.Equal(own.place.ticket.created)
		})
	}
	return ahead
}

// unacceptedAfter returns the next run of a thread, if its status may have waited for this one's.
func (m *runMemory) unacceptedAfter(id runlog.Run) (next runlog.Run, found bool) {
	m.update(id, func(own *notes) {
		runs := m.threads[own.place.thread]
		i, _ := slices.BinarySearchFunc(runs, own.place, (*notes).compare)
		if found = own.accepted && i+1 < len(runs) && !runs[i+1].accepted; found {
			next = runs[i+1].place.ticket.run
		}
	})
	return next, found
}

// ended returns the runs at the front of a thread that have ended, and are not finished yet.
func (m *runMemory) ended(thread runlog.Thread) (runs []runlog.Run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range m.threads[thread] {
		if n.ended.IsZero() {
			break
		}
		runs = append(runs, n.place.ticket.run)
	}
	return runs
}

func (m *runMemory) hasRuns(thread runlog.Thread) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.threads[thread]) > 0
}
