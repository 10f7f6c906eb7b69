package controllers

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
)

// runMemory holds what the controller knows of unfinished runs ahead of its cache.
// None of it is needed after a restart.
type runMemory struct {
	mu   sync.Mutex
	runs map[runlog.Run]*notes
	// threads holds each thread's runs in the order of their turns.
	threads  map[runlog.Thread][]*notes
	lastSeen time.Time
}

type notes struct {
	// These are guarded by runMemory.mu.
	seen       time.Time
	deleted    *v1alpha1.AgentRun // as it was last seen
	ended      runlog.Moment      // since when its thread can go on
	accepted   bool               // its status holds seen
	reportedBy string             // the pod that says it has the run
	place      place
	podEnd     *trouble // from the last that was seen of its pod

	// Only the run's own reconcile uses the rest.
	finished     bool // its final status is written
	opened       bool // its log has been looked at, or written to
	progress     string
	owner        string
	author       runlog.Author
	timeout      time.Duration
	offeredTo    string
	offeredAt    time.Time
	offeredOn    runlog.Moment
	doubtingFrom time.Time
	offeredTail  runlog.Tail
	stoppingFrom time.Time
	podTrouble   *trouble
	sessionNoted string
	ending       event.Event
	recorded     runlog.Moment // when all that follows from the ending was written
}

func newRunMemory() *runMemory {
	return &runMemory{runs: map[runlog.Run]*notes{}, threads: map[runlog.Thread][]*notes{}}
}

// noteSeen reports whether the run is new to this controller.
func (m *runMemory) noteSeen(run *v1alpha1.AgentRun) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.runs[idOf(run)]; n != nil {
		n.accepted = n.accepted || run.Status.AcceptedAt != nil
		m.refile(n, run)
		return false
	}
	// The status keeps microseconds, and no two runs may share one.
	if now := time.Now().Truncate(time.Microsecond); now.After(m.lastSeen) {
		m.lastSeen = now
	} else {
		m.lastSeen = m.lastSeen.Add(time.Microsecond)
	}
	n := &notes{seen: m.lastSeen}
	if run.Status.AcceptedAt != nil {
		n.seen, n.accepted = run.Status.AcceptedAt.Time, true
	}
	m.runs[idOf(run)] = n
	m.refile(n, run)
	return true
}

func (m *runMemory) noteDeleted(run *v1alpha1.AgentRun) {
	m.noteSeen(run)
	m.update(idOf(run), func(n *notes) { n.deleted = run })
}

func (m *runMemory) update(id runlog.Run, change func(*notes)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.runs[id]; n != nil {
		change(n)
	}
}

// of returns nil for a run that has finished, or that no watch has shown yet.
func (m *runMemory) of(id runlog.Run) (n *notes, deleted *v1alpha1.AgentRun) {
	m.update(id, func(found *notes) { n, deleted = found, found.deleted })
	return n, deleted
}

func (m *runMemory) knows(id runlog.Run) bool {
	n, _ := m.of(id)
	return n != nil
}

func (m *runMemory) forget(id runlog.Run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.runs[id]; n != nil {
		m.unfile(n)
		delete(m.runs, id)
	}
}

func (m *runMemory) all() []runlog.Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.runs))
}

// ticket is a run's place in any queue.
type ticket struct {
	run           runlog.Run
	created, seen time.Time
}

func (t ticket) compare(other ticket) int {
	return cmp.Or(t.created.Compare(other.created), t.seen.Compare(other.seen), cmp.Compare(t.run.UID, other.run.UID))
}

// ticket puts a run that the cache has, but its handler has not yet, behind all that were seen.
func (m *runMemory) ticket(run *v1alpha1.AgentRun) ticket {
	t := ticket{run: idOf(run), created: run.CreationTimestamp.Time, seen: time.Now().Add(time.Hour)}
	m.update(t.run, func(n *notes) { t.seen = n.seen })
	return t
}
