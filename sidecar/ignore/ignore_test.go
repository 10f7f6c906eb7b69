package ignore

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestRulesAgreeWithGit(t *testing.T) {
	paths := []string{
		"a", "b/a", "b/c/a", "b/c/d.log", "c/b/x", "c/ab", "d.log", "e f", "g ", "#h", "!i", "{j,k}", "j", "l[m]", "lm", "n1", "nx", "é", ".dot", "o*", `p\q`,
	}
	dir := t.TempDir()
	write := func(path, text string) {
		t.Helper()
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, path), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) string {
		t.Helper()
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("init", "-q")
	for _, path := range paths {
		write(path, "")
	}
	for _, text := range []string{
		"a", "/a", "a/", "b", "b/", "/b/", "b/a", "c/a", "*.log", "/*.log", "b/*", "b/*/a", "*/a", "*", "*/", "/*", "?", "??", "/",
		"**", "**/", "**/a", "**/c/a", "b/**", "a/**", "b/**/", "b/**/a", "**/b/**", "***/a", "a**", "**b", "c/**b",
		"e f", "e f  ", `g\ `, "g ", "#h", `\#h`, "!i", `\!i`, "{j,k}", `\{j,k\}`, `l\[m\]`, "l[m]", "l[m", "n[0-9]", "n[!0-9]", "n[^0-9]",
		"n[[:digit:]]", "é", ".*", `o\*`, `p\\q`, `a\`, "\ufeffa\r\nj\r\n", "*.log\n!d.log", "b\n!b/a", "b/*\n!b/a", "*\n!*/\n!a", "!a\na",
	} {
		write(".gitignore", text)
		ignored := strings.Split(git("ls-files", "-z", "--others", "--ignored", "--exclude-standard"), "\x00")
		for _, path := range paths {
			// git's ? matches one byte, not one letter.
			if got := Parse(text).Excludes(path); got != slices.Contains(ignored, path) && (path != "é" || !strings.Contains(text, "?")) {
				t.Errorf("with %q, %q is ignored: %t; git says the opposite", text, path, got)
			}
		}
	}
}
