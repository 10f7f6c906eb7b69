package controlplane

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"runwire.dev/runwire/test/expect"
)

func TestAPortThatAnotherProcessTookIsGivenUp(t *testing.T) {
	// This etcd fails as the real one does, whenever it is given the port of its first start.
	const script = `#!/bin/sh
for word; do case $word in --listen-metrics-urls=*) port=$word;; esac; done
[ -e "$0.taken" ] || echo "$port" >"$0.taken"
[ "$port" != "$(cat "$0.taken")" ] || { echo 'listen tcp: bind: address already in use' >&2; exit 1; }
exec %s "$@"
`
	programs, assets := expect.Must(findPrograms(t.Context())), t.TempDir()
	syscall.ForkLock.RLock()
	err := os.WriteFile(filepath.Join(assets, "etcd"), fmt.Appendf(nil, script, shellQuote(filepath.Join(programs, "etcd"))), 0o700)
	syscall.ForkLock.RUnlock()
	expect.NoError(t, err)
	expect.NoError(t, os.Symlink(filepath.Join(programs, "kube-apiserver"), filepath.Join(assets, "kube-apiserver")))
	t.Setenv("KUBEBUILDER_ASSETS", assets)

	plane, err := Start(t.Context(), "")
	expect.NoError(t, err)
	expect.NoError(t, plane.Stop())
}
