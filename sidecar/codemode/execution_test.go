package codemode

import (
	"syscall"
	"testing"

	"runwire.dev/runwire/sidecar/codemode/protocol"
	"runwire.dev/runwire/sidecar/shim"
)

func TestEachDeathAtTheMemoryLimitCounts(t *testing.T) {
	runtime := shim.Exit{Code: goRuntimeExit}
	for _, c := range []struct {
		exit shim.Exit
		said string
		want bool
	}{
		{shim.Exit{Code: protocol.ExitOutOfMemory}, "", true},
		{shim.Exit{Signal: syscall.SIGKILL, OutOfMemory: true}, "", true},
		{shim.Exit{Signal: syscall.SIGSEGV}, "", true},
		{runtime, "SIGSEGV: segmentation violation", true},
		{runtime, "fatal error: runtime: out of memory", true},
		{runtime, "fatal error: unexpected signal during runtime execution", true},
		{runtime, "panic: runtime error: index out of range", false},
		{shim.Exit{Signal: syscall.SIGKILL}, "", false},
		{shim.Exit{Lost: true}, "", false},
	} {
		if got := diedOfMemory(c.exit, []byte(c.said)); got != c.want {
			t.Errorf("a runner that %s and said %q died of memory: %t", c.exit, c.said, got)
		}
	}
}
