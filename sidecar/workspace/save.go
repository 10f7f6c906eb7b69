package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/sidecar/diff"
	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/gitrepo"
	"runwire.dev/runwire/sidecar/snapshot"
)

// Save stores the state that Finish found, and returns a manifest that lacks only the session.
// It does not offer the Sink again what an earlier Save gave it: see [Workspace.ForgetSaved].
// A turn that is saved again, after a failure or a restart, is still compared with the one before it.
func (w *Workspace) Save(ctx context.Context, turn int, to checkpoint.Sink) (*checkpoint.Manifest, error) {
	w.work.Lock()
	defer w.work.Unlock()
	if turn != w.thread.Turn {
		w.thread.Earlier, w.thread.Turn = w.thread.Saved, turn
	}
	m := &checkpoint.Manifest{Commit: w.base.Commit, Ref: w.base.Ref, Pushed: maps.Clone(w.thread.Pushed)}
	for _, path := range sortedKeys(w.reverted) {
		m.Reverted = append(m.Reverted, []byte(path))
	}
	for _, folder := range w.base.Cloned {
		m.Cloned = append(m.Cloned, []byte(folder))
	}
	err := w.saveFiles(ctx, m, to)
	if err == nil {
		err = w.saveTurn(ctx, m, to)
	}
	if err == nil {
		err = w.saveGit(ctx, m, to)
	}
	if err == nil {
		w.thread.Saved = w.patch
		err = w.writeThread()
	}
	if err == nil {
		return m, nil
	}
	w.forgetSaved()
	if failure, ok := errors.AsType[*event.RunError](err); ok {
		return nil, failure
	}
	return nil, event.Failf(event.CodeCheckpointFailed, "cannot save the thread's checkpoint: %v. Check that NATS is up and has free space", err)
}

// ForgetSaved makes the next Save offer everything again. Call it if what a Sink took may not have been kept.
func (w *Workspace) ForgetSaved() {
	w.work.Lock()
	defer w.work.Unlock()
	w.forgetSaved()
}

func (w *Workspace) forgetSaved() {
	w.stored, w.gitSaver = map[gitrepo.ID]checkpoint.Content{}, snapshot.Saver{}
}

func (w *Workspace) saveFiles(ctx context.Context, m *checkpoint.Manifest, to checkpoint.Sink) error {
	stored := make(map[gitrepo.ID]checkpoint.Content, len(w.stored))
	store := func(v version) (*checkpoint.Content, error) {
		if !v.exists() {
			return nil, nil
		}
		c, ok := w.stored[v.ID]
		if !ok {
			loaded := w.load(v, w.maxPatch)
			if loaded.err != nil {
				return nil, loaded.err
			}
			blob, err := to.Put(ctx, bytes.NewReader(loaded.data))
			if err != nil {
				return nil, err
			}
			c = checkpoint.Content{Size: int64(len(loaded.data)), Blob: blob}
		}
		c.Mode = v.Mode
		stored[v.ID] = c
		return &c, nil
	}
	for _, e := range w.patch {
		before, beforeErr := store(e.Before)
		after, afterErr := store(e.After)
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return err
		}
		m.Files = append(m.Files, checkpoint.File{
			Path: []byte(e.Path), Before: before, After: after, Insertions: e.Stat.Insertions, Deletions: e.Stat.Deletions,
		})
	}
	w.stored = stored
	return nil
}

// saveTurn stores the diff that leads from the last saved patch's result to this patch's.
func (w *Workspace) saveTurn(ctx context.Context, m *checkpoint.Manifest, to checkpoint.Sink) error {
	steps := map[string]entry{}
	for _, e := range w.thread.Earlier {
		steps[e.Path] = entry{Before: e.After, After: e.Before}
	}
	for _, e := range w.patch {
		if earlier, ok := steps[e.Path]; ok {
			e = entry{Path: e.Path, Before: earlier.Before, After: e.After}
		}
		steps[e.Path] = e
	}
	var parts []io.Reader
	for _, path := range sortedKeys(steps) {
		step := steps[path]
		if step.Before == step.After {
			continue
		}
		if step.Text.Size == 0 {
			var text bytes.Buffer
			_, err := w.render(ctx, &text, path, w.load(step.Before, w.maxPatch), w.load(step.After, w.maxPatch))
			if err != nil {
				return err
			}
			if step.Text, err = w.spool.put("", text.Bytes()); err != nil {
				return err
			}
		}
		parts = append(parts, w.spool.reader(step.Text))
	}
	var err error
	if len(parts) > 0 {
		m.TurnPatch, err = to.Put(ctx, io.MultiReader(parts...))
	}
	return err
}

// saveGit stores the workspace's .git, but for what a new clone has as well.
func (w *Workspace) saveGit(ctx context.Context, m *checkpoint.Manifest, to checkpoint.Sink) (err error) {
	packs, _, _ := w.clonedParts()
	m.GitReplaced = w.repo == nil || slices.ContainsFunc(w.base.Packs, func(pack string) bool { return !slices.Contains(packs, pack) })
	w.gitSaver.Skip = func(path string, info disk.Info) bool {
		cloned := slices.Contains(w.base.Packs, path) || path == ".git/index" && info.Stamp == w.base.Index
		// A lock is left by a git that was killed, and would stop the next. Setup fetches submodules and LFS files again.
		return cloned && !m.GitReplaced || strings.HasSuffix(path, ".lock") ||
			w.repo != nil && (strings.HasPrefix(path, ".git/modules/") || strings.HasPrefix(path, ".git/lfs/"))
	}
	w.gitSaver.Withhold = func(data []byte) bool { return w.holdsSecret(data) && diff.IsText(data) }
	m.Git, err = w.gitSaver.Save(ctx, w.root, []string{".git"}, to)
	return err
}

// clonedParts lists the packs in the workspace's .git, and stamps its index.
func (w *Workspace) clonedParts() (packs []string, index disk.Stamp, err error) {
	const folder = ".git/objects/pack"
	dir, err := w.dir.Sub(folder)
	if err != nil {
		return nil, 0, err
	}
	defer dir.Close()
	packs, err = dir.Names()
	for i, name := range packs {
		packs[i] = folder + "/" + name
	}
	r, info, indexErr := w.dir.Open(".git/index")
	if indexErr == nil {
		r.Close()
	}
	return packs, info.Stamp, errors.Join(err, indexErr)
}
