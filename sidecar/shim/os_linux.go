package shim

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const bytesWaiting = unix.TIOCINQ

func becomeReaper() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// oomKills counts the processes that the kernel has killed in this container for memory.
// Where it kills single processes, the container goes on, and Kubernetes reports nothing.
func oomKills() int {
	for _, file := range []string{"/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"} {
		text, _ := os.ReadFile(file)
		if _, rest, ok := bytes.Cut(text, []byte("\noom_kill ")); ok {
			count, _, _ := bytes.Cut(rest, []byte("\n"))
			n, _ := strconv.Atoi(string(count))
			return n
		}
	}
	return 0
}

func childrenByParent() (map[int][]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	children := map[int][]process{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue // it has just exited
		}
		// These are the fields of proc_pid_stat(5) after the name, which may hold anything.
		const parentField, startField = 1, 19
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= startField {
			continue
		}
		parent, _ := strconv.Atoi(string(fields[parentField]))
		started, _ := strconv.ParseInt(string(fields[startField]), 10, 64)
		children[parent] = append(children[parent], process{pid, started})
	}
	return children, nil
}
