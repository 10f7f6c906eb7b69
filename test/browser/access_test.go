//go:build e2e

package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/scene"
)

func TestSigningIn(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	p := newTab(s)
	p.do(chromedp.Navigate(s.URL + "/#" + place(s, "")))
	p.fill("#token", "stale")
	p.press(kb.Enter)
	p.shows("#sign-in", "has expired")
	p.screenshot("sign-in")
	p.fill("#token", "\ufeffBearer "+s.Token+" \r\n")
	p.press(kb.Enter)
	p.shows("#catalog", "app")

	p.click("[aria-label='Sign out']")
	p.do(chromedp.WaitVisible("#token"))
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(s.URL+"/ui/#token="+s.Token+"&"+place(s, "")))
	p.shows("#catalog", "app")
	p.until("!location.href.includes('token') && !JSON.stringify(localStorage).includes(" + quoted(s.Token) + ")")
	p.do(chromedp.Reload())
	p.shows("#catalog", "app")
}

func TestABrowserTokenOpensItsThread(t *testing.T) {
	s := parallel(t)
	s.Sandbox()
	api := &client.Client{URL: s.URL, Token: s.Token, Namespace: s.Namespace}
	token, err := api.NewToken(t.Context(), httpapi.TokenRequest{Sandbox: scene.SandboxName, ThreadID: "mine"})
	s.Must(err)
	p := newTab(s)
	p.do(chromedp.Navigate(s.URL + "/ui/#token=" + token.Token + "&" + place(s, "mine")))
	p.fill("#prompt", "echo hello")
	p.press(kb.Enter)
	p.shows(".text", "hello")
}

func TestBehindAProxyThatSignsInAndDropsConnections(t *testing.T) {
	s := parallel(t)
	target, err := url.Parse(s.URL)
	s.Must(err)
	proxy := httptest.NewServer(http.StripPrefix("/some/prefix", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Set("Authorization", "Bearer "+s.Token)
	}}))
	t.Cleanup(proxy.Close)
	run := newWrittenRun(s, "cut", "t")
	p := newTab(s)
	p.do(chromedp.Navigate(proxy.URL + "/some/prefix/#" + place(s, "t")))

	say := streamertest.Say("m", "one ", "two ", "three")
	run.write(say[:2]...)
	p.shows(".text", "one")
	for _, e := range say[2:] {
		proxy.CloseClientConnections()
		run.write(e)
	}
	run.finish()
	p.shows("#status", "Done")
	if got := p.text(".text"); got != "one two three" {
		t.Errorf("after lost connections, the text is %q", got)
	}
}
