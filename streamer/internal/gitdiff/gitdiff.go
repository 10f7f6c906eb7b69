// Package gitdiff takes a patch apart by file.
package gitdiff

import (
	"strconv"
	"strings"

	"runwire.dev/runwire/event"
)

const header = "diff --git "

// File is one path's share of a patch.
type File struct {
	Path string
	// Text is a slice of the patch.
	Text                  string
	Op                    event.FileOp
	Insertions, Deletions int
	Binary                bool
}

// Split reads a patch in git's format that has no renames. The texts of its files join into the patch.
func Split(patch string) []File {
	var files []File
	var file *File
	start, offset, inHunks := 0, 0, false
	for line := range strings.Lines(patch) {
		names, isHeader := strings.CutPrefix(line, header)
		switch {
		case isHeader && file != nil && file.Path == pathOf(names):
			// A file that became a symlink is deleted, then created.
			file.Op, inHunks = "", false
		case isHeader:
			files = append(files, File{Path: pathOf(names), Op: event.FileChange})
			file, start, inHunks = &files[len(files)-1], offset, false
		case file == nil:
		case inHunks && line[0] == '+':
			file.Insertions++
		case inHunks && line[0] == '-':
			file.Deletions++
		case strings.HasPrefix(line, "@@ "):
			inHunks = true
		case strings.HasPrefix(line, "GIT binary patch"):
			file.Binary = true
		case strings.HasPrefix(line, "deleted file mode "):
			file.Op = event.FileDelete
		case strings.HasPrefix(line, "new file mode ") && file.Op == "":
			file.Op = event.FileChange
		case strings.HasPrefix(line, "new file mode "):
			file.Op = event.FileCreate
		}
		if offset += len(line); file != nil {
			file.Text = patch[start:offset]
		}
	}
	return files
}

// pathOf reads "a/PATH b/PATH". The two are equally long, which is all that tells them apart.
func pathOf(names string) string {
	names = strings.TrimSuffix(names, "\n")
	name := names[:len(names)/2]
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	return strings.TrimPrefix(name, "a/")
}
