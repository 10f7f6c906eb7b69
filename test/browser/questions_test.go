//go:build e2e

package browser

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/scene"
	"runwire.dev/runwire/test/toolserver"
)

func TestAnsweringARealRun(t *testing.T) {
	s, server := parallel(t), toolserver.Start(t)
	s.Secret("db", "token", toolserver.Authorization)
	s.Sandbox(func(spec *v1alpha1.SandboxSpec) {
		header := v1alpha1.Header{Name: "Authorization", ValueFrom: &v1alpha1.HeaderSource{SecretKeyRef: v1alpha1.SecretKey{Name: "db", Key: "token"}}}
		spec.Tools.MCP = []v1alpha1.MCPServer{{Name: "db", URL: server.URL, Headers: []v1alpha1.Header{header}}}
		spec.Tools.CodeMode.Enabled = true
		spec.Policy.Ask = []v1alpha1.Rule{"tool(drop)"}
	})
	const script = `runwire-tool drop '{}'
runwire-tool execute_typescript '{"typescriptCode":"await external_drop({}); console.log(6 * 7)"}'
runwire-tool pick_colour '{}'`
	run := s.Run("asks", script, scene.InThread("t"), func(spec *v1alpha1.AgentRunSpec) { spec.Tools = []v1alpha1.ClientTool{{Name: "pick_colour"}} })
	p := open(s, "t")

	p.shows("#status", "Waiting")
	p.click(".deny")
	p.shows(".card.denied", "drop")
	p.shows(".console", "external_drop")
	p.do(chromedp.Reload())
	p.shows(".card.waiting", "drop")
	if drops := server.Drops.Load(); drops != 0 {
		t.Fatalf("the tool ran %d times with no approval", drops)
	}
	p.click(".approve")
	p.shows(".console", "42")
	p.fill(".question input", "teal")
	p.press(kb.Enter)
	p.shows(".text", "teal")
	run.Succeeds()
	if drops := server.Drops.Load(); drops != 1 {
		t.Errorf("the tool ran %d times with one approval", drops)
	}
}
