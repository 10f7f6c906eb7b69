// Package workspace owns the agent's files: it checks them out, reports each change as it happens,
// and turns the result into a patch, a commit and a checkpoint.
//
// A Workspace goes through Prepare and Seal, and then any number of turns: Begin, Sync, Finish, Push, Save.
package workspace

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/gitrepo"
	"runwire.dev/runwire/sidecar/ignore"
	"runwire.dev/runwire/sidecar/snapshot"
	"runwire.dev/runwire/sidecar/watch"
)

const (
	// MaxLiveBytes is the largest file whose diff is sent while the agent works.
	MaxLiveBytes = 1 << 20
	// MaxPatchBytes caps the patch, and each file in it. Past it, the largest files are left out and named.
	MaxPatchBytes = 200 << 20
)

// Config describes a workspace.
type Config struct {
	// Dir is the workspace on disk. Events name event.Workspace, wherever it is.
	Dir string
	// StateDir is out of the agent's reach, and outlasts the process.
	StateDir string
	// Git is nil for a workspace without a repository, whose baseline is what it holds at Seal.
	Git *Git
	// Files are written before setup, by relative path.
	Files map[string]string
	// Events turns on sandbox.file, and Diff adds sandbox.file.diff.
	Events, Diff bool
	// Ignore silences the events of some paths, in the syntax of .gitignore. The patch still has them.
	Ignore []string
	// Secrets are values for which a changed file is left out of all that leaves the pod.
	Secrets []string
	// Probe has the agent's container create and remove a file of that name in Dir.
	// If that raises no event here, the workspace is scanned instead of watched.
	Probe func(ctx context.Context, name string) error
}

// Git is a repository and its credentials, with values as they stand in a Secret.
type Git struct {
	URL, Username, Token, SSHKey, KnownHosts string
	// PushPrefix is how each pushed branch must start. Without it nothing is pushed.
	PushPrefix string
}

// Workspace is one thread's files. Sealed, Commit, Resolve and Read never wait for the other methods.
type Workspace struct {
	cfg      Config
	silenced ignore.Rules
	secrets  [][]byte
	dir      disk.Dir      // for reading
	root     *os.Root      // for writing
	repo     *gitrepo.Repo // nil without git
	spool    *spool
	sealed   atomic.Bool

	// Tests replace these.
	newWatcher func() (watch.Watcher, error)
	maxPatch   int64

	// mu guards the fields below it. To write base or changes, hold work as well.
	mu       sync.Mutex
	base     baseline
	changes  map[string]change
	refNames map[string]string // the full name of each ref that Resolve has found

	// work guards the rest, and is held while an event is emitted.
	work sync.Mutex
	tree
	turn     *turn // nil between turns
	restored *restored
	patch    []entry // of the last Finish
	omitted  []string
	thread   thread
	stored   map[gitrepo.ID]checkpoint.Content
	gitSaver snapshot.Saver
}

// baseline is what Prepare checked out.
type baseline struct {
	Ref, Commit string
	Attributes  gitrepo.Attributes
	Submodules  []string
	// Cloned are the folders in which setup made a repository.
	Cloned []string
	// Packs and Index are the large parts of the workspace's .git, which any pod can make again.
	Packs []string
	Index disk.Stamp
}

// Open returns the workspace at cfg.Dir. If an earlier process had sealed it, it carries on from there.
func Open(cfg Config) (_ *Workspace, err error) {
	w := &Workspace{
		dir: -1, silenced: ignore.Parse(strings.Join(cfg.Ignore, "\n")), refNames: map[string]string{},
		newWatcher: watch.New, maxPatch: MaxPatchBytes,
	}
	defer func() {
		if err != nil {
			w.Close()
		}
	}()
	for _, path := range []*string{&cfg.Dir, &cfg.StateDir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	w.cfg = cfg
	for _, secret := range cfg.Secrets {
		if secret = strings.TrimSpace(strings.TrimPrefix(secret, "\ufeff")); secret != "" {
			w.secrets = append(w.secrets, []byte(secret))
		}
	}
	if err := errors.Join(os.MkdirAll(cfg.Dir, 0o755), os.MkdirAll(cfg.StateDir, 0o700)); err != nil {
		return nil, err
	}
	if w.root, err = os.OpenRoot(cfg.Dir); err != nil {
		return nil, err
	}
	if w.dir, err = disk.OpenDir(cfg.Dir); err != nil {
		return nil, err
	}
	if w.spool, err = openSpool(w.statePath("spool")); err != nil {
		return nil, err
	}
	if g := cfg.Git; g != nil {
		remote := gitrepo.Remote{URL: g.URL, Username: g.Username, Token: g.Token, SSHKey: g.SSHKey, KnownHosts: g.KnownHosts}
		if w.repo, err = gitrepo.Open(w.statePath("repo"), remote); err != nil {
			return nil, err
		}
	}
	w.reset()
	if err := w.recover(); err != nil {
		return nil, err
	}
	return w, nil
}

// Sealed reports whether the workspace is ready for a turn.
func (w *Workspace) Sealed() bool { return w.sealed.Load() }

// Commit returns the baseline that is checked out, or "".
func (w *Workspace) Commit() string { return w.baseline().Commit }

// Close stops watching. The files and the state stay on disk.
func (w *Workspace) Close() error {
	w.stopFollowing()
	w.work.Lock()
	defer w.work.Unlock()
	w.reset()
	if w.repo != nil {
		w.repo.Close()
	}
	var err error
	if w.spool != nil {
		err = w.spool.file.Close()
	}
	if w.root != nil {
		err = errors.Join(err, w.root.Close())
	}
	if w.dir >= 0 {
		err = errors.Join(err, w.dir.Close())
		w.dir = -1
	}
	return err
}

// reset forgets all that is known of the files.
func (w *Workspace) reset() {
	w.sealed.Store(false)
	w.stopWatching()
	w.tree, w.turn, w.restored, w.patch, w.omitted = newTree(), nil, nil, nil, nil
	w.thread = thread{Pushed: map[string]string{}}
	w.forgetSaved()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.base, w.changes = baseline{}, map[string]change{}
}

func (w *Workspace) baseline() baseline {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.base
}

func (w *Workspace) setBaseline(b baseline) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.base = b
}

func (w *Workspace) statePath(name string) string { return filepath.Join(w.cfg.StateDir, name) }

func (w *Workspace) holdsSecret(data []byte) bool {
	return slices.ContainsFunc(w.secrets, func(secret []byte) bool { return bytes.Contains(data, secret) })
}
