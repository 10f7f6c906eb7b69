package kubelet

import "syscall"

// processAttributes keep Ctrl-C from a container.
func processAttributes(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// killMarked does nothing: on macOS only the shim can find the processes that left its group.
func killMarked(string) {}
