// Package postgres readies a real PostgreSQL server for a test to start.
package postgres

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"runwire.dev/runwire/test/expect"
)

// Init makes a database in the new folder data, which trusts the user test. It returns the
// server's command line, and the user to run it as, or nil for the present one.
func Init(t testing.TB, data string) (command []string, owner *syscall.Credential) {
	t.Helper()
	expect.NoError(t, os.Mkdir(data, 0o700))
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody := expect.Must(user.Lookup("nobody"))
		uid, gid := expect.Must(strconv.Atoi(nobody.Uid)), expect.Must(strconv.Atoi(nobody.Gid))
		expect.NoError(t, os.Chown(data, uid, gid))
		owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	initdb := exec.Command(program(t, "initdb"), "--pgdata", data, "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	initdb.Dir, initdb.SysProcAttr = "/", &syscall.SysProcAttr{Credential: owner}
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	return []string{program(t, "postgres"), "-D", data}, owner
}

func program(t testing.TB, name string) string {
	t.Helper()
	// Debian keeps the server's programs off the PATH.
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	for _, candidate := range append(candidates, name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not on the PATH; install PostgreSQL (apt-get install postgresql, or brew install postgresql)", name)
	return ""
}
