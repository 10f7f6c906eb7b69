package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/diff"
)

// Patch is all that the thread has changed, against its baseline.
type Patch struct {
	// Diff is for git apply. It is valid UTF-8.
	Diff    string
	Changes event.Changes
	Omitted []event.OmittedFile
}

// entry is one file of a patch. Its new content and its diff are in the spool.
type entry struct {
	Path          string
	Before, After version
	Text          span
	Stat          diff.Stat
}

// Finish ends the turn, emits its last events and returns the patch. Call it once the agent's processes have ended.
func (w *Workspace) Finish(ctx context.Context) (*Patch, error) {
	w.stopFollowing()
	w.work.Lock()
	defer w.work.Unlock()
	if !w.Sealed() {
		w.turn = nil
		return nil, event.Failf(event.CodePatchFailed, "there is no patch, because the workspace never became ready")
	}
	w.catchUp(atFinish)
	w.readIndex(ctx)
	w.turn = nil
	patch, err := w.buildPatch(ctx)
	if err != nil {
		return nil, event.Failf(event.CodePatchFailed, "cannot make the run's patch: %v. Check that the node has free disk space", err)
	}
	return patch, nil
}

func (w *Workspace) buildPatch(ctx context.Context) (*Patch, error) {
	entries, omitted, err := w.chooseEntries(ctx)
	if err != nil {
		return nil, err
	}
	w.patch, w.omitted = entries, sortedKeys(omitted)
	w.releaseUnchanged()
	w.adoptPatch(entries)

	patch := &Patch{Changes: event.Changes{Files: len(entries)}}
	for _, path := range w.omitted {
		patch.Omitted = append(patch.Omitted, event.OmittedFile{Path: path, Reason: omitted[path]})
	}
	var size int64
	for _, e := range entries {
		size += e.Text.Size
		patch.Changes.Insertions += e.Stat.Insertions
		patch.Changes.Deletions += e.Stat.Deletions
	}
	var text strings.Builder
	text.Grow(int(size))
	buf := make([]byte, 64<<10)
	for _, e := range entries {
		if _, err := io.CopyBuffer(&text, w.spool.reader(e.Text), buf); err != nil {
			return nil, err
		}
	}
	patch.Diff = text.String()
	return patch, nil
}

// chooseEntries fills the patch from the smallest file up, and reads only what the last patch lacks.
func (w *Workspace) chooseEntries(ctx context.Context) ([]entry, map[string]event.OmitReason, error) {
	changes, obstacles := maps.Clone(w.changes), map[string][]string{}
	for path, c := range w.changes {
		if c.before.exists() {
			continue
		}
		// If setup deleted what stood in a new file's way, the patch has to as well.
		for _, obstacle := range w.top.inTheWay(path) {
			changes[obstacle] = change{before: w.top.lookup(obstacle).base}
			obstacles[path] = append(obstacles[path], obstacle)
		}
	}
	paths := slices.SortedFunc(maps.Keys(changes), func(a, b string) int {
		ca, cb := changes[a], changes[b]
		return cmp.Or(cmp.Compare(ca.rank(), cb.rank()), strings.Compare(a, b))
	})

	var entries []entry
	omitted := map[string]event.OmitReason{}
	for path, d := range w.locked {
		if !d.ignored || d.tracked {
			omitted[cmp.Or(path, ".")] = event.OmitUnreadable
		}
	}
	w.omitSkipped(omitted)
	room := w.maxPatch
	for _, path := range paths {
		var reason event.OmitReason
		for _, obstacle := range obstacles[path] {
			reason = cmp.Or(reason, omitted[obstacle])
		}
		c := changes[path]
		e, known := findEntry(w.patch, path)
		if known = known && e.After == c.after && e.Text.Size <= room; !known && reason == "" {
			var err error
			if e, reason, err = w.newEntry(ctx, path, c, room); err != nil {
				return nil, nil, err
			}
		}
		if reason != "" {
			omitted[path] = reason
		} else if e.Before != e.After {
			entries = append(entries, e)
			room -= e.Text.Size
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, omitted, nil
}

// rank orders changes by size, with deletions first because new files may depend on them.
func (c change) rank() int64 {
	if !c.after.exists() {
		return -1
	}
	return c.size
}

// newEntry diffs one file, unless there is a reason to leave it out, such as a diff of more than room bytes.
func (w *Workspace) newEntry(ctx context.Context, path string, c change, room int64) (entry, event.OmitReason, error) {
	limit := w.maxPatch
	if !c.before.exists() {
		limit = room
	}
	before, after := w.load(c.before, w.maxPatch), content{}
	if c.after.exists() {
		after = w.read(w.dir, path, limit).content
	}
	if errors.Is(before.err, errStore) || ctx.Err() != nil {
		return entry{}, "", cmp.Or(ctx.Err(), before.err)
	}
	if reason := w.objection(path, before, after); reason != "" {
		return entry{}, reason, nil
	}
	var text bytes.Buffer
	stat, err := w.render(ctx, &text, path, before, after)
	if err != nil {
		return entry{}, "", err
	}
	if int64(text.Len()) > room {
		return entry{}, event.OmitTooLarge, nil
	}
	at, err := w.spool.put("", text.Bytes())
	return entry{Path: path, Before: before.version, After: after.version, Text: at, Stat: stat}, "", errors.Join(err, w.spool.keep(after))
}

func findEntry(entries []entry, path string) (entry, bool) {
	i, found := slices.BinarySearchFunc(entries, path, func(e entry, path string) int { return strings.Compare(e.Path, path) })
	if !found {
		return entry{}, false
	}
	return entries[i], true
}
