package kubelet

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// processAttributes keep Ctrl-C from a container, and end it if the kubelet is killed.
// The agent's container then gets the chance to end its children.
func processAttributes(sidecar bool) *syscall.SysProcAttr {
	signal := syscall.SIGTERM
	if sidecar {
		signal = syscall.SIGKILL
	}
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: signal}
}

// killMarked ends the processes that left a container's group, known by a variable they inherited.
func killMarked(variable string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environ, _ := os.ReadFile(path); bytes.Contains(environ, []byte(variable+"\x00")) {
			if pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path))); err == nil {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}
