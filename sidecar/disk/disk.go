// Package disk reads a tree that the agent controls. It follows no symlink, not even one that
// stays inside the tree as [os.Root] does, and never waits on a FIFO or a device.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// MaxPath is the length past which Linux, and so git, cannot name a file.
const MaxPath = 4095

// Dir is an open folder, by its file descriptor.
type Dir int

const (
	openFlags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY
	dirFlags  = openFlags | unix.O_DIRECTORY
)

// OpenDir opens the top of a tree. Its own path is trusted, and may hold symlinks.
func OpenDir(path string) (Dir, error) {
	fd, err := openAt(unix.AT_FDCWD, path, dirFlags)
	return Dir(fd), err
}

// Close releases the descriptor.
func (d Dir) Close() error { return unix.Close(int(d)) }

// Sub opens the folder at a clean relative path, or d anew for "".
// The error matches [fs.ErrNotExist] if any part of the path is not a folder.
func (d Dir) Sub(path string) (Dir, error) {
	if path == "" {
		path = "."
	}
	at := d
	for name := range strings.SplitSeq(path, "/") {
		fd, err := openAt(int(at), name, dirFlags|unix.O_NOFOLLOW)
		if at != d {
			at.Close()
		}
		if err != nil {
			return -1, err
		}
		at = Dir(fd)
	}
	return at, nil
}

// Names lists the folder, in no order. It works once for each opening.
func (d Dir) Names() ([]string, error) {
	var names []string
	var buf [8 << 10]byte
	for {
		n, err := retry(func() (int, error) { return unix.ReadDirent(int(d), buf[:]) })
		if err != nil || n == 0 {
			return names, pathError("list", ".", err)
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

// Stat describes an entry of the folder. One that does not exist has the zero Info.
func (d Dir) Stat(name string) (Info, error) {
	var st unix.Stat_t
	_, err := retry(func() (int, error) { return 0, unix.Fstatat(int(d), name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	switch {
	case errors.Is(err, unix.ENOENT):
		return Info{}, nil
	case err != nil:
		return Info{}, pathError("stat", name, err)
	}
	return infoOf(&st), nil
}

// Open reads the file at a clean relative path, or the target of the symlink there.
// The reader ends at Info.Size. For anything else the error matches [fs.ErrNotExist].
func (d Dir) Open(path string) (io.ReadCloser, Info, error) {
	if folder, name := Split(path); folder != "" {
		sub, err := d.Sub(folder)
		if err != nil {
			return nil, Info{}, err
		}
		defer sub.Close()
		return sub.Open(name)
	}
	info, err := d.Stat(path)
	switch {
	case err != nil:
		return nil, Info{}, err
	case info.Mode == ModeSymlink:
		target := make([]byte, MaxPath)
		n, err := unix.Readlinkat(int(d), path, target)
		if err != nil {
			return nil, Info{}, pathError("readlink", path, err)
		}
		info.Size = int64(n)
		return io.NopCloser(strings.NewReader(string(target[:n]))), info, nil
	case info.Mode == 0:
		return nil, Info{}, pathError("open", path, unix.ENOENT)
	}
	fd, err := openAt(int(d), path, openFlags|unix.O_NOFOLLOW)
	if err != nil {
		return nil, Info{}, err
	}
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return nil, Info{}, pathError("open", path, unix.ENOENT)
	}
	return &file{fd: fd, left: st.Size}, infoOf(&st), nil
}

// ErrTooLarge is the error of [Dir.ReadFile] for a file past its limit.
var ErrTooLarge = errors.New("file is too large")

// ReadFile returns all that [Dir.Open] would read, if that is at most limit bytes.
func (d Dir) ReadFile(path string, limit int64) ([]byte, Info, error) {
	r, info, err := d.Open(path)
	if err != nil {
		return nil, info, err
	}
	defer r.Close()
	if info.Size > limit {
		return nil, info, ErrTooLarge
	}
	data, err := ReadAll(r, info.Size)
	return data, info, err
}

// ReadAll reads size bytes, or fewer from a file that has shrunk since it was opened.
func ReadAll(r io.Reader, size int64) ([]byte, error) {
	data := make([]byte, size)
	n, err := io.ReadFull(r, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return data[:n], err
}

// Split parts a relative path into its folder, which is "" at the top, and its name.
func Split(path string) (folder, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Join undoes [Split].
func Join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

// file is lighter than an os.File, which would try to join the runtime's poller.
type file struct {
	fd   int
	left int64
}

func (f *file) Read(p []byte) (int, error) {
	if f.left == 0 {
		return 0, io.EOF
	}
	n, err := retry(func() (int, error) { return unix.Read(f.fd, p[:min(int64(len(p)), f.left)]) })
	switch {
	case err != nil:
		return 0, err
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	f.left -= int64(n)
	return n, nil
}

func (f *file) Close() error { return unix.Close(f.fd) }

func openAt(at int, name string, flags int) (int, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(at, name, flags, 0) })
	return fd, pathError("open", name, err)
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		err = unix.ENOENT
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
