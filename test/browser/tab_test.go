//go:build e2e || bench

package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

// tab is a person's browser tab. Any exception or broken content security policy in it fails the test.
type tab struct {
	*scene.Scene
	ctx context.Context
}

func newTab(s *scene.Scene) *tab {
	s.T.Helper()
	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	p := &tab{s, ctx}
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err != nil {
				return
			}
			isFault := m.Type == chromedp.ConsoleException || strings.Contains(m.Text, "Content Security Policy")
			if isFault && !strings.HasSuffix(m.URL, "frame.html") {
				s.T.Errorf("the page's console has: %s (%s:%d)", m.Text, m.URL, m.Line+1)
			}
		}
	}()
	s.T.Cleanup(func() {
		closeTab()
		<-done
	})
	p.do(chromedp.EmulateViewport(1440, 860))
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	s.Must(err)
	return p
}

// open opens the page signed in, at a thread of the scene's Sandbox unless that is "".
func open(s *scene.Scene, thread string) *tab {
	s.T.Helper()
	p := newTab(s)
	p.do(chromedp.Navigate(s.URL + "/ui/#token=" + s.Token + "&" + place(s, thread)))
	return p
}

func place(s *scene.Scene, thread string) string {
	values := url.Values{"namespace": {s.Namespace}}
	if thread != "" {
		values["sandbox"], values["thread"] = []string{scene.SandboxName}, []string{thread}
	}
	return values.Encode()
}

func (p *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.T.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, expect.Patience)
	defer cancel()
	p.Must(chromedp.Do(ctx, actions...))
}

func quoted(text string) string {
	literal, _ := json.Marshal(text)
	return string(literal)
}

func evaluate[T any](p *tab, expression string) T {
	p.T.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, expect.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	p.Must(err)
	return value
}

// until waits for a JavaScript expression to be true.
func (p *tab) until(expression string) {
	p.T.Helper()
	p.Eventually(expression, func() bool { return evaluate[bool](p, "Boolean("+expression+")") }, p)
}

// String is what a failed wait shows.
func (p *tab) String() string { return fmt.Sprintf("%.3000s", p.text("body")) }

func (p *tab) text(selector string) string {
	p.T.Helper()
	return evaluate[string](p, textOf(selector))
}

func textOf(selector string) string {
	return "[...document.querySelectorAll(" + quoted(selector) + ")].filter(node => node.checkVisibility()).map(node => node.innerText).join('\\n')"
}

// shows waits until the visible text of the matching elements holds each of words.
func (p *tab) shows(selector string, words ...string) {
	p.T.Helper()
	for _, word := range words {
		p.until(textOf(selector) + ".includes(" + quoted(word) + ")")
	}
}

func (p *tab) lacks(selector, word string) {
	p.T.Helper()
	p.until("!" + textOf(selector) + ".includes(" + quoted(word) + ")")
}

func (p *tab) count(selector string) int {
	p.T.Helper()
	return evaluate[int](p, "document.querySelectorAll("+quoted(selector)+").length")
}

// click waits for an element to be usable and at rest, and clicks it with the mouse.
func (p *tab) click(selector string) {
	p.T.Helper()
	var point []float64
	p.Eventually(selector+" to take a click", func() bool {
		point = evaluate[[]float64](p, `(async node => {
			if (!node?.checkVisibility() || node.disabled) return null;
			node.scrollIntoView({block: 'nearest'});
			const {x, y, width, height} = node.getBoundingClientRect(), point = [x + width / 2, y + height / 2];
			await `+nextFrames+`;
			return node.contains(document.elementFromPoint(...point)) ? point : null;
		})(document.querySelector(`+quoted(selector)+`))`)
		return point != nil
	}, p)
	p.do(chromedp.MouseClickXY(point[0], point[1]))
}

const nextFrames = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))"

// press presses keys, and waits until the page has drawn the outcome.
func (p *tab) press(keys string) {
	p.T.Helper()
	for _, key := range keys {
		// A real key carries its text on the way down, where the page can keep it from being typed.
		strokes := kb.Encode(key)
		down, up := strokes[0], strokes[len(strokes)-1]
		down.Text = strokes[1].Text
		for _, stroke := range []*input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *stroke)
			p.Must(err)
		}
		evaluate[bool](p, nextFrames)
	}
}

// fill pastes text into a field.
func (p *tab) fill(selector, text string) {
	p.T.Helper()
	p.click(selector)
	evaluate[bool](p, "document.execCommand('insertText', false, "+quoted(text)+")")
}

func (p *tab) prefer(scheme string) {
	p.T.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	p.Must(err)
}

// screenshot saves NAME.png in the folder that SCREENSHOTS names, if it names one.
func (p *tab) screenshot(name string) {
	p.T.Helper()
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		evaluate[bool](p, nextFrames)
		image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		p.Must(err)
		p.Must(os.WriteFile(filepath.Join(dir, name+".png"), image, 0o644))
	}
}
