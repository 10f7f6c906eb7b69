package workspace

import (
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

func (r *rig) pushTurn(script, message string) string {
	r.t.Helper()
	r.sh(script)
	r.finish()
	commit, err := r.Push(r.t.Context(), "agent/work", message)
	expect.NoError(r.t, err)
	r.Begin(r.client.take)
	return commit
}

func TestEachTurnAddsACommitToTheBranch(t *testing.T) {
	t.Parallel()
	origin, blobs := newOrigin(t, usualFiles), newBlobStore()
	r := open(t, origin, nil).start(`put made x`)
	expect.Same(t, "the commit of no change", r.pushTurn(`true`, "none"), "")
	expect.Same(t, "branches", sh(t, origin, `git branch`), "* main")

	first := r.pushTurn(`rm -r dir; put dir 'file\n'; chmod +x a.txt; ln -s a.txt new; put 'a b/-c' '\0'; put x.log x; mkdir sub; cd sub; init; put f 'f\n'`, "first")
	expect.Same(t, "the branch", sh(t, origin, `git rev-parse agent/work`), first)
	expect.Same(t, "the commit of no further change", r.pushTurn(`true`, "none"), "")
	r.pushTurn(`echo four >> a.txt`, "second")
	r.finish()

	r = open(t, origin, nil).resume(r.save(blobs), blobs, `put made x`)
	r.pushTurn(`rm new`, "--third")
	expect.Same(t, "the history", sh(t, origin, `git checkout -q agent/work; git fsck; git log --format=%s`), "--third\nsecond\nfirst\nbase")
	expect.Same(t, "the branch's files", listing(t, origin), listing(t, r.cfg.Dir, "made"))
}

func TestPushTreatsFilesAsGitAddWould(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, `put .gitattributes '*.bat eol=crlf\n'; put x.bat 'one\n'; mkdir sub; cd sub; init; git commit -qm x --allow-empty; cd ..`)
	open(t, origin, nil).start("").pushTurn(`put x.bat 'one\r\ntwo\r\n'; put sub/f x`, "")
	expect.Same(t, "the commit", sh(t, origin, `git show agent/work:x.bat; git show --name-only --format=%B agent/work`), "one\ntwo\nAdd the agent's work\n\nChanged files left out of this commit: 1\n  \"sub/f\"\n\n\nx.bat")

}

func TestRefusedPushSaysWhyAndForcesNothing(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, usualFiles)
	const branches = `git for-each-ref`
	before := sh(t, origin, `git switch -qc agent/taken; git commit -qm theirs --allow-empty; git switch -q main
put .git/hooks/update '#!/bin/sh\ntest $1 != refs/heads/agent/protected\n'; chmod +x .git/hooks/update; `+branches)
	r := open(t, origin, nil).start("")
	r.sh(`echo four >> a.txt`)
	r.finish()
	for branch, words := range map[string]string{
		"main": `starts with "agent/"`, "agent/../main": "not a name", "agent/x:refs/heads/main": "not a name",
		"agent/taken": "never forces", "agent/protected": "protection rules",
	} {
		_, err := r.Push(t.Context(), branch, "")
		failsWith(t, err, event.CodePushFailed, words)
	}
	r.cfg.Git.PushPrefix = ""
	_, err := r.Push(t.Context(), "agent/x", "")
	failsWith(t, err, event.CodePushFailed, "pushPrefix")
	expect.Same(t, "the remote's branches", sh(t, origin, branches), before)
}
