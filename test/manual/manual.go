// Package manual reads the project's documentation, so that tests can hold it to the product.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Page is one Markdown file.
type Page struct {
	Path, Text string
}

func root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Read returns the page at a path in the repository.
func Read(t testing.TB, path string) Page {
	t.Helper()
	path = filepath.Join(root(), path)
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return Page{path, string(text)}
}

// Pages returns those at the top of the repository and in docs.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	for _, folder := range []string{".", "docs"} {
		paths, _ := filepath.Glob(filepath.Join(root(), folder, "*.md"))
		for _, path := range paths {
			pages = append(pages, Read(t, filepath.Join(folder, filepath.Base(path))))
		}
	}
	return pages
}

// Find returns the first group of each match of pattern.
func (p Page) Find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.Text, -1) {
		found = append(found, match[1])
	}
	return found
}

// Manifests returns the page's Sandboxes and AgentRuns, in order.
func (p Page) Manifests(t testing.TB) (objects []*unstructured.Unstructured) {
	t.Helper()
	for _, block := range p.blocks("yaml") {
		for document := range strings.SplitSeq(block, "\n---\n") {
			if !strings.Contains("\n"+document, "\napiVersion: runwire.dev/") {
				continue
			}
			object := new(unstructured.Unstructured)
			if err := yaml.UnmarshalStrict([]byte(document), object); err != nil {
				t.Fatalf("%s: %v", p.Path, err)
			}
			objects = append(objects, object)
		}
	}
	return objects
}

// Example returns the first code block of a language under a heading of a page in docs.
func Example(t testing.TB, page, heading, language string) string {
	t.Helper()
	_, section, _ := strings.Cut(Read(t, filepath.Join("docs", page)).Text, "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := Page{Text: section}.blocks(language)
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block under %q", page, language, heading)
	}
	return blocks[0]
}

func (p Page) blocks(language string) []string { return p.Find("(?ms)^```" + language + "\n(.*?)^```") }
