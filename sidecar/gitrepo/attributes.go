package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"os"
	"regexp"
	"strings"

	"runwire.dev/runwire/sidecar/disk"
)

// Attributes says what a commit's .gitattributes files may do to content on its way to the disk and back.
type Attributes struct {
	// LineEndings is set if they may convert line endings, and Rewrites if they may change more than that.
	LineEndings, Rewrites bool
}

var (
	lineEndingWords = regexp.MustCompile(`\s(text|eol|crlf)\b`)
	rewriteWords    = regexp.MustCompile(`\s(ident|working-tree-encoding)\b`)
)

// UseAttributes makes the given .gitattributes files the ones that Clean and Rewrites obey.
func (r *Repo) UseAttributes(files []Entry) (Attributes, error) {
	const maxFile = 100 << 20 // git's own limit
	var found Attributes
	root, err := r.emptyFolder("attributes")
	if err != nil {
		return found, err
	}
	defer root.Close()
	for _, f := range files {
		text, err := r.Blob(f.ID, maxFile)
		if err != nil {
			return found, err
		}
		found.LineEndings = found.LineEndings || lineEndingWords.Match(text)
		found.Rewrites = found.Rewrites || rewriteWords.Match(text)
		if err := disk.Write(root, f.Path, disk.ModeFile, bytes.NewReader(text)); err != nil {
			return found, err
		}
	}
	return found, nil
}

// Rewrites reports whether git changes more than the line endings of the file at path.
func (r *Repo) Rewrites(ctx context.Context, path string) (bool, error) {
	cmd := r.inTree(ctx, r.path("attributes"), "no-index", "check-attr", "-z", "--stdin", "ident", "working-tree-encoding")
	out, err := output(cmd, strings.NewReader(path+"\x00"))
	for i, field := range strings.Split(out, "\x00") {
		if i%3 == 2 && field != "unspecified" && field != "unset" {
			return true, nil
		}
	}
	return false, err
}

// Clean stores the content of the file at path as git apply reads it, and returns its ID.
func (r *Repo) Clean(ctx context.Context, path string, content []byte) (ID, error) {
	cmd := r.inTree(ctx, r.path("attributes"), "no-index", "hash-object", "-w", "--stdin", "--path="+path)
	out, err := output(cmd, bytes.NewReader(content))
	if err != nil {
		return "", err
	}
	return parseID(out)
}

func (r *Repo) emptyFolder(name string) (*os.Root, error) {
	if err := errors.Join(os.RemoveAll(r.path(name)), os.Mkdir(r.path(name), 0o700)); err != nil {
		return nil, err
	}
	return os.OpenRoot(r.path(name))
}
