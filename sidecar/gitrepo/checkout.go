package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"runwire.dev/runwire/sidecar/disk"
)

const checkoutIndex = "index"

// Checkout makes tree an ordinary shallow clone at a fetched commit. Of what an earlier
// call and its users left there, only ignored files and node_modules stay.
func (r *Repo) Checkout(ctx context.Context, tree *os.Root, at Ref) error {
	git := func(args ...string) (string, error) {
		return output(r.inTree(ctx, tree.Name(), checkoutIndex, args...), nil)
	}
	if err := errors.Join(tree.RemoveAll(".git"), os.RemoveAll(r.path(checkoutIndex+".lock"))); err != nil {
		return err
	}
	_, err := os.Stat(r.path(checkoutIndex))
	again := err == nil
	if again {
		if err := r.clear(ctx, tree, at.Commit); err != nil {
			return err
		}
	}
	if _, err := git("read-tree", "--reset", "-u", at.Commit); err != nil {
		return err
	}
	if again {
		if _, err := git("clean", "-ffdq", "--exclude=node_modules", "--exclude=/lost+found"); err != nil {
			return err
		}
	}
	return r.writeClone(ctx, tree, at)
}

// clear removes what read-tree would wrongly keep: the content of submodules, whose git directories are gone,
// and files that were written under other attributes than the next commit's.
func (r *Repo) clear(ctx context.Context, tree *os.Root, next string) error {
	listing, err := output(r.inTree(ctx, tree.Name(), checkoutIndex, "ls-files", "--stage", "-z"), nil)
	if err != nil {
		return err
	}
	changed, err := output(r.inTree(ctx, tree.Name(), checkoutIndex,
		"diff-index", "--cached", "--name-only", next, "--", ":(glob)**/.gitattributes"), nil)
	if err != nil {
		return err
	}
	for record := range strings.SplitSeq(listing, "\x00") {
		head, path, _ := strings.Cut(record, "\t")
		if strings.HasPrefix(head, fmt.Sprintf("%o ", ModeSubmodule)) {
			err = errors.Join(err, tree.RemoveAll(path))
		} else if path != "" && changed != "" {
			err = errors.Join(err, disk.Remove(tree, path))
		}
	}
	return err
}

func (r *Repo) writeClone(ctx context.Context, tree *os.Root, at Ref) error {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	config := fmt.Sprintf("\tlogallrefupdates = true\n[user]\n\tname = %s\n\temail = %s\n"+
		"[remote \"origin\"]\n\turl = \"%s\"\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n", authorName, authorEmail, quote(r.remote.url))
	id := at.Commit + "\n"
	files := map[string]string{"HEAD": id, "shallow": id}
	if branch, ok := strings.CutPrefix(at.Name, "refs/heads/"); ok {
		files["HEAD"], files[at.Name], files["refs/remotes/origin/"+branch] = "ref: "+at.Name+"\n", id, id
		config += fmt.Sprintf("[branch \"%s\"]\n\tremote = origin\n\tmerge = \"%s\"\n", quote(branch), quote(at.Name))
	} else if strings.HasPrefix(at.Name, "refs/tags/") {
		files[at.Name] = id
	}
	if err := layOut(tree, ".git", at.Commit, config, files); err != nil {
		return err
	}
	if err := copyInto(tree, ".git/index", r.path(checkoutIndex)); err != nil {
		return err
	}

	// The clone gets this commit's objects and no others. The agent's commits may lean on any
	// object that it has, and a checkpoint is restored on this commit alone.
	packs := r.path("git", "objects", "pack")
	if r.only != at.Commit {
		packs = r.path("packs")
		defer os.RemoveAll(packs)
		if err := r.pack(ctx, at.Commit); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(packs)
	for _, entry := range entries {
		err = errors.Join(err, copyInto(tree, ".git/objects/pack/"+entry.Name(), filepath.Join(packs, entry.Name())))
	}
	return err
}

func (r *Repo) pack(ctx context.Context, commit string) error {
	folder, err := r.emptyFolder("packs")
	if err != nil {
		return err
	}
	defer folder.Close()
	objects, err := output(r.command(ctx, "rev-list", "--objects", "--no-object-names", "--no-walk", commit), nil)
	if err != nil {
		return err
	}
	_, err = output(r.command(ctx, "pack-objects", "-q", "--window=0", r.path("packs", "pack")), strings.NewReader(objects+"\n"))
	return err
}

// copyInto keeps the file's time, by which git tells which entries of an index it can trust.
func copyInto(tree *os.Root, path, source string) error {
	f, err := os.Open(source)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if err := disk.Write(tree, path, disk.ModeFile, f); err != nil {
		return err
	}
	return tree.Chtimes(path, info.ModTime(), info.ModTime())
}
