//go:build e2e

package browser

import (
	_ "embed"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/local"
	"runwire.dev/runwire/test/scene"
)

//go:embed testdata/agent.sh
var agentScript string

const clientSource = `package client

import "context"

// Get asks the server once.
func (c *Client) Get(ctx context.Context, path string) error {
	return c.send(ctx, "GET", path)
}
`

// With SCREENSHOTS set, dark.png of this test is the picture in the README.
func TestDarkLightPhoneAndKeyboard(t *testing.T) {
	s := parallel(t)
	if os.Getenv("SCREENSHOTS") != "" {
		s.Namespace = local.Namespace
	}
	sandbox := s.Sandbox(liveDiffs, func(spec *v1alpha1.SandboxSpec) {
		spec.Harness = v1alpha1.Harness{Name: "ag-ui", Command: []string{"sh", "-c", agentScript}}
		spec.Workspace.Files = map[string]string{"client/client.go": clientSource}
		spec.Lifecycle.Warm = 2
	})
	s.Run("explain", "Why does the nightly import fail?").Succeeds()
	s.Run("add-retries", "Retry failed requests, with backoff.", scene.InThread("retries")).Succeeds()
	s.AwaitSandbox(sandbox, v1alpha1.ReasonReady)
	p := open(s, "retries")
	p.shows("#status", "Done")
	p.shows("#diff mark", "up to five times")
	p.shows("#diff .is-keyword", "func")

	const isDark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128"
	p.prefer("dark")
	p.until(isDark)
	p.screenshot("dark")
	p.prefer("light")
	p.until("!(" + isDark + ")")
	p.screenshot("light")

	// By keyboard alone: to the prompt box, out of it, and on to the first thing that unfolds.
	p.press("/")
	p.until("document.activeElement.id === 'prompt' && document.activeElement.value === ''")
	p.press(kb.Escape + kb.Tab + kb.Enter)
	p.shows(".reasoning .text", "worth another try")
	p.press(kb.Tab + kb.Enter)
	p.shows(".card .body", "package client")

	p.click("[aria-label^=Switch]")
	p.do(chromedp.Reload(), chromedp.EmulateViewport(375, 740, chromedp.EmulateScale(2)))
	p.shows("#status", "Done")
	p.until(isDark)
	for pane, words := range map[string]string{"sidebar": "nightly import", "conversation": "now retried", "workspace": "up to five times"} {
		p.click("#tabs [data-pane=" + pane + "]")
		p.shows("#"+pane, words)
		p.until("document.documentElement.scrollWidth <= 375 && document.getElementById('" + pane + "').offsetWidth === 375")
		p.screenshot("phone-" + pane)
	}
}
