// Package gitrepo is the sidecar's own git directory. It fetches the baseline, checks it out, serves
// its content and pushes results. It never runs git on the workspace's .git, so nothing there can make it run code.
package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"runwire.dev/runwire/sidecar/disk"
)

// Who commits are made by, unless the agent says otherwise.
const (
	authorName  = "runwire"
	authorEmail = "agent@runwire.dev"
)

// globalSettings also reach the git that serves a local repository, which may belong to another user.
const globalSettings = "[safe]\n\tdirectory = *\n"

// settings are those of the sidecar's git directory.
const settings = `[core]
	fsync = none
	packedGitWindowSize = 4m
	packedGitLimit = 16m
	deltaBaseCacheLimit = 16m
[fetch]
	unpackLimit = 1
[gc]
	auto = 0
[maintenance]
	auto = false
[pack]
	writeReverseIndex = false
[user]
	name = ` + authorName + `
	email = ` + authorEmail + "\n"

// passedOn lists what git takes from the sidecar's environment.
var passedOn = []string{
	"PATH", "TMPDIR", "GIT_EXEC_PATH", "DEVELOPER_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_PROXY_SSL_CAINFO",
}

// Repo is a git directory and its remote. Resolve, Blob, Clean and Rewrites may be called at any time; the rest, one at a time.
type Repo struct {
	// Patience is how long the remote may take to say its first word.
	Patience time.Duration

	dir    string
	env    []string
	remote remote
	// only is the commit whose objects are all that the directory holds, if there is one.
	only string

	catMu sync.Mutex // guards cat
	cat   *catFile
}

// Open prepares dir, which must be absolute, and does not contact the remote.
func Open(dir string, to Remote) (*Repo, error) {
	r := &Repo{Patience: 10 * time.Second, dir: dir}
	r.env = []string{
		"HOME=" + dir, "LC_ALL=C", "GIT_DIR=" + r.path("git"), "GIT_CONFIG_GLOBAL=" + r.path("config"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh",
	}
	// git does not heed these names, which Go programs do.
	for usual, gits := range map[string]string{"SSL_CERT_FILE": "GIT_SSL_CAINFO", "SSL_CERT_DIR": "GIT_SSL_CAPATH", "HTTP_PROXY": "http_proxy"} {
		if value := os.Getenv(usual); value != "" {
			r.env = append(r.env, gits+"="+value)
		}
	}
	for _, name := range passedOn {
		if value := os.Getenv(name); value != "" {
			r.env = append(r.env, name+"="+value)
		}
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(r.path("config"), []byte(globalSettings), 0o600)); err != nil {
		return nil, err
	}
	var err error
	r.remote, err = to.prepare(dir)
	return r, err
}

// Close ends the process that serves content.
func (r *Repo) Close() {
	r.catMu.Lock()
	defer r.catMu.Unlock()
	r.stopCat()
}

func (r *Repo) path(parts ...string) string {
	return filepath.Join(append([]string{r.dir}, parts...)...)
}

// command runs git in a session of its own, so that cancelling it also ends ssh and the HTTP helper.
func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = r.dir, slices.Clone(r.env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// inTree runs git on a work tree, with an index file of the given name.
func (r *Repo) inTree(ctx context.Context, tree, index string, args ...string) *exec.Cmd {
	cmd := r.command(ctx, args...)
	cmd.Dir, cmd.Env = tree, append(cmd.Env, "GIT_WORK_TREE="+tree, "GIT_INDEX_FILE="+r.path(index))
	return cmd
}

// output runs cmd and returns what it printed, without the last newline.
func output(cmd *exec.Cmd, stdin io.Reader) (string, error) {
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %.1000s", cmd.Args[1], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// layOut writes an empty git directory at path, for objects with ids like commit's.
func layOut(root *os.Root, path, commit, config string, files map[string]string) error {
	format := "[core]\n\trepositoryformatversion = 0\n"
	if len(commit) == sha256Digits {
		format = "[extensions]\n\tobjectformat = sha256\n[core]\n\trepositoryformatversion = 1\n"
	}
	files["config"] = format + "\tfilemode = true\n\tbare = false\n" + config
	for name, text := range files {
		if err := disk.Write(root, path+"/"+name, disk.ModeFile, strings.NewReader(text)); err != nil {
			return err
		}
	}
	return MakeFolders(root, path)
}

// MakeFolders adds the folders that git and its tools expect in the git directory at path, even when they are empty.
func MakeFolders(root *os.Root, path string) error {
	for _, folder := range []string{"objects/pack", "objects/info", "refs/heads", "refs/tags", "hooks", "info"} {
		if err := root.MkdirAll(path+"/"+folder, 0o755); err != nil {
			return err
		}
	}
	return nil
}
