//go:build chaos && linux

package chaos

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const diskSize = "size=4g"

// disk is a tmpfs that can be filled.
type disk struct {
	*stack
	path string
}

func (s *stack) newDisk(name string) disk {
	d := disk{s, filepath.Join(s.dir, name)}
	s.Must(errors.Join(os.Mkdir(d.path, 0o755), unix.Mount("tmpfs", d.path, "tmpfs", 0, diskSize)))
	s.T.Cleanup(func() { s.Must(unix.Unmount(d.path, unix.MNT_DETACH)) })
	return d
}

// fill leaves no room until the function that it returns is called.
func (d disk) fill() (makeRoom func()) {
	d.T.Helper()
	var stat unix.Statfs_t
	d.Must(unix.Statfs(d.path, &stat))
	const margin = 32 << 20 // for what is written meanwhile
	d.Must(unix.Mount("", d.path, "", unix.MS_REMOUNT, fmt.Sprint("size=", int64(stat.Blocks-stat.Bfree)*stat.Bsize+margin)))
	if err := os.WriteFile(filepath.Join(d.path, "filler"), make([]byte, 4*margin), 0o600); !errors.Is(err, unix.ENOSPC) {
		d.T.Fatalf("the disk did not fill: %v", err)
	}
	return func() { d.Must(unix.Mount("", d.path, "", unix.MS_REMOUNT, diskSize)) }
}

// synced is how much of each of JetStream's block files a sync would have put on disk.
type synced map[string]os.FileInfo

// blocks lists the block files of the streams whose names match.
func (d disk) blocks(streams string) synced {
	paths, _ := filepath.Glob(filepath.Join(d.path, "*/jetstream/*/streams", streams, "msgs/*.blk"))
	found := synced{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			found[path] = info
		}
	}
	return found
}

// rollBack drops what was appended to the streams since a sync, and returns how many bytes that was.
func (d disk) rollBack(streams string, to synced) (lost int64) {
	for path, now := range d.blocks(streams) {
		var size int64
		if then := to[path]; then != nil && !os.SameFile(then, now) {
			continue // it was compacted
		} else if then != nil {
			size = then.Size()
		}
		if size < now.Size() {
			d.Must(errors.Join(os.Truncate(path, size), os.RemoveAll(filepath.Join(filepath.Dir(path), "index.db"))))
			lost += now.Size() - size
		}
	}
	return lost
}
