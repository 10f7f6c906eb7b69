package workspace

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/watch"
	"runwire.dev/runwire/test/expect"
)

func TestProbeChoosesBetweenWatchingAndScanning(t *testing.T) {
	t.Parallel()
	r := open(t, "", func(c *Config) {
		c.Probe = func(_ context.Context, name string) error {
			return errors.Join(os.WriteFile(filepath.Join(c.Dir, name), nil, 0o600), os.Remove(filepath.Join(c.Dir, name)))
		}
	}).start("")
	expect.Same(t, "events", r.events(), []string(nil))
	if ready, alarm := r.step(); ready == nil || alarm != nil {
		t.Error("an idle workspace should wait for inotify, and for no timer")
	}
	if ready, alarm := open(t, "", withoutEvents).start("").step(); ready != nil || alarm == nil {
		t.Error("a workspace that raises no events should be scanned")
	}
}

// spy wraps the real watcher, to note an overflow and to refuse watches as the kernel does at its limit.
type spy struct {
	watch.Watcher
	watchesLeft int
	overflowed  bool
}

func (s *spy) install(r *rig) *rig {
	r.newWatcher = func() (_ watch.Watcher, err error) {
		s.Watcher, err = watch.New()
		return s, err
	}
	return r
}

func (s *spy) Add(path string, dir disk.Dir) error {
	if s.watchesLeft--; s.watchesLeft < 0 {
		return syscall.ENOSPC
	}
	return s.Watcher.Add(path, dir)
}

func (s *spy) Drain(notice func(string, watch.Kind)) {
	s.Watcher.Drain(func(path string, kind watch.Kind) {
		s.overflowed = s.overflowed || kind == watch.Overflow
		notice(path, kind)
	})
}

func TestOverflowLosesNothing(t *testing.T) {
	t.Parallel()
	s := &spy{watchesLeft: 100}
	r := s.install(open(t, newOrigin(t, usualFiles), nil)).start("")
	queue := expect.Must(strconv.Atoi(strings.TrimSpace(string(expect.Must(os.ReadFile("/proc/sys/fs/inotify/max_queued_events"))))))
	r.work.Lock()
	for i := range queue + 1 {
		expect.NoError(t, os.Chmod(filepath.Join(r.cfg.Dir, []string{"a.txt", "empty"}[i%2]), 0o644))
	}
	r.sh(`put lost/deep/x 'x\n'; mv dir moved; echo four >> a.txt`)
	r.work.Unlock()
	r.Sync()
	r.sh(`put lost/deep/y 'y\n'; put moved/deep/z 'z\n'`)
	r.verify()
	expect.Same(t, "overflowed", s.overflowed, true)
}

func TestWatchLimitLosesNothing(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, usualFiles)
	// The limit is met during Seal, and then during the turn.
	for _, limit := range []int{1, 4} {
		s := &spy{watchesLeft: limit}
		r := s.install(open(t, origin, nil)).start("")
		r.sh(`put x/y/z/new 'new\n'; echo four >> a.txt`)
		r.await("x/y/z/new", "+new")
		r.sh(`put x/y/z/later 'later\n'`)
		r.await("x/y/z/later", "+later")
		r.verify()
		expect.Same(t, "met the limit", s.watchesLeft, -1)
	}
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	t.Parallel()
	if os.Getuid() == 0 {
		// Nothing is unreadable to root.
		cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
		cmd.Dir, cmd.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("as an ordinary user: %v\n%s", err, out)
		}
		return
	}
	origin := newOrigin(t, usualFiles)
	for _, configure := range []func(*Config){nil, withoutEvents} {
		r := open(t, origin, configure).start(`mkdir -m 0 lost+found`)
		r.sh(`put locked x; echo more >> dir/b.txt; chmod 0 locked dir; put blind/x x; chmod 400 blind; put fine 'fine\n'`)
		patch := r.finish()
		for _, path := range []string{"blind", "dir", "locked"} {
			if !strings.Contains(omittedText(patch), " "+path+":"+string(event.OmitUnreadable)) {
				t.Errorf("%s is not among%s", path, omittedText(patch))
			}
		}
		expect.Same(t, "the other file", listing(t, r.applied(patch.Diff))["fine"], "file fine\n")
		r.save(newBlobStore())

		r.Begin(r.client.take)
		r.sh(`chmod 755 locked dir blind lost+found`)
		expect.Same(t, "omitted once readable", omittedText(r.verify()), "")
	}
}

func omittedText(patch *Patch) (text string) {
	for _, f := range patch.Omitted {
		text += " " + f.Path + ":" + string(f.Reason)
	}
	return text
}

func TestNameThatIsNotUTF8(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, ""), nil).start("")
	r.sh(`put "$(printf 'caf\351/th\351')" 'x\n'`)
	r.verify()
	blobs := newBlobStore()
	expect.Same(t, "the restored files", listing(t, open(t, r.origin, nil).resume(r.save(blobs), blobs, "").cfg.Dir), listing(t, r.cfg.Dir))
}
