package workspace

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/test/expect"
)

func TestWorkspaceIsAnOrdinaryShallowClone(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		origin := tempDir(t)
		commit := sh(t, origin, "init --object-format="+format+"; git commit -qm older --allow-empty\n"+usualFiles+`git add -A; git commit -qm base; git rev-parse HEAD`)
		r := open(t, origin, nil).start("")
		expect.Same(t, "the baseline", r.Commit(), commit)
		expect.Same(t, "the files", listing(t, r.cfg.Dir), listing(t, origin))
		expect.Same(t, "git's view", r.sh(`git fsck; git status -sb; git log --format=%s; git remote get-url origin`), "## main...origin/main\nbase\n"+origin)

		r.sh(`put data.bin '\0new'; git switch -qc side; git commit -qam work`)
		r.verify()
	}
}

func TestWorkspacesGitSettingsNeverRun(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil).start("")
	ran := filepath.Join(tempDir(t), "ran")
	r.sh(`put .git/run '#!/bin/sh\ntouch ` + ran + `\n'; chmod +x .git/run; put .gitattributes '* filter=f diff=f\n'
for hook in pre-commit pre-push post-checkout reference-transaction; do cp .git/run .git/hooks/$hook; done
for key in core.fsmonitor filter.f.clean filter.f.smudge diff.f.command; do git config $key "$PWD/.git/run"; done; touch .git/index.lock`)
	r.finish()
	expect.Must(r.Push(t.Context(), "agent/x", ""))
	blobs := newBlobStore()
	m := r.save(blobs)
	r.resume(m, blobs, "").finish()
	if _, err := os.Stat(ran); err == nil {
		t.Error("the sidecar ran a program that the agent configured")
	}
	r.sh(`test ! -e .git/index.lock`)
}

func TestWarmWorkspaceMovesToAnotherCommit(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, usualFiles+`put x.bat 'one\n'`)
	const setup = `put node_modules/m x; put build/cache x; mkdir once; put once/made x; echo lock >> run.sh`
	r := open(t, origin, nil).start(setup)
	r.finish()
	sh(t, origin, `echo four >> a.txt; git rm -qr dir; put dir 'now a file\n'; put .gitattributes '*.bat eol=crlf\n'; git add -A; git commit -qm next`)

	r.start("")
	expect.Same(t, "the files", listing(t, r.cfg.Dir, "node_modules/m", "build/cache"), listing(t, r.applied()))
	expect.Same(t, "git's view", r.sh(`cat node_modules/m build/cache; git fsck; git status -s; git log --format=%s`), "xx?? node_modules/\nnext")
	r.sh(`rm -r node_modules; echo five >> a.txt`)
	r.verify("build/cache")
}

func TestThreadResumesFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	const gitView = `git fsck --no-dangling; git status -sb; git log --all --format='%H %s %D'; git stash list`
	for name, work := range map[string]string{
		"no git work":      `true`,
		"commits":          `git switch -qc side; git add -A; git commit -qm work; echo more >> a.txt; git stash -q; put staged x; git add staged; git branch -qD main`,
		"collects garbage": `git commit -qam work; git gc -q`,
		"starts over":      `rm -rf .git; init; git add -A; git commit -qm anew`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin, blobs := newOrigin(t, usualFiles), newBlobStore()
			first := open(t, origin, nil).start("")
			first.sh(`echo four >> a.txt; rm -r dir link; put dir 'file\n'; put link/in 'in\n'; chmod +x empty; ln -s dir new; put data.bin '\0'; ` + work)
			patch := first.verify()
			m := first.save(blobs)
			sh(t, origin, `echo upstream >> a.txt; git commit -qam later`)

			// The pod is warm at the later commit.
			second := open(t, origin, nil).start("")
			second.finish()
			second.resume(m, blobs, "")
			expect.Same(t, "the files", listing(t, second.cfg.Dir), listing(t, first.cfg.Dir))
			expect.Same(t, "git's view", second.sh(gitView), first.sh(gitView))
			expect.Same(t, "events", second.events(), []string(nil))
			expect.Same(t, "the patch", second.finish(), patch)
			expect.Same(t, "the turn's patch", second.save(blobs).TurnPatch, checkpoint.BlobID(""))
		})
	}
}

func TestDeletedGitFolderStaysDeleted(t *testing.T) {
	t.Parallel()
	first, blobs := open(t, newOrigin(t, usualFiles), nil).start(""), newBlobStore()
	first.sh(`rm -rf .git`)
	first.finish()
	open(t, first.origin, nil).resume(first.save(blobs), blobs, "").sh(`test ! -e .git`)
}

func TestSetupDoesNotUndoRestoredWork(t *testing.T) {
	t.Parallel()
	const setup = `put a.txt 'setup\n'; put made 'setup\n'; put unwanted x; echo lock >> run.sh; put empty again`
	origin, blobs := newOrigin(t, usualFiles), newBlobStore()
	first := open(t, origin, nil).start(setup)
	first.sh(`put a.txt 'agent\n'; put made 'agent\n'; rm unwanted empty; git checkout -q run.sh`)
	patch := first.finish()
	m := first.save(blobs)
	for range 2 {
		next := open(t, origin, nil).resume(m, blobs, setup)
		expect.Same(t, "the files", listing(t, next.cfg.Dir), listing(t, first.cfg.Dir))
		expect.Same(t, "the patch", next.finish(), patch)
		m = next.save(blobs)
	}
}

func TestWithoutGitAThreadKeepsItsFirstBaseline(t *testing.T) {
	t.Parallel()
	first, blobs := open(t, "", nil).start(`put a 'first\n'; put gone 'first\n'`), newBlobStore()
	first.sh(`echo agent >> a; rm gone; put new 'new\n'; init; git add -A; git commit -qm work`)
	patch := first.finish()
	second := open(t, "", nil).resume(first.save(blobs), blobs, `put a 'second\n'; put gone 'second\n'`)
	expect.Same(t, "the files", listing(t, second.cfg.Dir), listing(t, first.cfg.Dir))
	expect.Same(t, "the agent's commit", second.sh(`git log --format=%s`), "work")
	expect.Same(t, "the old side", second.content("a", true), "first\n")
	expect.Same(t, "the patch", second.finish(), patch)
}

func TestSetupCanCloneAgainUnderRestoredWork(t *testing.T) {
	t.Parallel()
	const submodule = "git -c protocol.file.allow=always submodule -q "
	library := newOrigin(t, usualFiles)
	for name, c := range map[string]struct{ origin, setup, folder string }{
		"submodule":     {newOrigin(t, submodule+"add "+library+" lib"), submodule + "update --init", "lib"},
		"nested clone":  {newOrigin(t, usualFiles), "git clone -q " + library + " vendor/lib", "vendor/lib"},
		"without git":   {"", "git clone -q " + library + " lib", "lib"},
		"the workspace": {"", "git clone -q " + library + " .; put x.log x", "."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first, blobs := open(t, c.origin, nil).start(c.setup), newBlobStore()
			first.sh("cd " + c.folder + `; echo four >> a.txt; put new 'new\n'; rm empty`)
			patch := first.finish()
			warm := open(t, c.origin, nil).start(c.setup)
			warm.finish()
			warm.resume(first.save(blobs), blobs, c.setup)
			expect.Same(t, "the files", listing(t, warm.cfg.Dir), listing(t, first.cfg.Dir))
			expect.Same(t, "git's view", warm.sh("git -C "+c.folder+" status -s"), "M a.txt\n D empty\n?? new")
			expect.Same(t, "the patch", warm.finish(), patch)
		})
	}
}

func TestCheckpointHoldsBothSidesAndEachTurnsDiff(t *testing.T) {
	t.Parallel()
	r, blobs := open(t, newOrigin(t, usualFiles), nil).start(""), newBlobStore()
	r.sh(`echo four >> a.txt; put brief 'x\n'; put kept 'x\n'; rm empty`)
	r.finish()
	first := r.save(blobs)
	a := first.Files[0]
	expect.Same(t, "the first file", []any{string(a.Path), string(blobs.blobs[a.Before.Blob]), string(blobs.blobs[a.After.Blob]), a.Insertions}, []any{"a.txt", "one\ntwo\nthree\n", "one\ntwo\nthree\nfour\n", 1})

	r.Begin(r.client.take)
	r.sh(`echo five >> a.txt; rm brief; : > empty; put new 'x\n'`)
	r.finish()
	turns := []string{string(blobs.blobs[first.TurnPatch]), string(blobs.blobs[r.save(blobs).TurnPatch])}
	expect.Same(t, "the clone after both turns", listing(t, r.applied(turns...)), listing(t, r.cfg.Dir))
	if strings.Contains(turns[1], "kept") || strings.Contains(turns[1], "+four") {
		t.Errorf("the second turn's diff repeats the first's:\n%s", turns[1])
	}
}

func TestTurnThatChangesNothingStoresNothing(t *testing.T) {
	t.Parallel()
	r, blobs := open(t, newOrigin(t, usualFiles), nil).start(""), newBlobStore()
	r.sh(`echo four >> a.txt; git commit -qam work`)
	// A file is read again until its times are old enough to be trusted.
	expect.Eventually(t, "a turn that stores nothing", func() bool {
		blobs.puts = 0
		r.finish()
		r.save(blobs)
		r.Begin(r.client.take)
		return blobs.puts == 0
	})
	r.finish()
	r.ForgetSaved()
	fresh := newBlobStore()
	expect.Same(t, "the files", listing(t, open(t, r.origin, nil).resume(r.save(fresh), fresh, "").cfg.Dir), listing(t, r.cfg.Dir))
}

func TestDamagedCheckpointFailsTheRun(t *testing.T) {
	t.Parallel()
	r, blobs := open(t, newOrigin(t, usualFiles), nil).start(""), newBlobStore()
	r.sh(`echo four >> a.txt`)
	r.finish()
	m := r.save(blobs)
	restore := func(origin string, m checkpoint.Manifest) error {
		return open(t, origin, nil).Prepare(t.Context(), "", m.Commit, &m, blobs)
	}
	failsWith(t, restore("", *m), event.CodeCheckpointFailed, "Start a new thread")
	escaping := *m
	escaping.Files = []checkpoint.File{{Path: []byte("../x"), After: m.Files[0].After}}
	failsWith(t, restore(r.origin, escaping), event.CodeCheckpointFailed, "../x")

	delete(blobs.blobs, m.Git[0].After.Blob)
	failsWith(t, restore(r.origin, *m), event.CodeCheckpointFailed, ".git/")
	id := m.Files[0].After.Blob
	blobs.blobs[id] = bytes.TrimSpace(blobs.blobs[id])
	failsWith(t, restore(r.origin, *m), event.CodeCheckpointFailed, "a.txt")
	delete(blobs.blobs, id)
	failsWith(t, restore(r.origin, *m), event.CodeCheckpointFailed, "a.txt")
}

func TestRestartedSidecarStillGivesAnExactPatch(t *testing.T) {
	t.Parallel()
	for _, origin := range []string{"", newOrigin(t, usualFiles)} {
		r, blobs := open(t, origin, nil), newBlobStore()
		expect.Same(t, "sealed at first", r.Sealed(), false)
		r.start(`put a.txt 'setup\n'; put made x`).sh(`put first 'x\n'`)
		r.finish()
		r.save(blobs)
		r.Begin(r.client.take)
		r.sh(`echo before >> a.txt`)
		commit := r.Commit()
		expect.NoError(t, r.Close())
		r.sh(`put meanwhile 'x\n'`)
		// The process ended in the middle of a write.
		sh(t, r.cfg.StateDir, `printf '\0\0\0\0\0\0\0\1\0torn' >> spool`)

		r.Workspace = expect.Must(Open(r.cfg))
		expect.Same(t, "sealed, and the baseline", []any{r.Sealed(), r.Commit()}, []any{true, commit})
		r.sh(`put after 'x\n'`)
		clone := r.applied()
		if origin == "" {
			sh(t, clone, `put a.txt 'setup\n'`)
		}
		run(t, clone, r.finish().Diff, "git", "apply")
		expect.Same(t, "the patched clone", listing(t, clone), listing(t, r.cfg.Dir, "made"))
		if turn := string(blobs.blobs[r.save(blobs).TurnPatch]); strings.Contains(turn, "first") || !strings.Contains(turn, "meanwhile") {
			t.Errorf("the turn's diff is\n%s", turn)
		}
	}
}
