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
		equal(t, step.script, step.want, r.events())
	}
	if _, sent := r.client.diffs["x.log"]; sent {
		t.Error("an ignored file got a diff")
	}
	equal(t, "the patch", &Patch{}, r.finish())
}

func TestDiffIsInGitsFormatAndEmptiesAtTheBaseline(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil).start("")
	want := r.sh(`put a.txt 'one\n2\nthree\nfour\n'; git diff --abbrev=10`) + "\n"
	r.await("a.txt", want)
	equal(t, "changes", event.Changes{Files: 1, Insertions: 2, Deletions: 1}, r.finish().Changes)

	r.Begin(r.client.take)
	r.sh(`git checkout -q a.txt`)
	r.Sync()
	equal(t, "the diff", "", r.diffOf("a.txt"))
	equal(t, "the patch", &Patch{}, r.finish())
}

func TestDiffComesWithoutASync(t *testing.T) {
	t.Parallel()
	for _, configure := range []func(*Config){nil, withoutEvents} {
		r := open(t, "", configure).start("")
		r.sh(`ln -s target link`)
		r.await("link", "+target")
		stillOpen := must(os.Create(filepath.Join(r.cfg.Dir, "open")))
		defer stillOpen.Close()
		must(stillOpen.WriteString("first\n"))
		r.await("open", "+first")
		must(stillOpen.WriteString("second\n"))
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
	equal(t, "events outside a turn", []string(nil), r.events())
	r.Begin(r.client.take)
	equal(t, "events", []string{"create late/x"}, r.events())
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
		equal(t, name+": events", c.files, len(r.events()))
		equal(t, name+": diffs", c.diffs, len(r.client.diffs))
		equal(t, name+": the patched clone", listing(t, r.cfg.Dir), listing(t, r.applied(r.finish().Diff)))
	}
}

func TestWhatFilesAndSetupLeftStaysOut(t *testing.T) {
	t.Parallel()
	files := func(c *Config) { c.Files = map[string]string{"docs/AGENTS.md": "Be brief.\n", "run.sh": "true\n"} }
	r := open(t, newOrigin(t, usualFiles), files).start(`./run.sh; echo lock >> a.txt; put made 'made\n'; put build/out x; rm dir/b.txt empty`)
	equal(t, "the file", "Be brief.", r.sh(`touch made a.txt; cat docs/AGENTS.md`))
	equal(t, "events", []string(nil), r.events())
	r.sh(`put .gitignore ''; put made 'changed\n'`)
	r.Sync()
	r.sh(`put made 'made\n'`)
	equal(t, "files in the patch", 1, r.finish().Changes.Files)

	r.Begin(r.client.take)
	r.sh(`echo agent >> a.txt; echo more >> made; put empty/in 'in\n'`)
	got := listing(t, r.applied(r.finish().Diff))
	equal(t, "the patched clone",
		[]string{"file one\ntwo\nthree\nlock\nagent\n", "file made\nmore\n", "file in\n", "file b\n", "", ""},
		[]string{got["a.txt"], got["made"], got["empty/in"], got["dir/b.txt"], got["docs/AGENTS.md"], got["build/out"]})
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
	equal(t, "the patched copy", listing(t, r.cfg.Dir, "x.log"), listing(t, clone))
}

func TestLargeFileGetsANoteAndIsWholeInThePatch(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, `seq 300000 > old`), nil).start("")
	r.sh(`echo more >> old; seq 1000000 | sed 's/$/ is a line of a file of fifty megabytes or so/' > new`)
	patch := r.finish()
	for _, path := range []string{"old", "new"} {
		equal(t, "the live diff", fmt.Sprintf("diff --git a/%s b/%[1]s\nFile too large to show here (over 1 MiB)\n", path), r.diffOf(path))
	}
	if len(patch.Diff) < 50e6 {
		t.Errorf("the patch has %d bytes", len(patch.Diff))
	}
	equal(t, "the patched clone", listing(t, r.cfg.Dir), listing(t, r.applied(patch.Diff)))
}

func TestPastThePatchLimitTheLargestFilesAreNamed(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil)
	r.maxPatch = 10_000
	r.start("").sh(`seq 1000 > small; seq 1500 > large; dd if=/dev/null of=sparse bs=1048576 seek=100000 2>/dev/null`)
	patch := r.finish()
	equal(t, "omitted", []event.OmittedFile{{Path: "large", Reason: event.OmitTooLarge}, {Path: "sparse", Reason: event.OmitTooLarge}}, patch.Omitted)
	r.sh(`rm large sparse`)
	equal(t, "the patched clone", listing(t, r.cfg.Dir), listing(t, r.applied(patch.Diff)))
}

func TestFileWrittenWithoutPauseDoesNotFloodTheLog(t *testing.T) {
	t.Parallel()
	r := open(t, "", nil).start("")
	line := strings.Repeat("x", 999) + "\n"
	for i := 1; i <= 500; i++ {
		ok(t, os.WriteFile(filepath.Join(r.cfg.Dir, "growing"), []byte(strings.Repeat(line, i)), 0o644))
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
	for i, path := range refused {
		equal(t, "omitted", event.OmittedFile{Path: path, Reason: event.OmitInvalidPath}, patch.Omitted[i])
	}
	equal(t, "the patched clone", listing(t, r.cfg.Dir, refused...), listing(t, r.applied(patch.Diff)))
}

func TestSocketIsNoFile(t *testing.T) {
	t.Parallel()
	r := open(t, "", nil).start("")
	defer must(net.Listen("unix", filepath.Join(r.cfg.Dir, "s"))).Close()
	equal(t, "the patch", &Patch{}, r.verify())
}

func TestFileWithASecretNeverLeaves(t *testing.T) {
	t.Parallel()
	const secret = "s3cret-value"
	origin := newOrigin(t, usualFiles+`put old 'was `+secret+`\n'`)
	r := open(t, origin, func(c *Config) { c.Secrets = []string{"", secret + "\n"} }).start("")
	r.sh(`put .git/t 'KEY=` + secret + `'; mv .git/t .env; rm old; put old/in 'in\n'; put fine 'fine\n'; git config a.b ` + secret)
	patch := r.finish()
	equal(t, "omitted", []event.OmittedFile{
		{Path: ".env", Reason: event.OmitSecret}, {Path: "old", Reason: event.OmitSecret}, {Path: "old/in", Reason: event.OmitSecret},
	}, patch.Omitted)
	equal(t, "the other file", "file fine\n", listing(t, r.applied(patch.Diff))["fine"])
	equal(t, "Read", []string{absent, absent}, []string{r.content(".env", false), r.content("old", true)})

	must(r.Push(t.Context(), "agent/x", "Work"))
	equal(t, "the commit", "Work\n\nChanged files left out of this commit: 3\n  \".env\"\n  \"old\"\n  \"old/in\"\n\n\nfine",
		sh(t, origin, `git show --name-only --format=%B agent/x`))
	blobs := newBlobStore()
	m := r.save(blobs)
	all := patch.Diff + r.client.all.String()
	for _, blob := range blobs.blobs {
		all += string(blob)
	}
	if strings.Contains(all, secret) {
		t.Error("the secret is in a diff or the checkpoint")
	}
	equal(t, "git status after a restore", "?? fine", open(t, origin, nil).resume(m, blobs, "").sh(`git status --porcelain`))
}

const absent = "(absent)"

func (r *rig) content(path string, before bool) string {
	file, err := r.Read(r.t.Context(), path, before)
	if errors.Is(err, fs.ErrNotExist) {
		return absent
	}
	ok(r.t, err)
	defer file.Close()
	return string(must(io.ReadAll(file)))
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
		equal(t, path, want, [2]string{r.content(path, true), r.content(path, false)})
	}
}

func failsWith(t tester, err error, code event.Code, words string) {
	t.Helper()
	if failure, is := errors.AsType[*event.RunError](err); !is || failure.Code != code || !strings.Contains(failure.Message, words) {
		t.Fatalf("want %s with %q, got %#v", code, words, err)
	}
}
