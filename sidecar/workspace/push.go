package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/gitrepo"
)

// Push commits the state that Finish found, after the thread's last commit on branch or else after
// the baseline, and pushes it without force. It returns "" and pushes nothing if nothing has changed.
func (w *Workspace) Push(ctx context.Context, branch, message string) (commit string, err error) {
	w.work.Lock()
	defer w.work.Unlock()
	if w.repo == nil || w.cfg.Git.PushPrefix == "" {
		return "", event.Failf(event.CodePushFailed, "the Sandbox allows no push. Set its workspace.git.pushPrefix")
	}
	if prefix := w.cfg.Git.PushPrefix; !strings.HasPrefix(branch, prefix) {
		return "", event.Failf(event.CodePushFailed, "the Sandbox allows no push to %q. Choose a branch that starts with %q", branch, prefix)
	}
	p := gitrepo.Proposal{Branch: branch, Baseline: w.base.Commit, Parent: cmp.Or(w.thread.Pushed[branch], w.base.Commit)}
	leftOut := slices.Clone(w.omitted)
	for _, e := range w.patch {
		// Adding such a file would replace the submodule with a folder.
		if slices.ContainsFunc(w.base.Submodules, func(sub string) bool { return strings.HasPrefix(e.Path, sub+"/") }) {
			leftOut = append(leftOut, e.Path)
			continue
		}
		at, _ := w.spool.find(e.After.ID)
		p.Changes = append(p.Changes, gitrepo.Change{Path: e.Path, Mode: e.After.Mode, Content: w.spool.reader(at)})
	}
	p.Message = cmp.Or(strings.TrimSpace(message), "Add the agent's work") + w.leftOutNote(leftOut)
	if commit, err = w.repo.Push(ctx, p); err != nil || commit == "" {
		return "", err
	}
	w.thread.Pushed[branch] = commit
	return commit, w.writeThread()
}

// leftOutNote tells the reader of a commit which changed files it lacks.
func (w *Workspace) leftOutNote(paths []string) string {
	const named = 20
	if len(paths) == 0 {
		return ""
	}
	var note strings.Builder
	fmt.Fprintf(&note, "\n\nChanged files left out of this commit: %d\n", len(paths))
	for _, path := range paths[:min(len(paths), named)] {
		if !w.holdsSecret([]byte(path)) {
			fmt.Fprintf(&note, "  %q\n", path)
		}
	}
	return note.String()
}
