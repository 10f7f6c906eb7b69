package workspace

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"

	"runwire.dev/runwire/sidecar/disk"
)

// The files in Config.StateDir from which a restarted sidecar carries on.
const (
	sealFile   = "seal"   // a sealHead, then a sealedFolder for each folder
	threadFile = "thread" // a thread
)

// thread is what one turn hands to the next.
type thread struct {
	// Saved is the patch of the last checkpoint, which is that of Turn, and Earlier the one before it.
	Saved, Earlier []entry
	Turn           int
	Pushed         map[string]string
}

type sealHead struct {
	Base    baseline
	Watched bool
}

type sealedFolder struct {
	Path  string
	Files []sealedFile
}

type sealedFile struct {
	Name       string
	Base, Left version
	// Stamp proves that the file is still as Left.
	Stamp disk.Stamp
}

func (w *Workspace) writeThread() error {
	return w.writeState(threadFile, func(out *gob.Encoder) error { return out.Encode(w.thread) })
}

func (w *Workspace) writeSeal() error {
	return w.writeState(sealFile, func(out *gob.Encoder) error {
		err := out.Encode(sealHead{Base: w.base, Watched: w.watcher != nil})
		var files []sealedFile
		w.top.each(func(d *folder) {
			files = files[:0]
			for name, f := range d.files {
				sealed := sealedFile{Name: name, Base: f.base, Left: f.left}
				if f.now == f.left {
					sealed.Stamp = f.stamp
				}
				files = append(files, sealed)
			}
			if err == nil {
				err = out.Encode(sealedFolder{Path: d.path, Files: files})
			}
		})
		return err
	})
}

// writeState replaces a file whole or not at all. It need not sync: the state is of no use once the node is down.
func (w *Workspace) writeState(name string, write func(*gob.Encoder) error) error {
	file, err := os.Create(w.statePath(name + ".new"))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	if err := errors.Join(write(gob.NewEncoder(out)), out.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), w.statePath(name))
}

// recover carries on from an earlier process's Seal, if there was one. What changed since then raises no events.
func (w *Workspace) recover() error {
	var head sealHead
	err := w.readState(sealFile, func(in *gob.Decoder) error {
		if err := in.Decode(&head); err != nil {
			return err
		}
		return w.readFolders(in)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var saved thread
	if err := errors.Join(err, w.readState(threadFile, func(in *gob.Decoder) error { return in.Decode(&saved) })); err != nil {
		return fmt.Errorf("read the workspace's state: %w", err)
	}
	w.thread.Saved, w.thread.Earlier, w.thread.Turn = saved.Saved, saved.Earlier, saved.Turn
	w.adoptPatch(saved.Saved)
	maps.Copy(w.thread.Pushed, saved.Pushed)
	w.setBaseline(head.Base)
	w.sealed.Store(true)
	if head.Watched {
		w.startWatching(context.Background(), nil)
	}
	w.check("")
	return nil
}

func (w *Workspace) readFolders(in *gob.Decoder) error {
	for {
		var d sealedFolder
		if err := in.Decode(&d); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, f := range d.Files {
			if f.Left == f.Base {
				f.Left = f.Base // one copy of the id is enough
			}
			*w.top.add(disk.Join(d.Path, f.Name), f.Base.exists()) = file{base: f.Base, left: f.Left, now: f.Left, stamp: f.Stamp}
		}
	}
}

func (w *Workspace) readState(name string, read func(*gob.Decoder) error) error {
	file, err := os.Open(w.statePath(name))
	if err != nil {
		return err
	}
	defer file.Close()
	return read(gob.NewDecoder(file))
}
