//go:build e2e

package browser

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

func TestMarkdown(t *testing.T) {
	s := parallel(t)
	p := open(s, "")
	for source, want := range map[string]string{
		"# Title\r\ntext *a* **b** ~~c~~ `<d>`":   "<h2>Title</h2><p>text <em>a</em> <strong>b</strong> <del>c</del> <code>&lt;d&gt;</code></p>",
		`snake_case_name, 2 * 3 * 4, \*plain\*`:   "<p>snake_case_name, 2 * 3 * 4, *plain*</p>",
		"**bold `a*b` and *it***":                 "<p><strong>bold <code>a*b</code> and <em>it</em></strong></p>",
		"- a\n  - b\n- [x] c\n\n3. d":             `<ul><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>☑ c</p></li></ul><ol start="3"><li><p>d</p></li></ol>`,
		"```go\nreturn 1 // *x*":                  `<pre><span class="is-keyword">return</span> <span class="is-constant">1</span> <span class="is-comment">// *x*</span></pre>`,
		"````\n```\n````\n> q\n\n---":             "<pre>```</pre><blockquote><p>q</p></blockquote><hr>",
		"a | b\n--|--:\n1 | `x\\|y`":              `<table><thead><tr><th>a</th><th class="right">b</th></tr></thead><tbody><tr><td>1</td><td class="right"><code>x|y</code></td></tr></tbody></table>`,
		"(see https://example.invalid/a_b).":      `<p>(see <a href="https://example.invalid/a_b" title="https://example.invalid/a_b" target="_blank" rel="noopener noreferrer">https://example.invalid/a_b</a>).</p>`,
		"[x](javascript:go()) <b>y</b> &amp; [z]": `<p><span title="javascript:go()">x</span> &lt;b&gt;y&lt;/b&gt; &amp;amp; [z]</p>`,
	} {
		got := evaluate[string](p, "import('./text/markdown.js').then(({markdown}) => markdown("+quoted(source)+").map(node => node.outerHTML).join(''))")
		if got != want {
			t.Errorf("%q gives\n%s, want\n%s", source, got, want)
		}
	}
}

func TestAgentTextStaysText(t *testing.T) {
	s := parallel(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the page loaded %s for the agent", r.URL)
	}))
	t.Cleanup(elsewhere.Close)
	markup := "<img src=" + elsewhere.URL + "/tag><script>document.title='ran'</script>"
	run := newWrittenRun(s, "markup", markup)
	run.write(slices.Concat(
		streamertest.Say("m", markup, "\n\n![picture]("+elsewhere.URL+"/image)"),
		call("c", markup, `{"command":`+quoted("rm \u202e"+markup)+`}`),
		custom(
			event.RawValue{Name: "app:note", JSON: json.RawMessage(quoted(markup))},
			event.SandboxFileDiff{Path: "/workspace/<b>.txt", Diff: streamertest.NewFileDiff("<b>.txt", markup, 1)},
			event.UIResource{ToolCallID: "c", Resource: event.Resource{URI: "ui://chart", MIMEType: "text/html", Text: `<script>
				const refused = async use => { try { await use(); return false } catch { return true } };
				Promise.all([() => parent.document.title, () => sessionStorage.length, () => fetch('` + elsewhere.URL + `/fetch', {mode: 'no-cors'})].map(refused))
					.then(results => parent.postMessage(results.join(), '*'));
			</script>`}}),
		[]event.Event{event.NewToolResult("c", markup, true)},
	)...)
	p := open(s, "")
	p.shows("#catalog", "None in this namespace")
	evaluate[bool](p, "addEventListener('message', ({data}) => { window.refusals = data }), location.hash = "+quoted(place(s, markup))+", true")

	for _, selector := range []string{".text", ".card .body", ".note", "#diff"} {
		p.shows(selector, markup)
	}
	p.shows("#tree", "<b>.txt")
	p.shows(".card .body", "rm ⟨U+202E⟩")
	p.until("window.refusals === 'true,true,true'")
	if n := p.count("#feed img, #workspace img, body script, iframe:not([sandbox=allow-scripts])"); n > 0 {
		t.Errorf("the agent's text made %d elements", n)
	}
	p.until("(() => { try { document.body.innerHTML = '' } catch { return true } })()")
}

func TestToolsAndCodeMode(t *testing.T) {
	s := parallel(t)
	run := newWrittenRun(s, "tools", "t")
	p := open(s, "t")
	p.shows(".progress", "Sandbox")
	run.write(slices.Concat(
		custom(event.SandboxSetup{Command: "npm ci", Output: "added 12 packages\n"}),
		[]event.Event{
			&event.ReasoningMessageStart{MessageID: "r", Role: event.RoleReasoning},
			&event.ReasoningMessageContent{MessageID: "r", Delta: "The orders are in the database."},
			&event.ReasoningMessageEnd{MessageID: "r"},
		},
		call("code", "execute_typescript", `{"typescriptCode":"const rows = await external_query({table: 'orders'})\nconsole.warn(rows.length, 'late')"}`),
		custom(
			event.ExecutionStarted{},
			event.ExternalCall{Function: "external_query", Args: json.RawMessage(`{"table":"orders"}`)},
			event.ExternalResult{Function: "external_query", Result: json.RawMessage(`[7,9]`), Duration: 12},
			event.Console{Level: "warn", Message: "2 late"},
			event.ExecutionFinished{Success: true, DurationMs: 15}),
		[]event.Event{event.NewToolResult("code", `{"success":true}`, false)},
		custom(event.SandboxStatus{Phase: event.PhaseRetrying, Message: "429 Slow down"}),
		call("ask", "Bash", `{"command":"make clean"}`),
		custom(event.ApprovalRequested{ToolCallID: "ask", ToolName: "Bash", ServerID: "build", Input: json.RawMessage(`{"command":"make clean"}`), Approval: event.Approval{ID: "a", NeedsApproval: true}}),
	)...)
	p.shows(".console", `external_query({"table":"orders"})`, "gave [7,9] in 12 ms", "2 late", "Finished in 15 ms")
	p.shows("#feed", "Waiting for the model", "429 Slow down")
	p.shows(".card.waiting", "make clean", "MCP server build", "Approve", "Deny")
	p.shows("#status", "Waiting")
	p.screenshot("tools")
	p.until("document.querySelector('#tabs .waiting')")
	if p.count(".reasoning .text") > 0 {
		t.Error("reasoning is not folded")
	}
	p.click(".reasoning .fold")
	p.shows(".reasoning .text", "The orders are in the database.")
	p.click(".progress .fold")
	p.shows(".progress pre", "$ npm ci\nadded 12 packages")

	denied := event.NewToolResult("ask", "The user said no.", false)
	denied.Metadata.Tanstack.ToolResultOutcome = event.ToolResultDenied
	patch := streamertest.Changed("")
	patch.Metadata = &event.Metadata{Runwire: &event.RunwireMetadata{Omitted: []event.OmittedFile{{Path: ".env", Reason: event.OmitSecret}}}}
	answer := streamertest.Say("answer", `{"late":2}`)
	run.write(slices.Concat([]event.Event{denied}, answer[:1], custom(event.StructuredOutputStart{MessageID: "answer"}), answer[1:],
		custom(event.StructuredOutputComplete{MessageID: "answer", Object: json.RawMessage(`{"late":2}`)}), []event.Event{patch})...)
	p.shows(".card.denied", "make clean")
	p.lacks("#feed", "Approve")
	p.shows(".answer", `"late": 2`)
	p.shows("#diff", ".env", "holds the value of a Secret")
}

func TestOneVeryLongMessage(t *testing.T) {
	s := parallel(t)
	const lines = 10_000
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "call(%d)\n", i)
	}
	newWrittenRun(s, "long", "t").write(streamertest.Say("m", "```go\n", text.String(), "```\n", strings.Repeat("*a [", 5000), "\n\nThe end.")...)
	p := open(s, "t")
	p.shows(".text p", "The end.")
	p.shows(".text pre", fmt.Sprintf("call(%d)", lines-1))
	p.lacks(".text pre", "call(0)")

	// Scrolling up brings back each line, once.
	got := evaluate[int](p, `(async () => {
		const feed = document.getElementById('feed'), pieces = new Set();
		for (let last = false; !last; feed.scrollTop = 0, await `+nextFrames+`) {
			for (const pre of feed.querySelectorAll('.text pre')) pieces.add(pre.textContent);
			last = Boolean(feed.querySelector('.prompt'));
		}
		return [...pieces].join('\n').split('\n').filter(line => /^call\(\d+\)$/.test(line)).length;
	})()`)
	if got != lines {
		t.Errorf("scrolling showed %d lines of %d", got, lines)
	}
	p.click("#latest")
	p.shows(".text p", "The end.")
}

func TestALargeRunKeepsTheDOMSmall(t *testing.T) {
	s := parallel(t)
	events, _ := largeLog(20_000)
	newWrittenRun(s, "large", "t").write(events...)
	p := open(s, "")
	p.shows("#totals", "Changes")
	evaluate[bool](p, `window.totals = new Set(), new MutationObserver(() => totals.add(document.querySelector('#totals h2').textContent))
		.observe(document.querySelector('#totals'), {subtree: true, childList: true, characterData: true}), location.hash = `+quoted(place(s, "t"))+", true")
	bounded := func() {
		t.Helper()
		if n := p.count("*"); n > maxElements {
			t.Errorf("the page has %d elements", n)
		}
	}
	p.shows("#totals", "2,000 files changed", "+60,000")
	p.shows("#feed", "Step 1999")
	p.shows("#diff", "file1999.go")
	bounded()
	p.screenshot("large")
	expect.Same(t, "the states that were drawn", evaluate[[]string](p, "[...totals].filter(text => text !== 'Changes')"), []string{"2,000 files changed"})

	// The conversation sits out a fast move of the slider, and then follows.
	evaluate[bool](p, slideTo("15_002"))
	p.shows("#feed .item:not(.later)", "Step 1499")
	evaluate[bool](p, slideTo("10_002"))
	p.shows("#totals", "1,000 files changed")
	p.shows("#feed .item:not(.later)", "Step 999")
	p.shows("#diff", "file0999.go")
	bounded()

	p.do(chromedp.Focus("#tree"))
	p.press(kb.Home + kb.ArrowLeft + kb.ArrowDown + kb.ArrowDown)
	p.shows("#diff", "pkg01/file0050.go")
	p.lacks("#tree", "file0000.go")
	evaluate[int](p, "document.getElementById('diff').scrollTop += 900")
	p.shows("#current-file", "pkg01/file0051.go")
	bounded()
}
