package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"runwire.dev/runwire/event"
)

// Ref is a commit, and the full name of the branch or tag at which it was found, if any.
type Ref struct{ Name, Commit string }

var commitID = regexp.MustCompile(`^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$`)

// Resolve finds a branch, a tag or, for "", the remote's HEAD, with one look at the remote. A full commit id needs none.
func (r *Repo) Resolve(ctx context.Context, ref string) (Ref, error) {
	if commitID.MatchString(ref) {
		return Ref{Commit: strings.ToLower(ref)}, nil
	}
	ref = cmp.Or(ref, "HEAD")
	args, names := []string{"ls-remote", "--symref"}, []string{ref}
	if ref != "HEAD" && !strings.HasPrefix(ref, "refs/") {
		// These spare the remote listing the rest, such as a ref for each pull request.
		args, names = append(args, "--heads", "--tags"), []string{"refs/heads/" + ref, "refs/tags/" + ref}
	}
	args = append(args, "--", r.remote.url)
	for _, name := range names {
		args = append(args, name, name+"^{}")
	}
	out, err := r.contact(ctx, args...)
	if err != nil {
		return Ref{}, r.failure(event.CodeCloneFailed, "read", err)
	}

	commits, targets := map[string]string{}, map[string]string{}
	for line := range strings.Lines(out) {
		value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if target, symbolic := strings.CutPrefix(value, "ref: "); symbolic {
			targets[name] = target
		} else {
			commits[name] = value
		}
	}
	for _, name := range names {
		if commit := cmp.Or(commits[name+"^{}"], commits[name]); commit != "" {
			return Ref{Name: cmp.Or(targets[name], name), Commit: commit}, nil
		}
	}
	if ref == "HEAD" {
		return Ref{}, event.Failf(event.CodeCloneFailed, "%s has no default branch. Push a first commit to it, or set workspace.git.ref", r.remote.url)
	}
	return Ref{}, event.Failf(event.CodeCloneFailed, "%s has no branch or tag %q. Set ref to one that it has, or to a full commit id", r.remote.url, ref)
}

// Fetch brings one commit without its history, unless it is here already.
func (r *Repo) Fetch(ctx context.Context, commit string) error {
	if err := r.fetch(ctx, commit); err != nil {
		return r.failure(event.CodeCloneFailed, "fetch commit "+commit+" of", err)
	}
	return nil
}

func (r *Repo) fetch(ctx context.Context, commit string) error {
	if !commitID.MatchString(commit) {
		return fmt.Errorf("no such commit: %q is not a full commit id", commit)
	}
	// The ref is written last, so it shows that all the commit's objects came.
	ref := "refs/fetched/" + commit
	if _, err := os.Stat(r.path("git", ref)); err == nil {
		return nil
	}
	first, err := r.create(commit)
	if err != nil {
		return err
	}
	r.only = ""
	fetch := func(depth, refspec string) error {
		_, err := r.contact(ctx, "fetch", "--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head",
			"--depth="+depth, "--", r.remote.url, refspec)
		return err
	}
	err = fetch("1", commit+":"+ref)
	if err == nil && first {
		r.only = commit
	}
	// Git's first protocol, which a plain SSH server speaks, gives an older commit only as part of a branch's history.
	if err != nil && strings.Contains(err.Error(), "unadvertised object") {
		if err := fetch("2147483647", "+refs/*:refs/all/*"); err != nil {
			return err
		}
		if _, err = output(r.command(ctx, "update-ref", ref, commit+"^{commit}"), nil); err != nil {
			return errors.New("no such commit")
		}
	}
	return err
}

// create makes the git directory anew unless a fetch into it has succeeded, and reports whether it did.
func (r *Repo) create(commit string) (bool, error) {
	if _, err := os.Stat(r.path("git", "refs", "fetched")); err == nil {
		// A fetch that was killed leaves its lock.
		return false, os.RemoveAll(r.path("git", "shallow.lock"))
	}
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	if err := root.RemoveAll("git"); err != nil {
		return false, err
	}
	return true, layOut(root, "git", commit, settings, map[string]string{"HEAD": "ref: refs/heads/unused\n"})
}
