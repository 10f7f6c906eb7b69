package workspace

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/diff"
)

// Each diff is against the baseline, so a file that is written without pause would fill the run's log.
// Once a file's events have cost freeBytes in a turn, they are held to pacedBytesPerSecond, or to one a second.
const (
	freeBytes           = 1 << 20
	pacedBytesPerSecond = 32 << 10
	eventBytes          = 256
	// Hashing this many bytes counts as sending one.
	hashedPerByte = 256
)

type pace struct {
	spent int64
	next  time.Time
}

// The diffs of files whose content is not shown.
var notes = map[event.OmitReason]string{
	event.OmitTooLarge:    fmt.Sprintf("File too large to show here (over %d MiB)", MaxLiveBytes>>20),
	event.OmitSecret:      "File left out: it holds the value of a Secret",
	event.OmitUnreadable:  "File left out: it cannot be read",
	event.OmitInvalidPath: "File left out: git refuses its name",
}

// announce emits the events for a path that held was and now holds what was seen.
func (w *Workspace) announce(path string, was version, seen sighting, withDiff bool) {
	t := w.turn
	if t == nil {
		return
	}
	cost := int64(eventBytes)
	if !seen.ignored {
		cost += seen.info.Size / hashedPerByte
	}
	if w.cfg.Events && !w.silenced.Excludes(path) {
		op, name := event.FileChange, event.Workspace+"/"+path
		if !was.exists() {
			op = event.FileCreate
		} else if !seen.exists() {
			op = event.FileDelete
		}
		t.emit(event.NewCustom(event.SandboxFile{Type: op, Path: name, Timestamp: time.Now().UnixMilli()}))
		if w.cfg.Diff && withDiff {
			text := w.liveDiff(path, seen)
			t.emit(event.NewCustom(event.SandboxFileDiff{Path: name, Diff: text}))
			cost += int64(len(text))
		}
	}

	p := t.paces[path]
	if p.spent += cost; p.spent > freeBytes {
		p.next = time.Now().Add(max(time.Second, time.Duration(cost)*time.Second/pacedBytesPerSecond))
	}
	t.paces[path] = p
}

// postpone reports whether path has had its share of events for now, and then schedules a later look.
func (w *Workspace) postpone(path string) bool {
	if w.turn == nil || w.turn.urgent {
		return false
	}
	next, now := w.turn.paces[path].next, time.Now()
	if next.After(now) {
		w.due[path] = deadline{since: now, at: next}
	}
	return next.After(now)
}

func (w *Workspace) liveDiff(path string, seen sighting) string {
	c, changed := w.changes[path]
	if !changed {
		return ""
	}
	before, after := w.load(c.before, MaxLiveBytes), seen.content
	reason := w.objection(path, before, after)
	if reason != "" {
		return diff.Note(path, notes[reason])
	}
	var out bytes.Buffer
	if _, err := w.render(context.Background(), &out, path, before, after); err != nil {
		return diff.Note(path, notes[event.OmitUnreadable])
	}
	return out.String()
}
