//go:build e2e

package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/scene"
)

// inView is JavaScript that is true if the middle of an element can be seen with no scrolling.
func inView(selector string) string {
	return `(node => {
		const {x, y, width, height} = node?.getBoundingClientRect() ?? {};
		return node?.contains(document.elementFromPoint(x + width / 2, y + height / 2));
	})(document.querySelector(` + quoted(selector) + `))`
}

func TestManySandboxesLeaveRoomForThreads(t *testing.T) {
	s := parallel(t)
	spec := s.Sandbox().Spec
	for i := range 30 {
		s.Must(s.Client.Create(t.Context(), &v1alpha1.Sandbox{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fmt.Sprint("analytics-", i)}, Spec: spec}))
	}
	s.Run("one", "echo one").Succeeds()
	p := open(s, "t")
	p.until("document.querySelectorAll('.sandbox').length === 31")
	p.do(chromedp.Reload())
	p.until(inView(".sandbox[aria-current]"))
	p.until(inView(".thread"))
	p.screenshot("many-sandboxes")
}

func TestASandboxThatDoesNotExist(t *testing.T) {
	s := parallel(t)
	const isShut = "document.getElementById('prompt').disabled"
	p := open(s, "t")
	p.shows("#feed", "No Sandbox named app")
	p.until(isShut)
	p.screenshot("no-sandbox")

	sandbox := s.Sandbox()
	p.until("!" + isShut)
	s.Run("one", "echo kept", scene.InThread("t")).Succeeds()
	s.Must(s.Client.Delete(t.Context(), sandbox))
	p.do(chromedp.Reload())
	p.until(isShut)
	p.shows(".text", "kept")
}
