package watch

import (
	"bytes"
	"encoding/binary"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"runwire.dev/runwire/sidecar/disk"
)

const watchMask = unix.IN_CREATE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_DELETE |
	unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK

type inotify struct {
	fd     int
	file   *os.File // fd, for the runtime's poller
	paths  map[int]string
	ids    map[string]int
	buf    []byte
	ready  chan struct{}
	closed chan struct{}
}

// New returns a Watcher that watches nothing yet.
func New() (Watcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init1", err)
	}
	w := &inotify{
		fd: fd, file: os.NewFile(uintptr(fd), "inotify"),
		paths: map[int]string{}, ids: map[string]int{}, buf: make([]byte, 64<<10),
		ready: make(chan struct{}), closed: make(chan struct{}),
	}
	go w.signal()
	return w, nil
}

func (w *inotify) signal() {
	defer close(w.ready)
	conn, err := w.file.SyscallConn()
	for err == nil {
		if err = conn.Read(func(uintptr) bool { return w.queued() > 0 }); err != nil {
			return
		}
		select {
		case w.ready <- struct{}{}:
		case <-w.closed:
			return
		}
	}
}

// queued returns how many bytes of events wait in the kernel.
func (w *inotify) queued() int {
	n, _ := unix.IoctlGetUint32(w.fd, unix.TIOCINQ)
	return int(n)
}

func (w *inotify) Ready() <-chan struct{} { return w.ready }

func (w *inotify) Add(path string, dir disk.Dir) error {
	// Naming the folder by its descriptor leaves no moment in which to swap it for a symlink.
	id, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(int(dir)), watchMask)
	if err != nil {
		return os.NewSyscallError("inotify_add_watch", err)
	}
	if w.ids[path] != id {
		w.Forget(path)
	}
	// A folder keeps its watch when it is renamed.
	if former, ok := w.paths[id]; ok {
		delete(w.ids, former)
	}
	w.paths[id], w.ids[path] = path, id
	return nil
}

func (w *inotify) Forget(path string) {
	if id, ok := w.ids[path]; ok {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // it is gone already if the folder is
		delete(w.ids, path)
		delete(w.paths, id)
	}
}

func (w *inotify) Drain(notice func(string, Kind)) {
	// Reading only what is queued now ends the call even while a writer keeps up with it.
	for left := w.queued(); left > 0; {
		n, err := unix.Read(w.fd, w.buf)
		if err != nil {
			notice("", Overflow)
			return
		}
		left -= n
		for events := w.buf[:n]; len(events) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
			events = events[end:]

			folder, watched := w.paths[int(id)]
			switch {
			case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0:
				notice("", Overflow)
			case watched && len(name) > 0:
				notice(disk.Join(folder, string(name)), kindOf(mask))
			case watched && folder == "" && mask&unix.IN_ATTRIB != 0:
				notice("", FolderMode)
			}
		}
	}
}

func kindOf(mask uint32) Kind {
	switch isDir := mask&unix.IN_ISDIR != 0; {
	case isDir && mask&(unix.IN_ATTRIB|unix.IN_MODIFY) != 0:
		return FolderMode
	case !isDir && mask&(unix.IN_CREATE|unix.IN_MODIFY) != 0:
		return Writing
	}
	return Done
}

func (w *inotify) Close() error {
	close(w.closed)
	return w.file.Close()
}
