//go:build e2e

package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/scene"
)

func liveDiffs(spec *v1alpha1.SandboxSpec) { spec.FileEvents.Diff = true }

func TestAThreadFromPromptToPatch(t *testing.T) {
	s := parallel(t)
	repo, gate := s.Repo(), s.Gate()
	s.Sandbox(repo.AsWorkspace, liveDiffs, func(spec *v1alpha1.SandboxSpec) { spec.Lifecycle.Warm = 1 })
	p := open(s, "")
	p.shows("#catalog", "app", "command", "1/1 warm · 1/50 pods")
	p.shows("#feed", "Start a thread in app")
	p.screenshot("welcome")

	p.fill("#prompt", "echo '**Work**ing'; echo first >README.md; "+gate.Wait+`; echo second >README.md; echo new >'é "x".txt'; echo finished`)
	p.press(kb.Enter)
	p.shows(".text strong", "Work")
	p.shows("#diff .added", "first")
	p.shows("#diff .removed", "hello")
	p.shows("#catalog .thread", "echo")

	// A reload in the middle of the run shows the same page, with the draft.
	p.fill("#prompt", "echo third >README.md")
	p.shows("#status", "Running")
	p.screenshot("live")
	before := p.text("#feed, #workspace")
	p.do(chromedp.Reload())
	p.shows("#feed, #workspace", before)

	gate.Open()
	p.shows("#status", "Done")
	p.shows("#tree", "README.md", `é "x".txt`)
	p.shows("#diff .added", "second")
	p.click("#send")
	p.shows("#diff .added", "third", "new")
	p.until("document.querySelectorAll('.ending .Succeeded').length === 2")

	downloads := t.TempDir()
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: downloads, BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID,
	})
	s.Must(err)
	p.click("#download")
	var saved []string
	s.Eventually("the download", func() bool {
		saved, _ = filepath.Glob(filepath.Join(downloads, "*.patch"))
		if len(saved) == 0 {
			return false
		}
		info, err := os.Stat(saved[0])
		return err == nil && info.Size() > 0
	})
	repo.Git("apply", "--index", saved[0])
	if got := repo.Git("show", ":README.md", `:é "x".txt`); got != "third\nnew" {
		t.Errorf("the downloaded patch gives %q", got)
	}
}

func TestTheSliderGoesBackThroughTurns(t *testing.T) {
	s := parallel(t)
	s.Sandbox(s.Repo().AsWorkspace, liveDiffs)
	s.Run("one", "echo first >README.md", scene.InThread("t/1")).Succeeds()
	s.Run("two", "echo other >other.txt", scene.InThread("t/1")).Succeeds()
	s.Run("three", "echo hello >README.md", scene.InThread("t/1")).Succeeds()
	p := open(s, "t/1")
	p.shows("#status", "Done")
	p.shows("#totals", "1 file changed")

	p.press("[[")
	p.shows("#totals", "2 files changed")
	p.shows("#diff .added", "first", "other")
	p.shows(".later", "echo hello")
	p.shows("#totals", "Earlier")
	p.screenshot("earlier")
	p.until("location.hash.includes('at=two')")
	p.do(chromedp.Reload())
	p.shows("#totals", "2 files changed")

	p.shows("#status", "Done")
	p.press("[")
	p.lacks("#tree", "other.txt")
	p.shows("#diff .added", "first")
	p.do(chromedp.Focus("#slider"))
	p.press(kb.ArrowLeft)
	p.shows("#workspace", "Nothing had changed")
	p.press(kb.End)
	p.shows("#tree", "other.txt")
	p.lacks("#tree", "README.md")
}

func TestStopAndFailure(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	run := s.Run("endless", "echo begun; echo kept >a.txt; exec tail -f /dev/null", scene.InThread("t"))
	p := open(s, "t")
	p.shows(".text", "begun")
	p.shows("#diff", "fileEvents.diff is off")
	p.click("#stop")
	run.IsCancelled()
	p.shows("#status", "Stopped")
	p.shows("#diff .added", "kept")

	// A run that someone else starts shows up by itself.
	s.Run("broken", "echo 'no such luck' >&2; exit 3", scene.InThread("t"))
	p.shows(".ending .Failed", "agent_failed", "no such luck")
	p.screenshot("failed")

	p.fill("#prompt", strings.Repeat("x", 500_001))
	p.click("#send")
	p.shows("#notice", "500000 at most")
	p.until("document.getElementById('prompt').value.length === 500001")
}

func TestAnExpiredLogIsToldFromTheTranscript(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	first := s.Run("first", "echo uno; echo kept >a.txt", scene.InThread("t")).Succeeds()
	s.Run("second", "echo dos", scene.InThread("t")).Succeeds()
	p := open(s, "t")
	p.shows(".text", "uno", "dos")
	p.shows("#status", "Done")

	s.Must(s.Log.Purge(t.Context(), first.ID()))
	p.do(chromedp.Reload())
	p.shows(".ending", "from the transcript · run first")
	p.shows(".prompt", "echo uno")
	p.until(textOf(".text") + `.split(/\s+/).join() === 'uno,dos'`)
	p.shows("#diff .added", "kept")
}

func TestEarlierTurnsLoadOnRequest(t *testing.T) {
	s := parallel(t)
	s.Sandbox(liveDiffs)
	s.Run("oldest", "echo ancient >old.txt", scene.InThread("t")).Succeeds()
	for name := range strings.SplitSeq("abcdefghij", "") {
		s.Run(name, "echo "+name, scene.InThread("t")).Succeeds()
	}
	p := open(s, "t")
	p.shows("#status", "Done")
	evaluate[bool](p, slideTo("1"))
	p.shows("#moment", "Event 1 of")
	p.shows("#diff .added", "ancient")
	p.lacks(".prompt", "ancient")
	p.click("#items > .more")
	p.shows(".prompt", "ancient")
}
