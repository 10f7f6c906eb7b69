package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var notInAnchors = regexp.MustCompile(`[^a-z0-9 _-]`)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages := Pages(t)
	anchors := map[string][]string{}
	for _, page := range pages {
		for _, heading := range page.Find(`(?m)^#+ (.*)$`) {
			anchors[page.Path] = append(anchors[page.Path], strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
		}
	}
	for _, page := range pages {
		for _, link := range page.Find(`\]\(([^):\s]+)\)`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page.Path
			if file != "" {
				target = filepath.Join(filepath.Dir(page.Path), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s links to %s, which is not there", filepath.Base(page.Path), link)
			}
		}
	}
}

func TestTheREADMELinksEveryPage(t *testing.T) {
	readme := Read(t, "README.md").Text
	for _, page := range Pages(t) {
		if link := "(docs/" + filepath.Base(page.Path) + ")"; filepath.Base(filepath.Dir(page.Path)) == "docs" && !strings.Contains(readme, link) {
			t.Errorf("the README has no link %s", link)
		}
	}
}
