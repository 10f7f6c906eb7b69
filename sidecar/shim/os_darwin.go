package shim

import "golang.org/x/sys/unix"

// bytesWaiting is FIONREAD.
const bytesWaiting = 0x4004667f

// becomeReaper does nothing: macOS gives orphans to launchd, out of a sweep's reach.
func becomeReaper() error { return nil }

func oomKills() int { return 0 }

func childrenByParent() (map[int][]process, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	children := map[int][]process{}
	for _, p := range all {
		parent := int(p.Eproc.Ppid)
		children[parent] = append(children[parent], process{int(p.Proc.P_pid), p.Proc.P_starttime.Nano()})
	}
	return children, err
}
