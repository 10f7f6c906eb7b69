// Package diff writes one file's change in the format that git apply reads, from raw bytes.
// What it writes is always valid UTF-8.
package diff

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Side is one version of a file. The zero value is a file that does not exist.
type Side struct {
	// Mode is git's.
	Mode uint32
	// ID is git's id of the content, in hex. git apply checks it for a binary file.
	ID   string
	Data []byte
}

// Stat counts the lines of a diff. A binary file has none.
type Stat struct{ Insertions, Deletions int }

const (
	// maxLines bounds the memory of a line diff. A longer file goes as a binary one.
	maxLines = 4 << 20
	typeMask = 0o170000
	shortID  = 10
)

// IsText reports whether data can be shown line by line.
func IsText(data []byte) bool {
	return bytes.IndexByte(data, 0) < 0 && utf8.Valid(data) && bytes.Count(data, []byte("\n")) <= maxLines
}

// Write appends the diff that turns before into after. It is empty if they are the same.
func Write(out *bytes.Buffer, path string, before, after Side) Stat {
	sameData := bytes.Equal(before.Data, after.Data)
	if before.Mode == after.Mode && sameData {
		return Stat{}
	}
	if before.Mode != 0 && after.Mode != 0 && before.Mode&typeMask != after.Mode&typeMask {
		removed, added := Write(out, path, before, Side{}), Write(out, path, Side{}, after)
		return Stat{added.Insertions, removed.Deletions}
	}

	oldName, newName := quote("a/"+path), quote("b/"+path)
	fmt.Fprintf(out, "diff --git %s %s\n", oldName, newName)
	var mode string
	switch {
	case before.Mode == 0:
		fmt.Fprintf(out, "new file mode %o\n", after.Mode)
		oldName, before.ID = "/dev/null", strings.Repeat("0", len(after.ID))
	case after.Mode == 0:
		fmt.Fprintf(out, "deleted file mode %o\n", before.Mode)
		newName, after.ID = "/dev/null", strings.Repeat("0", len(before.ID))
	case before.Mode != after.Mode:
		fmt.Fprintf(out, "old mode %o\nnew mode %o\n", before.Mode, after.Mode)
		if sameData {
			return Stat{}
		}
	default:
		mode = fmt.Sprintf(" %o", after.Mode)
	}

	if !IsText(before.Data) || !IsText(after.Data) {
		fmt.Fprintf(out, "index %s..%s%s\n", before.ID, after.ID, mode)
		writeBinary(out, before.Data, after.Data)
		return Stat{}
	}
	fmt.Fprintf(out, "index %.*s..%.*s%s\n", shortID, before.ID, shortID, after.ID, mode)
	if sameData {
		return Stat{}
	}
	fmt.Fprintf(out, "--- %s\n+++ %s\n", endName(oldName), endName(newName))
	return writeHunks(out, before.Data, after.Data)
}

// Note returns a diff that names a file and says, in one line, why its change is not shown.
func Note(path, reason string) string {
	return fmt.Sprintf("diff --git %s %s\n%s\n", quote("a/"+path), quote("b/"+path), reason)
}

// endName marks the end of a name that has spaces, as git does.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quote writes a name as git does with core.quotePath off, and also escapes what would not print.
func quote(name string) string {
	var out strings.Builder
	for rest := name; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch short := strings.IndexRune("\"\\\t\n\r", r); {
		case short >= 0:
			out.WriteString(`\` + `"\tnr`[short:short+1])
		case r == utf8.RuneError || !unicode.IsPrint(r):
			for _, b := range []byte(rest[:size]) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		default:
			out.WriteRune(r)
		}
		rest = rest[size:]
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}
