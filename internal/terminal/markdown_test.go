package terminal

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"runwire.dev/runwire/test/expect"
)

// render marks each change of style as <style>.
func render(pieces ...string) string {
	var out strings.Builder
	var last style
	m := markdown{write: func(look style, text string) {
		if look != last {
			fmt.Fprintf(&out, "<%s>", look)
		}
		last = look
		out.WriteString(text)
	}}
	for _, piece := range pieces {
		m.add(piece)
	}
	m.end()
	return out.String()
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"## Plan\n- **a** `b*c`\n  * *d*": "<1;4>Plan<>\n• <1>a<> <36>b*c<>\n  • <3>d",
		"see [docs](http://a/b).":         "see <4>docs<2> (http://a/b)<>.",
		"````go\n# **x**\n```\n````\n> q": "<2>````go<>\n<36># **x**<>\n<36>```<>\n<2>````<>\n<3>▎ q",
		"rm *.a *.b; x[0] = 2 * 3 `open":  "rm *.a *.b; x[0] = 2 * 3 `open",
	} {
		expect.Same(t, "the screen", render(source), want)
	}
}

func TestMarkdownLooksTheSameHoweverItIsSplit(t *testing.T) {
	tokens := rapid.SampledFrom([]string{"*", "**", "`", "```", "#", "-", ">", " ", "\n", "[", "](", ")", "a", "é", strings.Repeat("w", 150)})
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(tokens).Draw(t, "pieces")
		expect.Same(t, "the screen", render(pieces...), render(strings.Join(pieces, "")))
	})
}

func TestMarkdownShowsWordsBeforeTheirLineEnds(t *testing.T) {
	var out strings.Builder
	m := markdown{write: func(_ style, text string) { out.WriteString(text) }}
	if m.add("- I will run `make te"); out.String() != "• I will run " {
		t.Errorf("got %q", &out)
	}
}
