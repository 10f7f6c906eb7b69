package gitrepo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/disk"
)

// Change is a file as it stands in the workspace. Mode is 0 if it was deleted.
type Change struct {
	Path    string
	Mode    uint32
	Content io.Reader
}

// Proposal is a commit to be made and pushed.
type Proposal struct {
	Branch, Message string
	// The commit holds Baseline's files with Changes, and follows Parent.
	Baseline, Parent string
	Changes          []Change
}

// Push makes the commit and pushes it, never by force. It returns "" if the commit would change nothing.
func (r *Repo) Push(ctx context.Context, p Proposal) (string, error) {
	ref := "refs/heads/" + p.Branch
	if _, err := output(r.command(ctx, "check-ref-format", ref), nil); err != nil && ctx.Err() == nil {
		return "", event.Failf(event.CodePushFailed, "%q is not a name that git allows for a branch. Choose another push.branch", p.Branch)
	}
	if err := r.fetch(ctx, p.Parent); err != nil {
		return "", r.failure(event.CodePushFailed, "fetch the thread's last commit on "+p.Branch+" from", err)
	}
	commit, err := r.commit(ctx, p)
	if err != nil {
		return "", event.Failf(event.CodePushFailed, "cannot commit the run's work: %v. Apply the run's patch by hand", err)
	}
	if commit == "" {
		return "", nil
	}
	if _, err := r.contact(ctx, "push", "--progress", "--", r.remote.url, commit+":"+ref); err != nil {
		return "", r.failure(event.CodePushFailed, "push "+p.Branch+" to", err)
	}
	return commit, nil
}

// commit adds the changes from a folder that holds nothing else, so that git treats them by .gitattributes as git add would.
func (r *Repo) commit(ctx context.Context, p Proposal) (string, error) {
	const index = "push-index"
	stage, err := r.emptyFolder("stage")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(stage.Name())
	defer os.RemoveAll(r.path(index + ".lock"))
	defer stage.Close()
	var removed, added strings.Builder
	for _, c := range p.Changes {
		if c.Mode == 0 {
			removed.WriteString(c.Path + "\x00")
			continue
		}
		added.WriteString(c.Path + "\x00")
		if err := disk.Write(stage, c.Path, c.Mode, c.Content); err != nil {
			return "", err
		}
	}

	// git does nothing once a step has failed.
	git := func(stdin string, args ...string) (out string) {
		if err == nil {
			out, err = output(r.inTree(ctx, stage.Name(), index, args...), strings.NewReader(stdin))
		}
		return out
	}
	git("", "read-tree", p.Baseline)
	git(removed.String(), "update-index", "--force-remove", "-z", "--stdin")
	git(added.String(), "update-index", "--add", "--replace", "-z", "--stdin")
	tree := git("", "write-tree")
	if tree == git("", "rev-parse", p.Parent+"^{tree}") {
		return "", err
	}
	commit := git(fmt.Sprintln(strings.TrimSpace(p.Message)), "commit-tree", "-p", p.Parent, tree)
	git("", "update-ref", "refs/fetched/"+commit, commit)
	r.only = ""
	return commit, err
}
