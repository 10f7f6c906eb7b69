// Package snapshot stores folders that the agent controls in a checkpoint, and brings them back.
package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/sidecar/disk"
)

// The limits of one snapshot.
const (
	MaxBytes = 512 << 20
	MaxFiles = 100_000
)

// Save stores the files at and under paths, which are relative to root and need not exist.
// A symlink is stored as a link. FIFOs, sockets and empty folders are not stored.
func Save(ctx context.Context, root *os.Root, paths []string, to checkpoint.Sink) ([]checkpoint.File, error) {
	return new(Saver).Save(ctx, root, paths, to)
}

// Saver saves the same paths again and again, and reads only what has changed. The zero value is ready to use.
type Saver struct {
	// Skip, if set, leaves out a file without reading it.
	Skip func(path string, info disk.Info) bool
	// Withhold, if set, leaves out a file for its content.
	Withhold func(content []byte) bool

	saved map[disk.Stamp]*checkpoint.Content
}

// Save is like the function [Save]. Each call must be given a Sink that still has what the last one stored.
func (s *Saver) Save(ctx context.Context, root *os.Root, paths []string, to checkpoint.Sink) ([]checkpoint.File, error) {
	top, err := root.Open(".")
	if err != nil {
		return nil, event.Failf(event.CodeCheckpointFailed, "cannot save the checkpoint: %v", err)
	}
	defer top.Close()
	w := walk{Saver: s, to: to, kept: map[disk.Stamp]*checkpoint.Content{}}
	for _, path := range paths {
		if err := w.start(ctx, disk.Dir(top.Fd()), filepath.Clean(path)); err != nil {
			return nil, event.Failf(event.CodeCheckpointFailed, "cannot save %s in the checkpoint: %v", path, err)
		}
	}
	s.saved = w.kept
	return w.files, nil
}

type walk struct {
	*Saver
	to    checkpoint.Sink
	kept  map[disk.Stamp]*checkpoint.Content
	files []checkpoint.File
	bytes int64
}

func (w *walk) start(ctx context.Context, top disk.Dir, path string) error {
	if !disk.IsClean(path) {
		return errors.New("it is not a relative path")
	}
	folder, _ := disk.Split(path)
	dir, err := top.Sub(folder)
	if err != nil {
		return unlessGone(err)
	}
	defer dir.Close()
	return w.visit(ctx, dir, path)
}

func (w *walk) visit(ctx context.Context, parent disk.Dir, path string) error {
	_, name := disk.Split(path)
	info, err := parent.Stat(name)
	switch {
	case err != nil || ctx.Err() != nil:
		return errors.Join(err, ctx.Err())
	case len(path) > disk.MaxPath:
		return fmt.Errorf("it has a path of more than %d bytes", disk.MaxPath)
	case info.IsDir:
		return unlessGone(w.folder(ctx, parent, path))
	case info.Mode == 0 || w.Skip != nil && w.Skip(path, info):
		return nil
	}
	if w.bytes += info.Size; w.bytes > MaxBytes || len(w.files) == MaxFiles {
		return fmt.Errorf("it holds more than %d MiB or %d files; have the agent keep large files elsewhere", MaxBytes>>20, MaxFiles)
	}
	content := w.saved[info.Stamp]
	if content == nil {
		var data []byte
		if data, info, err = parent.ReadFile(name, MaxBytes); err != nil {
			return unlessGone(err)
		}
		if w.Withhold != nil && w.Withhold(data) {
			return nil
		}
		content = &checkpoint.Content{Mode: info.Mode, Size: int64(len(data))}
		if content.Blob, err = w.to.Put(ctx, bytes.NewReader(data)); err != nil {
			return fmt.Errorf("store %s: %v", path, err) //nolint:errorlint // the Sink's errors must not pass for a file that is gone
		}
	}
	if info.Settled {
		w.kept[info.Stamp] = content
	}
	w.files = append(w.files, checkpoint.File{Path: []byte(path), After: content})
	return nil
}

func (w *walk) folder(ctx context.Context, parent disk.Dir, path string) error {
	_, name := disk.Split(path)
	dir, err := parent.Sub(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Names()
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if err := w.visit(ctx, dir, disk.Join(path, name)); err != nil {
			return err
		}
	}
	return nil
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Restore writes files under root, in place of whatever is in their way.
func Restore(ctx context.Context, root *os.Root, files []checkpoint.File, from checkpoint.Source) error {
	for _, f := range files {
		if f.After == nil {
			continue
		}
		content, err := from.Open(ctx, f.After.Blob)
		if err == nil {
			err = disk.Write(root, string(f.Path), f.After.Mode, content)
		}
		if err != nil {
			return RestoreError(string(f.Path), err)
		}
	}
	return nil
}

// RestoreError ends a run whose checkpoint cannot give back the file at path.
func RestoreError(path string, err error) error {
	return event.Failf(event.CodeCheckpointFailed,
		"cannot restore %q from the thread's checkpoint: %v. Start a new thread, or fork from another run", path, err)
}
