package gitrepo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"runwire.dev/runwire/sidecar/disk"
)

// maxIndexBytes caps an index with its shared parts. A million files take about 100 MiB.
const maxIndexBytes = 256 << 20

// Staged returns the wanted paths that are in the index of the git directory from, whose ids are like commit's.
// git sees only a copy of the index, in a git directory that is made at the absolute path scratch and then removed.
func Staged(ctx context.Context, from disk.Dir, scratch, commit string, wanted func(path string) bool) ([]string, error) {
	defer os.RemoveAll(scratch)
	r, err := Open(scratch, Remote{URL: scratch})
	if err != nil {
		return nil, err
	}
	if _, err := r.create(commit); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(r.path("git"))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := copyIndex(root, from); err != nil {
		return nil, err
	}

	cmd := r.command(ctx, "ls-files", "-z")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var paths []string
	for records := bufio.NewReaderSize(out, 64<<10); ; {
		record, err := records.ReadString(0)
		if err != nil {
			break
		}
		if path := record[:len(record)-1]; wanted(path) {
			paths = append(paths, path)
		}
	}
	if err := cmd.Wait(); err != nil {
		return nil, fmt.Errorf("git ls-files: %w", err)
	}
	return paths, nil
}

// copyIndex copies the index and, as it may be split, the files that can hold the rest of it.
func copyIndex(to *os.Root, from disk.Dir) error {
	names, err := from.Names()
	if err != nil {
		return err
	}
	room := int64(maxIndexBytes)
	for _, name := range names {
		if name != "index" && !strings.HasPrefix(name, "sharedindex.") {
			continue
		}
		r, info, err := from.Open(name)
		if err != nil {
			return err
		}
		if room -= info.Size; room < 0 {
			err = disk.ErrTooLarge
		} else if info.Mode != disk.ModeSymlink {
			err = disk.Write(to, name, disk.ModeFile, r)
		}
		if err := errors.Join(err, r.Close()); err != nil {
			return err
		}
	}
	return nil
}
