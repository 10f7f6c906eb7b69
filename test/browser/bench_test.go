//go:build bench

package browser

import (
	"testing"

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
		return {P95: times[Math.floor(times.length * 0.95)] ?? 0, Longest: times.at(-1) ?? 0, Elements: elements};
	})()`
}

type frameTimes struct {
	P95, Longest float64
	Elements     int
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
		{"scroll-diff", "document.getElementById('diff').scrollTop += 300", twoSeconds},
		{"scroll-conversation", "document.getElementById('feed').scrollTop -= 300", twoSeconds},
	} {
		b.Run(use.name, func(b *testing.B) {
			p := open(&scene.Scene{Runwire: s.Runwire, T: b, Namespace: s.Namespace}, "t")
			p.until(loaded)
			var worst frameTimes
			for b.Loop() {
				if use.done == loaded {
					p.do(chromedp.Reload())
				}
				got := evaluate[frameTimes](p, frames(use.step, use.done))
				worst = frameTimes{max(worst.P95, got.P95), max(worst.Longest, got.Longest), max(worst.Elements, got.Elements)}
			}
			if worst.Elements > maxElements {
				b.Errorf("the page had %d elements", worst.Elements)
			}
			b.ReportMetric(worst.P95, "p95-frame-ms")
			b.ReportMetric(worst.Longest, "longest-frame-ms")
			b.ReportMetric(float64(worst.Elements), "elements")
		})
	}
}
