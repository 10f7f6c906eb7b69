// Package ignore matches paths against patterns in the syntax of .gitignore.
package ignore

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules are the patterns of one file, in order.
type Rules []rule

type rule struct {
	glob     string
	negated  bool
	dirsOnly bool
	anchored bool // matches the whole path, not only its last name
}

// Parse reads the text of a .gitignore file. Like git, it drops a pattern that is malformed.
func Parse(text string) Rules {
	var rules Rules
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if strings.HasPrefix(line, "#") {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirsOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		r.glob = toGlob(strings.TrimPrefix(line, "/"))
		if r.glob != "" && doublestar.ValidatePattern(r.glob) {
			rules = append(rules, r)
		}
	}
	return rules
}

// Match gives the verdict of the last rule that matches path, which is relative to the rules' folder.
// It does not look at the folders above path.
func (rules Rules) Match(path string, isDir bool) (ignored, matched bool) {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for _, r := range slices.Backward(rules) {
		subject := name
		if r.anchored {
			subject = path
		}
		if (isDir || !r.dirsOnly) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated, true
		}
	}
	return false, false
}

// Excludes reports whether the rules ignore the file at path or a folder above it.
func (rules Rules) Excludes(path string) bool {
	for i := range len(path) + 1 {
		if i < len(path) && path[i] != '/' {
			continue
		}
		if ignored, _ := rules.Match(path[:i], i < len(path)); ignored {
			return true
		}
	}
	return false
}

// trimSpaces drops the spaces at the end of line, but not one after a backslash.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// dialect makes up for doublestar having braces and lacking named classes.
var dialect = strings.NewReplacer(
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`,
	"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:xdigit:]", "0-9a-fA-F",
	"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:blank:]", " \t", "[:space:]", " \t\r\n",
)

func toGlob(pattern string) string {
	parts := strings.Split(dialect.Replace(pattern), "/")
	for i, part := range parts {
		if len(part) > 1 && strings.Trim(part, "*") == "" {
			parts[i] = "**"
			continue
		}
		for strings.Contains(parts[i], "**") && !strings.Contains(part, `\*`) {
			parts[i] = strings.ReplaceAll(parts[i], "**", "*")
		}
	}
	// To git, "a/**" is all that is inside a, and not a itself.
	if parts[len(parts)-1] == "**" {
		parts = append(parts, "*")
	}
	return strings.Join(parts, "/")
}
