package workspace

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/watch"
)

const (
	// A file that stays open is looked at after a quiet period, or after longestWait if it has none.
	quietPeriod = 50 * time.Millisecond
	longestWait = time.Second
	// Without a watcher, scans rest for at least scanRest, and for scanRestFactor times as long as they take.
	scanRest       = 100 * time.Millisecond
	scanRestFactor = 10
)

// occasion ranks the moments at which the tree catches up with the disk, from the rarest to the most frequent.
type occasion int

const (
	never occasion = iota
	atFinish
	atSync
	atOnce
)

// deadline says when to look at a path, and since when it has waited.
type deadline struct{ since, at time.Time }

// turn is the state of one Begin … Finish.
type turn struct {
	emit   func(event.Event)
	paces  map[string]pace
	urgent bool // nothing may be postponed
	cancel context.CancelFunc
	done   chan struct{}
}

// Begin starts a turn, and reports what changed since the last one. emit is called by one goroutine
// at a time, may block, must not call Sync, and is not called after Finish returns.
func (w *Workspace) Begin(emit func(event.Event)) {
	w.stopFollowing()
	w.work.Lock()
	defer w.work.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	w.turn = &turn{emit: emit, paces: map[string]pace{}, cancel: cancel, done: make(chan struct{})}
	go w.follow(ctx, w.turn.done)
}

// Sync returns once each write made before the call has been emitted.
func (w *Workspace) Sync() {
	w.work.Lock()
	defer w.work.Unlock()
	if w.turn != nil {
		w.catchUp(atSync)
	}
}

func (w *Workspace) follow(ctx context.Context, done chan<- struct{}) {
	defer close(done)
	for ctx.Err() == nil {
		ready, alarm := w.step()
		select {
		case <-ready:
		case <-alarm:
		case <-ctx.Done():
		}
	}
}

// step catches up, and returns what to wait for. With a watcher and nothing due, that is no timer at all.
func (w *Workspace) step() (ready <-chan struct{}, alarm <-chan time.Time) {
	w.work.Lock()
	defer w.work.Unlock()
	start := time.Now()
	w.catchUp(atOnce)
	if w.watcher == nil {
		return nil, time.After(max(scanRest, scanRestFactor*time.Since(start)))
	}
	var next time.Time
	for _, due := range w.due {
		if next.IsZero() || due.at.Before(next) {
			next = due.at
		}
	}
	if !next.IsZero() {
		alarm = time.After(time.Until(next))
	}
	return w.watcher.Ready(), alarm
}

func (w *Workspace) stopFollowing() {
	w.work.Lock()
	t := w.turn
	w.work.Unlock()
	if t != nil {
		t.cancel()
		<-t.done
	}
}

// catchUp looks at the paths that are due, or at all that wait if the occasion is a Sync or the Finish.
func (w *Workspace) catchUp(on occasion) {
	all := on != atOnce
	if w.turn != nil {
		w.turn.urgent = all
	}
	if w.watcher != nil {
		w.watcher.Drain(w.notice)
		w.checkDue(all)
	}
	if w.watcher == nil || w.scanAt >= on {
		w.check("")
		w.scanAt = never
	}
	// New ignore rules may have added paths.
	w.checkDue(all)
}

func (w *Workspace) notice(path string, kind watch.Kind) {
	now := time.Now()
	switch kind {
	case watch.Overflow:
		w.scanAt = atOnce
	case watch.Writing:
		due, waiting := w.due[path]
		if !waiting {
			due.since = now
		}
		due.at = now.Add(min(quietPeriod, longestWait-now.Sub(due.since)))
		w.due[path] = due
	case watch.FolderMode:
		// Most of these are new times, as from tar, and are not worth a scan.
		if d := w.top.find(path); d == nil || !d.unreadable && w.listable(path) {
			return
		}
		fallthrough
	case watch.Done:
		w.due[path] = deadline{since: now, at: now}
	}
}

func (w *Workspace) listable(path string) bool {
	dir, err := w.dir.Sub(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Stat(".")
	return err == nil
}

func (w *Workspace) checkDue(all bool) {
	if len(w.due) == 0 {
		return
	}
	var paths []string
	now := time.Now()
	for path, due := range w.due {
		if all || !due.at.After(now) {
			paths = append(paths, path)
			delete(w.due, path)
		}
	}
	if len(w.due) == 0 && len(paths) > 1000 {
		w.due = map[string]deadline{} // ranging over a map costs as much as it ever held
	}
	slices.SortFunc(paths, rulesFirst)
	for _, path := range paths {
		w.check(path)
	}
}

// startWatching leaves the watcher nil where the agent's writes would raise no events.
func (w *Workspace) startWatching(ctx context.Context, probe func(context.Context, string) error) {
	w.stopWatching()
	watcher, err := w.newWatcher()
	if err != nil {
		return
	}
	heard := probe == nil
	if name := ".runwire-probe-" + rand.Text(); !heard && watcher.Add("", w.dir) == nil && probe(ctx, name) == nil {
		watcher.Drain(func(path string, _ watch.Kind) { heard = heard || path == name })
	}
	if w.watcher = watcher; !heard {
		w.stopWatching()
	}
}

func (w *Workspace) stopWatching() {
	if w.watcher != nil {
		w.watcher.Close()
		w.watcher = nil
	}
}
