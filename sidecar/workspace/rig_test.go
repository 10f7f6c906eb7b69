package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/test/expect"
)

// tester is what testing.T, testing.B and rapid.T have in common.
type tester interface {
	expect.T
	Cleanup(func())
	Context() context.Context
}

func tempDir(t tester) string {
	dir := expect.Must(os.MkdirTemp("", "workspace-"))
	t.Cleanup(func() {
		if os.RemoveAll(dir) != nil {
			_ = exec.Command("chmod", "-R", "u+rwx", dir).Run()
			os.RemoveAll(dir)
		}
	})
	return dir
}

func run(t tester, dir, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir),
		"GIT_CONFIG_COUNT=3", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=core.fsync", "GIT_CONFIG_VALUE_1=none", "GIT_CONFIG_KEY_2=init.defaultBranch", "GIT_CONFIG_VALUE_2=main",
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s\n%.2000s", args, err, &stderr, stdin)
	}
	return strings.TrimSpace(string(out))
}

// sh runs a script, in which put FILE TEXT writes a file and its folders, with printf's escapes.
func sh(t tester, dir, script string) string {
	t.Helper()
	const prelude = `put() { case $1 in */*) mkdir -p -- "${1%/*}";; esac; printf -- "$2" > "$1"; }
init() { git init -q "$@" && git config user.name test && git config user.email test@example.invalid; }
`
	return run(t, dir, "", "sh", "-ec", prelude+script)
}

// newOrigin returns a repository whose first commit is what script writes.
func newOrigin(t tester, script string) string {
	t.Helper()
	dir := tempDir(t)
	sh(t, dir, "init\n"+script+"\ngit add -Af; git commit -qm base --allow-empty")
	return dir
}

// listing maps each file and symlink under dir, but for those in .git, to its kind and content.
func listing(t tester, dir string, except ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	expect.NoError(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil:
			return err
		case d.Name() == ".git" && d.IsDir():
			return fs.SkipDir
		case d.Name() == ".git":
		case d.Type() == fs.ModeSymlink:
			files[name] = "link " + expect.Must(os.Readlink(path))
		case d.Type().IsRegular():
			data := expect.Must(os.ReadFile(path))
			if len(data) > 1<<16 {
				data = fmt.Appendf(nil, "%x", sha256.Sum256(data))
			}
			files[name] = map[bool]string{false: "file ", true: "exec "}[expect.Must(d.Info()).Mode()&0o100 != 0] + string(data)
		}
		return nil
	}))

	for _, name := range except {
		delete(files, name)
	}
	return files
}

// rig is a sealed workspace in a turn, and a client that follows its events.
type rig struct {
	*Workspace
	t      tester
	origin string
	client *client
}

// open returns a workspace that is not prepared yet. Without an origin it has no git.
func open(t tester, origin string, configure func(*Config)) *rig {
	t.Helper()
	cfg := Config{Dir: tempDir(t), StateDir: tempDir(t), Events: true, Diff: true}
	if origin != "" {
		cfg.Git = &Git{URL: origin, PushPrefix: "agent/"}
	}
	if configure != nil {
		configure(&cfg)
	}
	w, err := Open(cfg)
	expect.NoError(t, err)
	r := &rig{Workspace: w, t: t, origin: origin}
	t.Cleanup(func() { r.Close() })
	return r
}

// start prepares the workspace, runs setup, seals it and begins a turn.
func (r *rig) start(setup string) *rig {
	r.t.Helper()
	commit, err := r.Resolve(r.t.Context(), "")
	expect.NoError(r.t, err)
	expect.NoError(r.t, r.Prepare(r.t.Context(), "", commit, nil, nil))
	return r.seal(setup)
}

// resume is like start, from a checkpoint.
func (r *rig) resume(m *checkpoint.Manifest, blobs *blobStore, setup string) *rig {
	r.t.Helper()
	expect.NoError(r.t, r.Prepare(r.t.Context(), m.Ref, m.Commit, expect.Must(checkpoint.Load(r.t.Context(), blobs, expect.Must(m.Save(r.t.Context(), blobs)))), blobs))
	return r.seal(setup)
}

func (r *rig) seal(setup string) *rig {
	r.t.Helper()
	if setup != "" {
		r.sh(setup)
	}
	expect.NoError(r.t, r.Seal(r.t.Context()))
	r.client = &client{exists: map[string]bool{}, diffs: map[string]string{}, news: make(chan struct{}, 1)}
	r.top.each(func(d *folder) {
		for name, f := range d.files {
			r.client.exists[filepath.Join(d.path, name)] = f.now.exists()
		}
	})
	r.Begin(r.client.take)
	return r
}

func (r *rig) sh(script string) string {
	r.t.Helper()
	return sh(r.t, r.cfg.Dir, script)
}

func (r *rig) finish() *Patch {
	r.t.Helper()
	patch, err := r.Finish(r.t.Context())
	expect.NoError(r.t, err)
	if faults := r.client.faults; len(faults) > 0 {
		r.t.Fatalf("events out of order: %q", faults)
	}
	return patch
}

func (r *rig) save(blobs *blobStore) *checkpoint.Manifest {
	r.t.Helper()
	m, err := r.Save(r.t.Context(), nextTurn(), blobs)
	expect.NoError(r.t, err)
	return m
}

// applied returns an ordinary clone of the baseline, with each patch applied in turn.
func (r *rig) applied(patches ...string) string {
	r.t.Helper()
	dir := tempDir(r.t)
	if r.origin != "" {
		sh(r.t, dir, "git clone -qn "+r.origin+" .; git checkout -q "+r.Commit())
	}
	for _, patch := range patches {
		if patch != "" {
			run(r.t, dir, patch, "git", "apply", "--whitespace=nowarn")
		}
	}
	return dir
}

// verify ends the turn, and checks that the patch and the live events each give the workspace, but for the named files.
func (r *rig) verify(except ...string) *Patch {
	r.t.Helper()
	patch := r.finish()
	want := listing(r.t, r.cfg.Dir, except...)
	expect.Same(r.t, "the patched clone", listing(r.t, r.applied(patch.Diff)), want)
	var live strings.Builder
	for _, path := range sortedKeys(r.client.diffs) {
		live.WriteString(r.client.diffs[path])
	}
	expect.Same(r.t, "the last live diffs", live.String(), patch.Diff)

	exists := map[string]bool{}
	for path := range listing(r.t, r.cfg.Dir) {
		exists[path] = true
	}
	maps.DeleteFunc(r.client.exists, func(_ string, exists bool) bool { return !exists })
	expect.Same(r.t, "the files that sandbox.file says exist", r.client.exists, exists)
	return patch
}

// client keeps the state that an app rebuilds from the events, and notes each that contradicts it.
type client struct {
	mu     sync.Mutex
	exists map[string]bool
	diffs  map[string]string
	log    []string // such as "create a.txt"
	all    strings.Builder
	last   string
	faults []string
	news   chan struct{}
	// stall, while held, blocks emit.
	stall sync.Mutex
}

func (c *client) take(e event.Event) {
	c.stall.Lock()
	defer c.stall.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch v := e.(*event.Custom).Value.(type) {
	case event.SandboxFile:
		path := strings.TrimPrefix(v.Path, event.Workspace+"/")
		line := string(v.Type) + " " + path
		if c.exists[path] == (v.Type == event.FileCreate) || path == v.Path || v.Timestamp == 0 {
			c.faults = append(c.faults, line)
		}
		c.exists[path], c.last, c.log = v.Type != event.FileDelete, v.Path, append(c.log, line)
	case event.SandboxFileDiff:
		if v.Path != c.last {
			c.faults = append(c.faults, "a diff without its sandbox.file: "+v.Path)
		}
		c.diffs[strings.TrimPrefix(v.Path, event.Workspace+"/")], c.last = v.Diff, ""
		c.all.WriteString(v.Diff)
	}
	select {
	case c.news <- struct{}{}:
	default:
	}
}

// await waits, without a Sync, until the last diff of path has text.
func (r *rig) await(path, text string) {
	r.t.Helper()
	for timeout := time.After(expect.Patience); !strings.Contains(r.diffOf(path), text); {
		select {
		case <-r.client.news:
		case <-timeout:
			r.t.Fatalf("no diff of %s with %q came", path, text)
		}
	}
}

func (r *rig) diffOf(path string) string {
	r.client.mu.Lock()
	defer r.client.mu.Unlock()
	return r.client.diffs[path]
}

// events syncs, and returns the sandbox.file events since the last call.
func (r *rig) events() []string {
	r.Sync()
	r.client.mu.Lock()
	defer r.client.mu.Unlock()
	log := r.client.log
	r.client.log = nil
	return log
}

type blobStore struct {
	blobs map[checkpoint.BlobID][]byte
	puts  int
}

func newBlobStore() *blobStore { return &blobStore{blobs: map[checkpoint.BlobID][]byte{}} }

func (s *blobStore) Put(_ context.Context, content io.Reader) (checkpoint.BlobID, error) {
	data, err := io.ReadAll(content)
	id := checkpoint.BlobID(fmt.Sprintf("%x", sha256.Sum256(data)))
	s.blobs[id] = data
	s.puts++
	return id, err
}

func (s *blobStore) Open(_ context.Context, id checkpoint.BlobID) (io.Reader, error) {
	data, found := s.blobs[id]
	if !found {
		return nil, fs.ErrNotExist
	}
	return bytes.NewReader(data), nil
}

var turns atomic.Int32

func nextTurn() int { return int(turns.Add(1)) }
