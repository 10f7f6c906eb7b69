package disk

import (
	"time"

	"golang.org/x/sys/unix"
)

// The modes that git knows.
const (
	ModeFile       uint32 = 0o100644
	ModeExecutable uint32 = 0o100755
	ModeSymlink    uint32 = 0o120000
)

// Stamp is a digest of a file's metadata. It is never 0.
type Stamp uint64

// Info describes a folder's entry.
type Info struct {
	// Mode is git's, or 0 for what git cannot hold: a folder, FIFO, socket or device.
	Mode  uint32
	Size  int64
	Stamp Stamp
	IsDir bool
	// Settled says that any later write will change Stamp. File times move in ticks,
	// so that is not true of a file written a moment ago.
	Settled bool
	// Linked says that the file has other names, through which it can change.
	Linked bool
}

// SettledStamp returns a Stamp that proves the file unchanged when it is seen again, or else 0.
func (i Info) SettledStamp() Stamp {
	if !i.Settled {
		return 0
	}
	return i.Stamp
}

const (
	fineTick   = 25 * time.Millisecond
	coarseTick = 2 * time.Second // of a file system that keeps whole seconds
)

func infoOf(st *unix.Stat_t) Info {
	info := Info{Size: st.Size, Linked: st.Nlink > 1}
	switch kind := st.Mode & unix.S_IFMT; {
	case kind == unix.S_IFDIR:
		info.IsDir = true
	case kind == unix.S_IFLNK:
		info.Mode = ModeSymlink
	case kind == unix.S_IFREG && st.Mode&0o100 != 0:
		info.Mode = ModeExecutable
	case kind == unix.S_IFREG:
		info.Mode = ModeFile
	}
	var sum uint64
	for _, part := range [...]uint64{st.Ino, uint64(st.Mode), uint64(st.Size), uint64(st.Mtim.Nano()), uint64(st.Ctim.Nano())} {
		sum = (sum ^ part) * 0x9e3779b97f4a7c15
		sum ^= sum >> 32
	}
	info.Stamp = Stamp(sum | 1)
	tick := fineTick
	if st.Ctim.Nsec == 0 {
		tick = coarseTick
	}
	info.Settled = time.Since(time.Unix(st.Ctim.Unix())) > tick
	return info
}
