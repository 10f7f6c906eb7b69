package workspace

import (
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/test/expect"
)

// TestMain fixes the property test's seed. Flags such as -rapid.seed=0 -rapid.checks=5000 still override it.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "25") != nil {
		panic("rapid has renamed its flags")
	}
	m.Run()
}

var (
	// Few names, so that operations meet each other.
	anyPath = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c d", "é\"\n"}), 1, 3), func(names []string) string {
		return strings.Join(names, "/")
	})
	anyContent = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"one\n", "two\n", "one\n", "\n", "dos\r\n", "bare", "-- x\n", "\xe9", "\x00"}), 0, 6), func(parts []string) string {
		return strings.Join(parts, "")
	})
	anyRules = rapid.SampledFrom([]string{"", "a\n", "b/\n", "/c d\n", "*\n!*/\n!b\n!.gitignore\n", "!a\n", "a/**\n"})
)

func TestRandomOperations(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, `put a/a 'one\n'; put a/b/a 'two\n'; put b 'one\ntwo\n'; ln -s b 'c d'`)
	baseline := listing(t, origin)
	rapid.Check(t, func(t *rapid.T) {
		configure := rapid.SampledFrom([]func(*Config){nil, nil, nil, withoutEvents}).Draw(t, "mode")
		r, blobs := open(t, origin, configure).start(""), newBlobStore()
		var turnPatches []string
		tracked := maps.Clone(baseline)
		for range rapid.IntRange(1, 2).Draw(t, "turns") {
			for range rapid.IntRange(1, 40).Draw(t, "operations") {
				operate(t, r)
			}
			r.removeLoops()
			ignored := r.ignoredFiles(tracked)
			r.verify(ignored...)
			m := r.save(blobs)
			turnPatches = append(turnPatches, string(blobs.blobs[m.TurnPatch]))
			want := listing(t, r.cfg.Dir, ignored...)
			expect.Same(t, "the clone after each turn's patch", listing(t, r.applied(turnPatches...)), want)
			expect.Same(t, "the restored files", listing(t, open(t, origin, nil).resume(m, blobs, "").cfg.Dir), want)
			maps.Copy(tracked, want)
			r.Begin(r.client.take)
		}
	})
}

// operate does one thing to the workspace. Like an agent's, its attempts often fail.
func operate(t *rapid.T, r *rig) {
	path := anyPath.Draw(t, "path")
	write := func(path string, mode uint32, content string) {
		_ = disk.Write(r.root, path, mode, strings.NewReader(content))
	}
	switch rapid.SampledFrom([]string{"write", "write", "append", "truncate", "remove", "rename", "rename", "mkdir", "chmod", "symlink", "ignore", "sync"}).Draw(t, "operation") {
	case "write":
		write(path, disk.ModeFile, anyContent.Draw(t, "content"))
	case "append":
		content := anyContent.Draw(t, "content")
		if f, err := r.root.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644); err == nil {
			expect.Must(f.WriteString(content))
			t.Cleanup(func() { f.Close() })
		}
	case "truncate":
		_ = r.root.WriteFile(path, nil, 0o644)
	case "remove":
		_ = r.root.RemoveAll(path)
	case "rename":
		_ = r.root.Rename(path, anyPath.Draw(t, "to"))
	case "mkdir":
		_ = r.root.MkdirAll(path, 0o755)
	case "chmod":
		_ = r.root.Chmod(path, 0o755)
	case "symlink":
		write(path, disk.ModeSymlink, anyPath.Draw(t, "target"))
	case "ignore":
		write(filepath.Join(filepath.Dir(path), ignoreFile), disk.ModeFile, anyRules.Draw(t, "rules"))
	case "sync":
		r.Sync()
	}
}

// removeLoops spares the next turn a start that git apply cannot work from: it fails to put a folder where a looping symlink is.
func (r *rig) removeLoops() {
	for path := range listing(r.t, r.cfg.Dir) {
		if _, err := os.Stat(filepath.Join(r.cfg.Dir, path)); errors.Is(err, syscall.ELOOP) {
			expect.NoError(r.t, r.root.Remove(path))
		}
	}
}

// ignoredFiles asks git, through an empty index so that it looks at every file.
func (r *rig) ignoredFiles(tracked map[string]string) []string {
	out := r.sh(`printf x; GIT_INDEX_FILE=.git/none git ls-files -z --others --ignored --exclude-standard`)
	return slices.DeleteFunc(strings.Split(out[1:], "\x00"), func(path string) bool { return tracked[path] != "" })
}
