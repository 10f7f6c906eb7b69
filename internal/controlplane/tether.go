package controlplane

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A tether ends programs when this process ends, even by a panic or SIGKILL. envtest would leave
// them running, and etcd holding its data's lock. It is a named pipe that nobody writes to.
type tether struct{ pipe *os.File }

// envtest gives each program a process group, but not when it asks for --help to learn its flags.
const wrapperScript = `#!/bin/sh
[ "$1" = --help ] && exit
(read -r _ <%s; kill -KILL 0) &
exec %s "$@"
`

func newTether(dir string) (*tether, error) {
	path := filepath.Join(dir, "tether")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	return &tether{pipe}, err
}

// wrap returns the path of a script that runs program on the tether.
func (t *tether) wrap(program string) (string, error) {
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("%w; set KUBEBUILDER_ASSETS to a folder with etcd and kube-apiserver, or unset it to have them fetched", err)
	}
	path := filepath.Join(filepath.Dir(t.pipe.Name()), filepath.Base(program)+".sh")
	// A child forked while the script is open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, fmt.Appendf(nil, wrapperScript, shellQuote(t.pipe.Name()), shellQuote(program)), 0o700)
}

func (t *tether) close() { t.pipe.Close() }

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func freeURL() (*url.URL, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &url.URL{Scheme: "http", Host: listener.Addr().String()}, listener.Close()
}
