package gitrepo

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"runwire.dev/runwire/test/expect"
)

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// newOrigin returns a repository named app, with the branches main and side and two tags.
func newOrigin(t *testing.T) string {
	dir := t.TempDir()
	sh(t, dir, `git init -q -b main app; cd app; git config user.name test; git config user.email test@example.invalid
git config http.receivepack true; git config maintenance.auto false
for n in 1 2 3; do echo $n > file; git add file; git commit -qm $n; done
git branch side HEAD~1; git tag light HEAD~1; git tag -am x v1 HEAD~1; git branch other/gone`)
	return filepath.Join(dir, "app")
}

const token = "t0ken-$HOME'x"

// gitHandler serves origin's folder to callers that have the token.
func gitHandler(origin string) http.Handler {
	backend := &cgi.Handler{
		Path: expect.Must(exec.LookPath("git")), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(origin), "GIT_HTTP_EXPORT_ALL=1"},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
}

func serveHTTP(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func listen(t *testing.T) net.Listener {
	l := expect.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { l.Close() })
	return l
}

func newKey() (signer ssh.Signer, private string) {
	_, key, _ := ed25519.GenerateKey(nil)
	return expect.Must(ssh.NewSignerFromKey(key)), string(pem.EncodeToMemory(expect.Must(ssh.MarshalPrivateKey(key, ""))))
}

// serveSSH serves origin as a stock sshd would, which passes on no GIT_PROTOCOL and so speaks git's first protocol.
func serveSSH(t *testing.T, origin string) Remote {
	if _, err := exec.LookPath("ssh"); err != nil {
		const lack = "cloning over SSH needs ssh on the PATH (Debian: openssh-client)"
		if os.Getenv("CI") != "" {
			t.Fatal(lack)
		}
		t.Skip("NOT RUN: " + lack)
	}
	host, _ := newKey()
	user, private := newKey()
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(host)
	l := listen(t)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go serveSession(conn, config)
		}
	}()
	address := l.Addr().String()
	return Remote{URL: "ssh://git@" + address + origin, SSHKey: private, KnownHosts: knownhosts.Line([]string{address}, host.PublicKey())}
}

func serveSession(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		channel, requests, err := opening.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var call struct{ Command string }
			if isExec := request.Type == "exec"; request.Reply(isExec, nil) != nil || !isExec || ssh.Unmarshal(request.Payload, &call) != nil {
				continue
			}
			cmd := exec.Command("git", "shell", "-c", call.Command)
			cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
			stdin := expect.Must(cmd.StdinPipe())
			go func() {
				_, _ = io.Copy(stdin, channel)
				stdin.Close()
			}()
			_ = cmd.Run()
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(cmd.ProcessState.ExitCode())}))
			channel.Close()
		}
	}
}
