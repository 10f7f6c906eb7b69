package workspace

import (
	"context"
	"maps"
	"strings"

	"runwire.dev/runwire/event"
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

// skip notes a node_modules folder that is not looked into.
func (w *Workspace) skip(folder string) {
	if _, known := w.skipped[folder]; !known {
		w.skipped[folder], w.searched = nil, 0
	}
}

// skippedFolder returns the skipped folder that path lies in, or "".
func (w *Workspace) skippedFolder(path string) string {
	for end := range len(path) {
		if folder := path[:end]; path[end] == '/' && strings.HasSuffix(folder, modulesFolder) {
			if _, skipped := w.skipped[folder]; skipped {
				return folder
			}
		}
	}
	return ""
}

// readIndex tracks the hidden files that are in the workspace's git index, and notes those in
// skipped folders. An index that cannot be read has none.
func (w *Workspace) readIndex(ctx context.Context) {
	maps.DeleteFunc(w.skipped, func(folder string, _ []string) bool { return !w.listable(folder) })
	if len(w.hidden)+len(w.skipped) == 0 {
		return
	}
	var index disk.Info
	dir, err := w.dir.Sub(".git")
	if err == nil {
		defer dir.Close()
		index, _ = dir.Stat("index")
	}
	if index.Mode != 0 && index.Stamp == w.searched {
		return
	}
	for folder := range w.skipped {
		w.skipped[folder] = nil
	}
	if w.searched = 0; index.Mode == 0 || index.Stamp == w.base.Index {
		return
	}
	paths, err := gitrepo.Staged(ctx, dir, w.statePath("staged"), w.base.Commit, func(path string) bool {
		return w.hidden[path] || w.skippedFolder(path) != ""
	})
	if err != nil {
		return
	}
	w.searched = index.SettledStamp()
	for _, path := range paths {
		if folder := w.skippedFolder(path); folder != "" {
			w.skipped[folder] = append(w.skipped[folder], path)
		} else {
			w.adopted[path] = true
			w.check(path)
		}
	}
}

// maxNamedInSkipped is how many files of a skipped folder are named. With more, the folder is.
const maxNamedInSkipped = 100

// omitSkipped names what the agent has staged in skipped folders. It cannot go into the patch:
// nothing there is known to be the agent's work, and not what setup installed.
func (w *Workspace) omitSkipped(omitted map[string]event.OmitReason) {
	for folder, paths := range w.skipped {
		if len(paths) > maxNamedInSkipped {
			paths = []string{folder}
		}
		for _, path := range paths {
			omitted[path] = event.OmitNodeModules
		}
	}
}
