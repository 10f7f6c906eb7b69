//go:build bench

package browser

import (
	"slices"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"runwire.dev/runwire/test/scene"
)

// frames is JavaScript that does step in each frame until done is true, and gives the frames' times.
func frames(step, done string) string {
	return `(async () => {
		const times = [], frame = () => new Promise(requestAnimationFrame);
		let elements = 0;
		await frame();
		for (let i = 0, last = performance.now(); !(` + done + `); i++) {
			` + step + `;
			await frame();
			times.push(performance.now() - last);
			last = performance.now();
			elements = Math.max(elements, document.getElementsByTagName('*').length);
		}
		times.sort((a, b) => a - b);
		return {P95: times[Math.floor(times.length * 0.95)] ?? 0, Longest: times.at(-1) ?? 0, Elements: elements, Frames: times.length};
	})()`
}

type frameTimes struct {
	P95, Longest     float64
	Elements, Frames int
}

// workSeconds is the CPU time that the page's main thread has used. Other programs do not add to it.
func (p *tab) workSeconds() float64 {
	result, err := chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})
	p.Must(err)
	return result.Metrics[slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" })].Value
}

// BenchmarkLargeRun opens a run of 100,000 events and 2,000 files, and moves about in it.
func BenchmarkLargeRun(b *testing.B) {
	s := scene.New(b, &runwire)
	events, patch := largeLog(100_000)
	run := newWrittenRun(s, "large", "t")
	run.write(append(events, patch)...)
	run.finish()

	const loaded, twoSeconds = "document.getElementById('status')?.textContent === 'Done'", "i === 120"
	for _, use := range []struct{ name, step, done string }{
		{"load", "", loaded},
		{"slider", slideTo("100_000 - 800 * i"), twoSeconds},
		{"slider-slowly", slideTo("100_000 - 120 * i"), twoSeconds}, // the conversation follows in each frame
		{"scroll-diff", "document.getElementById('diff').scrollTop += 300", twoSeconds},
		{"scroll-conversation", "document.getElementById('feed').scrollTop -= 300", twoSeconds},
	} {
		b.Run(use.name, func(b *testing.B) {
			p := open(&scene.Scene{Runwire: s.Runwire, T: b, Namespace: s.Namespace}, "t")
			p.until(loaded)
			_, err := chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{})
			p.Must(err)
			var worst frameTimes
			start := p.workSeconds()
			for b.Loop() {
				if use.done == loaded {
					p.do(chromedp.Reload())
				}
				got := evaluate[frameTimes](p, frames(use.step, use.done))
				worst = frameTimes{max(worst.P95, got.P95), max(worst.Longest, got.Longest), max(worst.Elements, got.Elements), worst.Frames + got.Frames}
			}
			if worst.Elements > maxElements {
				b.Errorf("the page had %d elements", worst.Elements)
			}
			b.ReportMetric(1000*(p.workSeconds()-start)/float64(worst.Frames), "cpu-ms/frame")
			b.ReportMetric(worst.P95, "p95-frame-ms")
			b.ReportMetric(worst.Longest, "longest-frame-ms")
			b.ReportMetric(float64(worst.Elements), "elements")
		})
	}
}
