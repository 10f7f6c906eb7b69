package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/gitrepo"
)

// Resolve returns the commit of a branch, a tag or, for "", the remote's HEAD, with one look at the remote.
// A full commit id needs none. Without git it returns "".
func (w *Workspace) Resolve(ctx context.Context, ref string) (commit string, err error) {
	if w.repo == nil {
		return "", nil
	}
	found, err := w.repo.Resolve(ctx, ref)
	if err != nil {
		return "", err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refNames[ref] = found.Name
	return found.Commit, nil
}

// Prepare makes the workspace a clone at commit, writes Config.Files and, if from is not nil, restores a thread.
// The clone is on a branch if Resolve found ref to be one. Called again, it keeps only ignored files and node_modules.
func (w *Workspace) Prepare(ctx context.Context, ref, commit string, from *checkpoint.Manifest, blobs checkpoint.Source) error {
	w.stopFollowing()
	w.work.Lock()
	defer w.work.Unlock()
	if from != nil && (from.Commit != commit || (commit == "") != (w.repo == nil)) {
		return event.Failf(event.CodeCheckpointFailed,
			"the thread's checkpoint is based on commit %q, which does not fit the Sandbox's workspace.git. Start a new thread", from.Commit)
	}
	if err := errors.Join(os.RemoveAll(w.statePath(sealFile)), os.RemoveAll(w.statePath(threadFile))); err != nil {
		return err
	}
	if w.repo == nil && w.Sealed() {
		w.undoSetup()
	}
	w.reset()
	if w.repo != nil {
		if err := w.repo.Fetch(ctx, commit); err != nil {
			return err
		}
		if err := w.checkOut(ctx, ref, commit); err != nil {
			w.reset()
			return event.Failf(event.CodeCloneFailed, "cannot check out commit %s: %v. Check that the node has room for the repository", commit, err)
		}
	}
	for _, path := range sortedKeys(w.cfg.Files) {
		if err := disk.Write(w.root, filepath.Clean(path), w.fileMode(path), strings.NewReader(w.cfg.Files[path])); err != nil {
			return event.Failf(event.CodeInvalidSandbox, "cannot write %q of workspace.files: %v. Name a file inside the workspace", path, err)
		}
	}
	if from == nil {
		return nil
	}
	return w.restore(ctx, from, blobs)
}

// undoSetup lets setup run again in a workspace without git. What cannot be removed stays, as it may not be in the way.
func (w *Workspace) undoSetup() {
	entries, _ := fs.ReadDir(w.root.FS(), ".")
	for _, e := range entries {
		if kept := e.Name() == modulesFolder || w.top.ignores(e.Name(), e.IsDir()); !kept || slices.Contains(w.base.Cloned, "") {
			_ = w.root.RemoveAll(e.Name())
		}
	}
}

// fileMode keeps a script executable when Config.Files replaces it.
func (w *Workspace) fileMode(path string) uint32 {
	if w.top.lookup(filepath.Clean(path)).base.Mode == disk.ModeExecutable {
		return disk.ModeExecutable
	}
	return disk.ModeFile
}

func (w *Workspace) checkOut(ctx context.Context, ref, commit string) error {
	w.mu.Lock()
	at := gitrepo.Ref{Name: w.refNames[ref], Commit: commit}
	w.mu.Unlock()
	if err := w.repo.Checkout(ctx, w.root, at); err != nil {
		return err
	}

	base := baseline{Ref: ref, Commit: commit}
	var attributeFiles []gitrepo.Entry
	err := w.repo.Walk(ctx, commit, func(e gitrepo.Entry) {
		if e.Mode == gitrepo.ModeSubmodule {
			base.Submodules = append(base.Submodules, e.Path)
			return
		}
		if _, name := disk.Split(e.Path); name == ".gitattributes" && e.Mode != disk.ModeSymlink {
			attributeFiles = append(attributeFiles, e)
		}
		w.top.add(e.Path, true).base = version{e.Mode, e.ID}
	})
	if err != nil {
		return err
	}
	if base.Attributes, err = w.repo.UseAttributes(attributeFiles); err != nil {
		return err
	}
	if base.Packs, base.Index, err = w.clonedParts(); err != nil {
		return err
	}
	w.setBaseline(base)
	w.top.each(func(d *folder) {
		if err == nil {
			err = errors.Join(ctx.Err(), w.stampCheckout(d))
		}
	})
	return err
}

// stampCheckout notes d's files as git has just written them, so that Seal reads only those that setup touches.
// Where git may have converted them, the baseline is what is on disk, not what is in the commit.
func (w *Workspace) stampCheckout(d *folder) error {
	dir, err := w.dir.Sub(d.path)
	if err != nil {
		return err
	}
	defer dir.Close()
	for name, f := range d.files {
		info, err := dir.Stat(name)
		if err != nil {
			return err
		}
		if w.base.Attributes != (gitrepo.Attributes{}) {
			if seen := w.identify(dir, name, info); seen.version != f.base && seen.exists() && !seen.isUnread() {
				seen = w.read(dir, name, w.maxPatch)
				if err := errors.Join(seen.err, w.spool.keep(seen.content)); err != nil {
					return err
				}
				f.base = seen.version
			}
		}
		f.now, f.stamp = f.base, info.SettledStamp()
	}
	return nil
}

// Seal notes what files and setup have left, puts back restored files that setup overwrote, and starts watching.
func (w *Workspace) Seal(ctx context.Context) error {
	w.work.Lock()
	defer w.work.Unlock()
	w.startWatching(ctx, w.cfg.Probe)
	w.check("")
	err := w.noteSetup(ctx)
	if err == nil {
		w.sealed.Store(true)
		clear(w.locked)
		err = w.reapply(ctx)
	}
	if err == nil && w.repo != nil {
		err = w.repo.Warm()
	}
	if err == nil {
		err = errors.Join(w.writeThread(), w.writeSeal())
	}
	if err != nil {
		w.sealed.Store(false)
		if failure, ok := errors.AsType[*event.RunError](err); ok {
			return failure
		}
		return event.Failf(event.CodeSetupFailed, "cannot record the workspace after setup: %v. Check that the node has free disk space", err)
	}
	w.scanAt = never
	return nil
}

// noteSetup takes the files as they are now for what setup left and, without git, for the baseline.
func (w *Workspace) noteSetup(ctx context.Context) error {
	var err error
	base := w.base
	w.top.each(func(d *folder) {
		if d.cloned && (d != w.top || w.repo == nil) {
			base.Cloned = append(base.Cloned, d.path)
		}
		for name, f := range d.files {
			if w.repo == nil && err == nil && !d.ignores(name, false) {
				seen := w.read(w.dir, disk.Join(d.path, name), w.maxPatch)
				f.base, f.now, f.stamp = seen.version, seen.version, seen.info.SettledStamp()
				err = errors.Join(ctx.Err(), w.spool.keep(seen.content))
			}
			f.left = f.now
		}
	})
	slices.Sort(base.Cloned)
	w.setBaseline(base)
	return err
}
