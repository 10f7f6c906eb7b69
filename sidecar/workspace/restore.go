package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/gitrepo"
	"runwire.dev/runwire/sidecar/snapshot"
)

// restored is what Seal must put back after setup.
type restored struct {
	files []entry
	from  *checkpoint.Manifest
	blobs checkpoint.Source
}

// waitsForSetup reports whether path lies in a folder that setup needs to find empty.
func waitsForSetup(from *checkpoint.Manifest, path string) bool {
	return slices.ContainsFunc(from.Cloned, func(folder []byte) bool {
		return len(folder) == 0 || strings.HasPrefix(path, string(folder)+"/")
	})
}

func (w *Workspace) restore(ctx context.Context, from *checkpoint.Manifest, blobs checkpoint.Source) error {
	var files []entry
	for _, f := range from.Files {
		e := entry{Path: string(f.Path)}
		var err error
		if w.repo != nil {
			e.Before = w.top.lookup(e.Path).base
		} else {
			e.Before, err = w.download(ctx, blobs, f.Before)
		}
		if err == nil {
			e.After, err = w.download(ctx, blobs, f.After)
		}
		if err == nil && !waitsForSetup(from, e.Path) {
			err = w.place(e.Path, e.After)
		}
		if err != nil {
			return snapshot.RestoreError(e.Path, err)
		}
		files = append(files, e)
	}
	slices.SortFunc(files, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	w.restored, w.thread.Saved = &restored{files: files, from: from, blobs: blobs}, files
	w.adoptPatch(files)
	maps.Copy(w.thread.Pushed, from.Pushed)
	if waitsForSetup(from, ".git") {
		return nil
	}
	return w.restoreGit(ctx, from, blobs)
}

// download copies a blob to the spool.
func (w *Workspace) download(ctx context.Context, blobs checkpoint.Source, c *checkpoint.Content) (version, error) {
	if c == nil {
		return version{}, nil
	}
	if c.Size < 0 || c.Size > w.maxPatch {
		return version{}, disk.ErrTooLarge
	}
	r, err := blobs.Open(ctx, c.Blob)
	if err != nil {
		return version{}, err
	}
	data := bytes.NewBuffer(make([]byte, 0, c.Size+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(r, c.Size+1)); err != nil {
		return version{}, err
	} else if n != c.Size {
		return version{}, fmt.Errorf("it should have %d bytes, and does not", c.Size)
	}
	v := w.versionOf(c.Mode, data.Bytes())
	return v, w.spool.keep(content{version: v, data: data.Bytes()})
}

// place makes path hold v.
func (w *Workspace) place(path string, v version) error {
	if !v.exists() {
		return disk.Remove(w.root, path)
	}
	c := w.load(v, w.maxPatch)
	if c.err != nil {
		return c.err
	}
	return disk.Write(w.root, path, v.Mode, bytes.NewReader(c.data))
}

// reapply gives the restored paths the content and the baseline that the thread had.
func (w *Workspace) reapply(ctx context.Context) error {
	r := w.restored
	if w.restored = nil; r == nil {
		return nil
	}
	if waitsForSetup(r.from, ".git") {
		if err := w.restoreGit(ctx, r.from, r.blobs); err != nil {
			return err
		}
	} else if w.repo == nil {
		// If there is a .git, it is the agent's.
		base := w.base
		base.Cloned = slices.DeleteFunc(base.Cloned, func(folder string) bool { return folder == "" })
		w.setBaseline(base)
	}
	wanted := map[string]version{}
	for _, path := range r.from.Reverted {
		wanted[string(path)] = w.top.lookup(string(path)).base
	}
	for _, e := range r.files {
		f := w.top.add(e.Path, e.Before.exists())
		f.base, f.left, wanted[e.Path] = e.Before, e.Before, e.After
	}
	for _, path := range sortedKeys(wanted) {
		if w.top.lookup(path).now != wanted[path] {
			if err := w.place(path, wanted[path]); err != nil {
				return snapshot.RestoreError(path, err)
			}
		}
	}
	w.recordAll()
	return nil
}

// recordAll scans, and works out anew which paths are changed.
func (w *Workspace) recordAll() {
	w.check("")
	w.top.each(func(d *folder) {
		for name, f := range d.files {
			if f.now == f.left {
				continue
			}
			if f.now.exists() {
				w.check(disk.Join(d.path, name))
			} else {
				w.record(d, name, sighting{})
			}
		}
	})
}

// restoreGit lays the agent's .git over the new clone's objects.
func (w *Workspace) restoreGit(ctx context.Context, from *checkpoint.Manifest, blobs checkpoint.Source) error {
	var err error
	if from.GitReplaced {
		err = w.root.RemoveAll(".git")
	} else if len(from.Git) > 0 {
		entries, _ := fs.ReadDir(w.root.FS(), ".git")
		for _, e := range entries {
			if !slices.Contains([]string{"objects", "index", "config", "HEAD"}, e.Name()) {
				err = errors.Join(err, w.root.RemoveAll(".git/"+e.Name()))
			}
		}
	}
	if err != nil {
		return snapshot.RestoreError(".git", err)
	}
	if err := snapshot.Restore(ctx, w.root, from.Git, blobs); err != nil {
		return err
	}
	if slices.ContainsFunc(from.Git, func(f checkpoint.File) bool { return string(f.Path) == ".git/HEAD" }) {
		// This fails only where the agent put a file in a folder's place, which is then how it was.
		_ = gitrepo.MakeFolders(w.root, ".git")
	}
	return nil
}
