package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

func TestEventsTellEachPathsHistory(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil).start("")
	// Each write is one rename, which no look can catch half done.
	for _, step := range []struct {
		script string
		want   []string
	}{
		{`put .git/t 'x\n'; mv .git/t new`, []string{"create new"}},
		{`put .git/t 'y\n'; mv .git/t new`, []string{"change new"}},
		{`put .git/t 'y\n'; mv .git/t new; touch a.txt; mkdir void`, nil},
		{`rm new`, []string{"delete new"}},
		{`put .git/t 'x\n'; mv .git/t x.log`, []string{"create x.log"}},
		{`put node_modules/m/index.js x; put dir/node_modules/y y; git commit -qm x --allow-empty`, nil},
	} {
		r.sh(step.script)
		expect.Same(t, step.script, r.events(), step.want)
	}
	if _, sent := r.client.diffs["x.log"]; sent {
		t.Error("an ignored file got a diff")
	}
	expect.Same(t, "the patch", r.finish(), &Patch{})
}

func TestDiffIsInGitsFormatAndEmptiesAtTheBaseline(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil).start("")
	want := r.sh(`put a.txt 'one\n2\nthree\nfour\n'; git diff --abbrev=10`) + "\n"
	r.await("a.txt", want)
	expect.Same(t, "changes", r.finish().Changes, event.Changes{Files: 1, Insertions: 2, Deletions: 1})

	r.Begin(r.client.take)
	r.sh(`git checkout -q a.txt`)
	r.Sync()
	expect.Same(t, "the diff", r.diffOf("a.txt"), "")
	expect.Same(t, "the patch", r.finish(), &Patch{})
}

func TestDiffComesWithoutASync(t *testing.T) {
	t.Parallel()
	for _, configure := range []func(*Config){nil, withoutEvents} {
		r := open(t, "", configure).start("")
		r.sh(`ln -s target link`)
		r.await("link", "+target")
		stillOpen := expect.Must(os.Create(filepath.Join(r.cfg.Dir, "open")))
		defer stillOpen.Close()
		expect.Must(stillOpen.WriteString("first\n"))
		r.await("open", "+first")
		expect.Must(stillOpen.WriteString("second\n"))
		r.Sync()
		if !strings.Contains(r.diffOf("open"), "+second") {
			t.Error("Sync returned before a write to an open file was emitted")
		}
	}
}

func TestChangesBetweenTurnsComeInTheNext(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil).start("")
	r.finish()
	r.sh(`put late/x 'x\n'`)
	expect.Same(t, "events outside a turn", r.events(), []string(nil))
	r.Begin(r.client.take)
	expect.Same(t, "events", r.events(), []string{"create late/x"})
	r.verify()
}

func TestFileEventsSettingsNeverTouchThePatch(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, usualFiles)
	for name, c := range map[string]struct {
		configure    func(*Config)
		files, diffs int
	}{
		"all":      {nil, 3, 3},
		"disabled": {func(c *Config) { c.Events = false }, 0, 0},
		"no diffs": {func(c *Config) { c.Diff = false }, 3, 0},
		"ignore":   {func(c *Config) { c.Ignore = []string{"dir/", "*.txt", "!a.txt"} }, 1, 1},
	} {
		r := open(t, origin, c.configure).start("")
		r.sh(`rm a.txt dir/b.txt; ln -s x new.txt`)
		expect.Same(t, name+": events", len(r.events()), c.files)
		expect.Same(t, name+": diffs", len(r.client.diffs), c.diffs)
		expect.Same(t, name+": the patched clone", listing(t, r.applied(r.finish().Diff)), listing(t, r.cfg.Dir))
	}
}

func TestWhatFilesAndSetupLeftStaysOut(t *testing.T) {
	t.Parallel()
	files := func(c *Config) { c.Files = map[string]string{"docs/AGENTS.md": "Be brief.\n", "run.sh": "true\n"} }
	r := open(t, newOrigin(t, usualFiles), files).start(`./run.sh; echo lock >> a.txt; put made 'made\n'; put build/out x; rm dir/b.txt empty`)
	expect.Same(t, "the file", r.sh(`touch made a.txt; cat docs/AGENTS.md`), "Be brief.")
	expect.Same(t, "events", r.events(), []string(nil))
	r.sh(`put .gitignore ''; put made 'changed\n'`)
	r.Sync()
	r.sh(`put made 'made\n'`)
	expect.Same(t, "files in the patch", r.finish().Changes.Files, 1)

	r.Begin(r.client.take)
	r.sh(`echo agent >> a.txt; echo more >> made; put empty/in 'in\n'`)
	got := listing(t, r.applied(r.finish().Diff))
	expect.Same(t, "the patched clone",

		[]string{got["a.txt"], got["made"], got["empty/in"], got["dir/b.txt"], got["docs/AGENTS.md"], got["build/out"]}, []string{"file one\ntwo\nthree\nlock\nagent\n", "file made\nmore\n", "file in\n", "file b\n", "", ""})

}

func TestFilesOutsideTheWorkspaceAreRefused(t *testing.T) {
	t.Parallel()
	r := open(t, "", func(c *Config) { c.Files = map[string]string{"../x": ""} })
	failsWith(t, r.Prepare(t.Context(), "", "", nil, nil), event.CodeInvalidSandbox, `"../x"`)
}

func TestWithoutGitTheBaselineIsWhatSetupLeft(t *testing.T) {
	t.Parallel()
	r := open(t, "", nil).start(usualFiles)
	r.sh(`echo four >> a.txt; rm -r dir; put new 'new\n'; put x.log x; put data.bin '\0'`)
	clone := tempDir(t)
	sh(t, clone, usualFiles)
	run(t, clone, r.finish().Diff, "git", "apply")
	expect.Same(t, "the patched copy", listing(t, clone), listing(t, r.cfg.Dir, "x.log"))
}

func TestLargeFileGetsANoteAndIsWholeInThePatch(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, `seq 300000 > old`), nil).start("")
	r.sh(`echo more >> old; seq 1000000 | sed 's/$/ is a line of a file of fifty megabytes or so/' > new`)
	patch := r.finish()
	for _, path := range []string{"old", "new"} {
		expect.Same(t, "the live diff", r.diffOf(path), fmt.Sprintf("diff --git a/%s b/%[1]s\nFile too large to show here (over 1 MiB)\n", path))
	}
	if len(patch.Diff) < 50e6 {
		t.Errorf("the patch has %d bytes", len(patch.Diff))
	}
	expect.Same(t, "the patched clone", listing(t, r.applied(patch.Diff)), listing(t, r.cfg.Dir))
}

func TestPastThePatchLimitTheLargestFilesAreNamed(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil)
	r.maxPatch = 10_000
	r.start("").sh(`seq 1000 > small; seq 1500 > large; dd if=/dev/null of=sparse bs=1048576 seek=100000 2>/dev/null`)
	patch := r.finish()
	expect.Same(t, "omitted", patch.Omitted, []event.OmittedFile{{Path: "large", Reason: event.OmitTooLarge}, {Path: "sparse", Reason: event.OmitTooLarge}})
	r.sh(`rm large sparse`)
	expect.Same(t, "the patched clone", listing(t, r.applied(patch.Diff)), listing(t, r.cfg.Dir))
}

func TestFileWrittenWithoutPauseDoesNotFloodTheLog(t *testing.T) {
	t.Parallel()
	r := open(t, "", nil).start("")
	line := strings.Repeat("x", 999) + "\n"
	for i := 1; i <= 500; i++ {
		expect.NoError(t, os.WriteFile(filepath.Join(r.cfg.Dir, "growing"), []byte(strings.Repeat(line, i)), 0o644))
		r.step()
	}
	r.verify()
	// Every write's diff would make 125 MB.
	if sent := r.client.all.Len(); sent > 10<<20 {
		t.Errorf("the diffs have %d bytes", sent)
	}
}

func TestNamesThatGitRefusesAreNamedAndSpoilNothing(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil).start("")
	r.sh(`put dir/GIT~1/x x; put 'dir/.git ' x; ln -s x .gitmodules; put .github/ok 'ok\n'`)
	patch := r.finish()
	refused := []string{".gitmodules", "dir/.git ", "dir/GIT~1/x"}
	var want []event.OmittedFile
	for _, path := range refused {
		want = append(want, event.OmittedFile{Path: path, Reason: event.OmitInvalidPath})
	}
	expect.Same(t, "omitted", patch.Omitted, want)
	expect.Same(t, "the patched clone", listing(t, r.applied(patch.Diff)), listing(t, r.cfg.Dir, refused...))
}

func TestSocketIsNoFile(t *testing.T) {
	t.Parallel()
	r := open(t, "", nil).start("")
	defer expect.Must(net.Listen("unix", filepath.Join(r.cfg.Dir, "s"))).Close()
	expect.Same(t, "the patch", r.verify(), &Patch{})
}

func TestFileWithASecretNeverLeaves(t *testing.T) {
	t.Parallel()
	const secret = "s3cret-value"
	origin := newOrigin(t, usualFiles+`put old 'was `+secret+`\n'`)
	r := open(t, origin, func(c *Config) { c.Secrets = []string{"", secret + "\n"} }).start("")
	r.sh(`put .git/t 'KEY=` + secret + `'; mv .git/t .env; rm old; put old/in 'in\n'; put fine 'fine\n'; git config a.b ` + secret)
	patch := r.finish()
	expect.Same(t, "omitted",

		patch.Omitted, []event.OmittedFile{
			{Path: ".env", Reason: event.OmitSecret}, {Path: "old", Reason: event.OmitSecret}, {Path: "old/in", Reason: event.OmitSecret},
		})

	expect.Same(t, "the other file", listing(t, r.applied(patch.Diff))["fine"], "file fine\n")
	expect.Same(t, "Read", []string{r.content(".env", false), r.content("old", true)}, []string{absent, absent})

	expect.Must(r.Push(t.Context(), "agent/x", "Work"))
	expect.Same(t, "the commit", sh(t, origin, `git show --name-only --format=%B agent/x`), "Work\n\nChanged files left out of this commit: 3\n  \".env\"\n  \"old\"\n  \"old/in\"\n\n\nfine")

	blobs := newBlobStore()
	m := r.save(blobs)
	all := patch.Diff + r.client.all.String()
	for _, blob := range blobs.blobs {
		all += string(blob)
	}
	if strings.Contains(all, secret) {
		t.Error("the secret is in a diff or the checkpoint")
	}
	expect.Same(t, "git status after a restore", open(t, origin, nil).resume(m, blobs, "").sh(`git status --porcelain`), "?? fine")
}

const absent = "(absent)"

func (r *rig) content(path string, before bool) string {
	file, err := r.Read(r.t.Context(), path, before)
	if errors.Is(err, fs.ErrNotExist) {
		return absent
	}
	expect.NoError(r.t, err)
	defer file.Close()
	return string(expect.Must(io.ReadAll(file)))
}

func TestReadServesBothSidesOfChangedFilesOnly(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil).start("")
	r.sh(`put a.txt 'new\n'; rm dir/b.txt; put added 'added\n'; put x.log x; ln -s /etc/passwd out`)
	r.Sync()

	// A reader that has stalled holds up events, but not Read.
	r.client.stall.Lock()
	r.sh(`put more x`)
	var syncing sync.WaitGroup
	syncing.Go(r.Sync)
	defer syncing.Wait()
	defer r.client.stall.Unlock()
	for path, want := range map[string][2]string{
		"a.txt": {"one\ntwo\nthree\n", "new\n"}, "dir/b.txt": {"b\n", absent}, "added": {absent, "added\n"}, "out": {absent, "/etc/passwd"},
		"x.log": {absent, absent}, "run.sh": {absent, absent}, "../a.txt": {absent, absent}, ".git/config": {absent, absent},
	} {
		expect.Same(t, path, [2]string{r.content(path, true), r.content(path, false)}, want)
	}
}

func failsWith(t tester, err error, code event.Code, words string) {
	t.Helper()
	if failure, is := errors.AsType[*event.RunError](err); !is || failure.Code != code || !strings.Contains(failure.Message, words) {
		t.Fatalf("want %s with %q, got %#v", code, words, err)
	}
}
