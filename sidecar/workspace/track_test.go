package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

func TestIgnoredFileInTheIndexIsTracked(t *testing.T) {
	t.Parallel()
	const files = `put keep.log 'keep\n'; put 'build/é "x' 'keep\n'; put x.log HIDDEN; `
	const add = `git add -f keep.log build; `
	for name, work := range map[string]string{
		"committed":     add + `git commit -qm work`,
		"intent to add": `git add -Nf keep.log build`,
		"split index":   add + `git update-index --index-version 4 --split-index`,
		"ignored later": `mv .gitignore rules; git add keep.log build; mv rules .gitignore`,
		"sparse index":  add + `git sparse-checkout set --sparse-index build`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin, blobs := newOrigin(t, usualFiles), newBlobStore()
			r := open(t, origin, nil).start("")
			r.sh(files + work)
			patch, want := r.verify("x.log"), listing(t, r.cfg.Dir, "x.log")
			expect.Must(r.Push(t.Context(), "agent/x", ""))
			expect.Same(t, "the pushed file", sh(t, origin, `git show agent/x:keep.log`), "keep")
			next := open(t, origin, nil).resume(r.save(blobs), blobs, "")
			expect.Same(t, "the restored files", listing(t, next.cfg.Dir), want)
			expect.Same(t, "git's view", next.sh(`git status -s`), r.sh(`git status -s`))
			expect.Same(t, "the patch", next.finish(), patch)
		})
	}
}

func TestIndexCountsInAnyRepository(t *testing.T) {
	t.Parallel()
	sha256 := tempDir(t)
	sh(t, sha256, `init --object-format=sha256; git commit -qm base --allow-empty`)
	for origin, first := range map[string]string{"": "init; ", sha256: ""} {
		r := open(t, origin, nil).start("")
		r.sh(first + `put .gitignore '*.log\n'; put keep.log 'keep\n'; put x.log x; git add -f keep.log`)
		r.verify("x.log")
	}
}

func TestFileStagedInOneTurnAndChangedInTheNextIsTracked(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), nil).start(`put made.log 'setup\n'`)
	r.sh(`git add -f made.log; put x.log x`)
	expect.Same(t, "the first patch", r.finish().Diff, "")
	r.Begin(r.client.take)
	r.sh(`echo agent >> made.log`)
	r.verify("x.log")
}

func TestStagedSecretIsLeftOutAndNamed(t *testing.T) {
	t.Parallel()
	r := open(t, newOrigin(t, usualFiles), func(c *Config) { c.Secrets = []string{"made-up-value"} }).start("")
	r.sh(`put keep.log made-up-value; git add -f keep.log`)
	expect.Same(t, "the patch", r.finish(), &Patch{Omitted: []event.OmittedFile{{Path: "keep.log", Reason: event.OmitSecret}}})
}

func TestFileStagedInNodeModulesIsNamed(t *testing.T) {
	t.Parallel()
	const setup = `put node_modules/m/index.js x; put node_modules/m/other.js x`
	r, blobs := open(t, newOrigin(t, usualFiles+`echo node_modules >> .gitignore`), nil).start(setup), newBlobStore()
	turn := func(script string, paths ...string) {
		t.Helper()
		var want Patch
		for _, path := range paths {
			want.Omitted = append(want.Omitted, event.OmittedFile{Path: path, Reason: event.OmitNodeModules})
		}
		r.sh(script)
		expect.Same(t, "the patch after "+script, r.finish(), &want)
		r.Begin(r.client.take)
	}
	turn(`put node_modules/m/index.js mended; git status`)
	turn(`git add -f node_modules/m/index.js`, "node_modules/m/index.js")
	turn(`git commit -qm work`, "node_modules/m/index.js")
	turn(`true`, "node_modules/m/index.js")
	r = open(t, r.origin, nil).resume(r.save(blobs), blobs, setup)
	turn(`put dir/node_modules/a/node_modules/b x; git add -f dir`, "dir/node_modules/a/node_modules/b", "node_modules/m/index.js")
	turn(`rm -r dir/node_modules; for n in $(seq 100); do put node_modules/$n x; done; git add -f node_modules`, "node_modules")
	turn(`rm -rf .git`)
}

func TestUnusableIndexTracksNothing(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, usualFiles)
	for _, damage := range []string{
		`rm index`, `echo nonsense > index`, `head -c 100 index > cut; mv cut index`, `rm index; mkfifo index`,
		`mv index real; ln -s "$PWD/real" index`, `git -C .. update-index --split-index; rm sharedindex.*`,
		`dd if=/dev/null of=index bs=1048576 seek=300`,
	} {
		r := open(t, origin, nil).start("")
		r.sh(`echo four >> a.txt; put x.log x; git add -f x.log; cd .git; ` + damage)
		r.verify("x.log")
	}
}

func TestReadingTheIndexRunsNothing(t *testing.T) {
	t.Parallel()
	r, ran := open(t, newOrigin(t, usualFiles), nil).start(""), filepath.Join(tempDir(t), "ran")
	r.sh(`put .git/run '#!/bin/sh\ntouch ` + ran + `\n'; chmod +x .git/run; git config core.fsmonitor "$PWD/.git/run"
put keep.log x; git add -f keep.log; rm ` + ran)
	r.verify()
	if _, err := os.Stat(ran); err == nil {
		t.Error("the sidecar ran a program that the agent configured")
	}
}

func TestFileOfAnEarlierPatchStaysTracked(t *testing.T) {
	t.Parallel()
	for name, carryOn := range map[string]func(*rig, *blobStore) *rig{
		"in the same pod": func(r *rig, _ *blobStore) *rig {
			r.Begin(r.client.take)
			return r
		},
		"after a restart": func(r *rig, _ *blobStore) *rig {
			expect.NoError(r.t, r.Close())
			r.Workspace = expect.Must(Open(r.cfg))
			r.Begin(r.client.take)
			return r
		},
		"after a restore": func(r *rig, blobs *blobStore) *rig {
			return open(r.t, r.origin, nil).resume(r.save(blobs), blobs, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, blobs := open(t, newOrigin(t, usualFiles), nil).start(""), newBlobStore()
			turn := func(script string, ignored ...string) string {
				r.sh(script)
				patch := r.finish()
				expect.Same(t, "the patched clone", listing(t, r.applied(patch.Diff)), listing(t, r.cfg.Dir, ignored...))
				own := string(blobs.blobs[r.save(blobs).TurnPatch])
				r = carryOn(r, blobs)
				return own
			}
			turn(`put w.txt 'w\n'; put out/a 'a\n'`)
			if own := turn(`printf 'w.txt\nout/\n' >> .gitignore; put out/b x`, "out/b"); strings.Count(own, "diff --git") != 1 {
				t.Errorf("the turn changed only .gitignore, but its diff is\n%s", own)
			}
			r.sh(`grep -q w w.txt; rm -r out`)
			r.Sync()
			turn(`put out/a 'again\n'; rm w.txt`)
			turn(`put w.txt 'untracked now\n'`, "w.txt")
		})
	}
}
