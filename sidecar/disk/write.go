package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts a file or a symlink at path, in place of whatever stands there or where one of its folders must be.
func Write(root *os.Root, path string, mode uint32, content io.Reader) error {
	if err := checkPath(path); err != nil {
		return err
	}
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		if info, err := root.Lstat(path[:i]); err == nil && info.IsDir() {
			continue
		}
		if err := errors.Join(root.RemoveAll(path[:i]), root.Mkdir(path[:i], 0o755)); err != nil {
			return err
		}
	}
	if err := root.RemoveAll(path); err != nil {
		return err
	}
	if mode == ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, MaxPath+1))
		if err != nil {
			return err
		}
		return root.Symlink(string(target), path)
	}
	f, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(mode&0o755))
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}

// Remove deletes the file or symlink at path, if there is one, and the folders that this empties.
func Remove(root *os.Root, path string) error {
	if err := checkPath(path); err != nil {
		return err
	}
	for i := range len(path) + 1 {
		if i < len(path) && path[i] != '/' {
			continue
		}
		info, err := root.Lstat(path[:i])
		if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() == (i == len(path)) {
			return nil
		}
	}
	if err := root.Remove(path); err != nil {
		return err
	}
	folder, _ := Split(path)
	for folder != "" && root.Remove(folder) == nil {
		folder, _ = Split(folder)
	}
	return nil
}

// IsClean reports whether path names something inside a tree, in its shortest form.
func IsClean(path string) bool {
	return path != "." && filepath.IsLocal(path) && filepath.Clean(path) == path
}

func checkPath(path string) error {
	if !IsClean(path) {
		return fmt.Errorf("%q is not a plain relative path", path)
	}
	return nil
}
