package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/diff"
	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/gitrepo"
)

// content is a version with its bytes, or with the reason that it lacks them.
type content struct {
	version
	data []byte
	err  error
}

// sighting is what one look at a path found.
type sighting struct {
	content
	info    disk.Info
	ignored bool
}

// identify hashes a file, and keeps its bytes if they are few enough for a live diff.
func (w *Workspace) identify(dir disk.Dir, name string, info disk.Info) sighting {
	if info.Size <= MaxLiveBytes {
		if seen := w.read(dir, name, MaxLiveBytes); !errors.Is(seen.err, disk.ErrTooLarge) {
			return seen
		}
	}
	r, opened, err := dir.Open(name)
	if err != nil {
		return failedSighting(dir, name, err)
	}
	defer r.Close()
	seen := sighting{info: opened, content: content{version: unread(opened), err: disk.ErrTooLarge}}
	if opened.Size <= w.maxPatch {
		h := gitrepo.NewBlobHash(w.base.Commit, opened.Size)
		if _, err := io.Copy(h, r); err != nil {
			return failedSighting(dir, name, err)
		}
		seen.ID = gitrepo.ID(h.Sum(nil))
	}
	return seen
}

// read takes the file at path from the disk.
func (w *Workspace) read(dir disk.Dir, path string, limit int64) sighting {
	data, info, err := dir.ReadFile(path, limit)
	if err != nil {
		return failedSighting(dir, path, err)
	}
	return sighting{info: info, content: content{version: w.versionOf(info.Mode, data), data: data}}
}

func failedSighting(dir disk.Dir, path string, err error) sighting {
	if errors.Is(err, fs.ErrNotExist) {
		return sighting{}
	}
	info := disk.Info{Mode: disk.ModeFile}
	parent, name := disk.Split(path)
	if dir, err := dir.Sub(parent); err == nil {
		if found, _ := dir.Stat(name); found.Mode != 0 {
			info = found
		}
		dir.Close()
	}
	return sighting{info: info, content: content{version: unread(info), err: err}}
}

func (w *Workspace) versionOf(mode uint32, data []byte) version {
	h := gitrepo.NewBlobHash(w.Commit(), int64(len(data)))
	h.Write(data)
	return version{mode, gitrepo.ID(h.Sum(nil))}
}

// errStore marks a fault in the sidecar's own storage, as against one in the agent's files.
var errStore = errors.New("the sidecar's store failed")

// load takes a version from the baseline, or from an earlier patch.
func (w *Workspace) load(v version, limit int64) content {
	c := content{version: v}
	at, spooled := w.spool.find(v.ID)
	switch {
	case !v.exists():
	case v.isUnread(), at.Size > limit:
		c.err = disk.ErrTooLarge
	case spooled:
		c.data, c.err = disk.ReadAll(w.spool.reader(at), at.Size)
	case w.repo != nil:
		c.data, c.err = w.repo.Blob(v.ID, limit)
	default:
		c.err = fmt.Errorf("it lacks object %s", v.ID)
	}
	if c.err != nil && !errors.Is(c.err, disk.ErrTooLarge) {
		c.err = fmt.Errorf("%w: %w", errStore, c.err)
	}
	return c
}

// git apply refuses a whole patch for one name that some file system could take for git's own.
var (
	gitFolderName  = regexp.MustCompile(`(?i)(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])`)
	gitModulesName = regexp.MustCompile(`(?i)(^|[/\\])(\.gitmodules|gitmod~[1-4])[. ]*($|[/:])`)
)

// objection returns the reason, if there is one, that a change may not be shown.
func (w *Workspace) objection(path string, before, after content) event.OmitReason {
	isLink := before.Mode == disk.ModeSymlink || after.Mode == disk.ModeSymlink
	switch err := errors.Join(before.err, after.err); {
	case len(path) > disk.MaxPath, gitFolderName.MatchString(path), isLink && gitModulesName.MatchString(path):
		return event.OmitInvalidPath
	case errors.Is(err, disk.ErrTooLarge):
		return event.OmitTooLarge
	case err != nil:
		return event.OmitUnreadable
	case w.holdsSecret(before.data), w.holdsSecret(after.data), w.holdsSecret([]byte(path)):
		return event.OmitSecret
	}
	return ""
}

// render writes the diff of two versions, allowing for what git apply does to a file before it patches it.
func (w *Workspace) render(ctx context.Context, out *bytes.Buffer, path string, before, after content) (diff.Stat, error) {
	attributes, rewrites := w.base.Attributes, false
	var err error
	if attributes.Rewrites {
		if rewrites, err = w.repo.Rewrites(ctx, path); err != nil {
			return diff.Stat{}, err
		}
	}
	if rewrites {
		before, after = w.clean(ctx, path, before), w.clean(ctx, path, after)
	} else if attributes.LineEndings && bytes.Contains(before.data, []byte("\r\n")) && (!diff.IsText(before.data) || !diff.IsText(after.data)) {
		// A binary patch names the old content as git sees it, which may be without CRs.
		before = w.clean(ctx, path, before)
	}
	if err := errors.Join(before.err, after.err); err != nil {
		return diff.Stat{}, err
	}
	side := func(c content) diff.Side { return diff.Side{Mode: c.Mode, ID: c.ID.String(), Data: c.data} }
	return diff.Write(out, path, side(before), side(after)), nil
}

// clean converts c as .gitattributes says. Content that git cannot convert stays as it is, as it does in git apply.
func (w *Workspace) clean(ctx context.Context, path string, c content) content {
	if !c.exists() || c.Mode == disk.ModeSymlink {
		return c
	}
	id, err := w.repo.Clean(ctx, path, c.data)
	if err != nil {
		c.err = ctx.Err()
		return c
	}
	return w.load(version{c.Mode, id}, 2*w.maxPatch)
}

// Read returns one side of a changed file, by its relative path. The error matches [fs.ErrNotExist]
// if that side does not exist, or if the file is unchanged, ignored or left out of the patch.
func (w *Workspace) Read(_ context.Context, path string, before bool) (io.ReadCloser, error) {
	w.mu.Lock()
	c, changed := w.changes[path]
	w.mu.Unlock()
	notFound := &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	if !changed {
		return nil, notFound
	}
	old, side := w.load(c.before, w.maxPatch), w.read(w.dir, path, w.maxPatch).content
	if errors.Is(old.err, errStore) {
		return nil, old.err
	}
	reason := w.objection(path, old, side)
	if before {
		side = old
	}
	if reason != "" || !side.exists() {
		return nil, notFound
	}
	return io.NopCloser(bytes.NewReader(side.data)), nil
}
