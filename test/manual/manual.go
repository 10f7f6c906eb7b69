// Package manual gives tests the examples in docs/, so that they run what the pages show.
package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Example returns the first code block of a language under a page's heading. It is for tests two
// folders below the module's root.
func Example(t testing.TB, page, heading, language string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(content), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	_, block, _ := strings.Cut(section, "```"+language+"\n")
	block, _, found := strings.Cut(block, "```\n")
	if !found {
		t.Fatalf("%s has no %s block under %q", page, language, heading)
	}
	return block
}
