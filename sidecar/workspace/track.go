package workspace

import (
	"context"
	"maps"

	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/gitrepo"
)

// ignores reports whether the file of that name in d is untracked, and ignored by the .gitignore files.
func (w *Workspace) ignores(d *folder, name string) bool {
	if f := d.files[name]; f != nil && f.base.exists() {
		return false
	}
	return d.ignores(name, false) && !w.adopted[disk.Join(d.path, name)]
}

// adoptPatch tracks the new files of a patch, as a commit would.
func (w *Workspace) adoptPatch(patch []entry) {
	for _, e := range patch {
		if !e.Before.exists() {
			w.adopted[e.Path] = true
		}
	}
}

// releaseUnchanged stops tracking the adopted files that the agent has deleted or put back.
func (w *Workspace) releaseUnchanged() {
	maps.DeleteFunc(w.adopted, func(path string, _ bool) bool {
		_, changed := w.changes[path]
		return !changed
	})
}

// setHidden notes whether path has a change that only a .gitignore keeps out of the patch.
func (w *Workspace) setHidden(path string, hidden bool) {
	if !hidden {
		delete(w.hidden, path)
	} else if !w.hidden[path] {
		w.hidden[path], w.searched = true, 0
	}
}

// adoptStaged tracks the hidden files that are in the workspace's git index. An index that cannot be read has none.
func (w *Workspace) adoptStaged(ctx context.Context) {
	if len(w.hidden) == 0 {
		return
	}
	dir, err := w.dir.Sub(".git")
	if err != nil {
		return
	}
	defer dir.Close()
	index, _ := dir.Stat("index")
	if index.Mode == 0 || index.Stamp == w.base.Index || index.Stamp == w.searched {
		return
	}
	paths, err := gitrepo.Staged(ctx, dir, w.statePath("staged"), w.base.Commit, w.hidden)
	if err != nil {
		return
	}
	w.searched = index.SettledStamp()
	for _, path := range paths {
		w.adopted[path] = true
		w.check(path)
	}
}
