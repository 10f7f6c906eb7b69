//go:build bench

package peer

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

const small, large, huge = 1000, 20_000, 200_000

// BenchmarkText comes first, as it reads this process's peak memory.
func BenchmarkText(b *testing.B) {
	p := newPool(b, small, 1)
	ours := p.measure(b, "text", "--pid", strconv.Itoa(os.Getpid()), "--pid", strconv.Itoa(p.sidecar()))
	p.close(b)
	if !ours.Intact {
		b.Error("the text did not arrive whole")
	}
	overSSE := reference(b, "text", small, "poll")[1]
	row{measure: "200,000 deltas over SSE", unit: "a second", ours: ours.DeltasPerSecond, reference: overSSE.DeltasPerSecond, bare: bareAgent(b), atLeastTimes: 4}.add()
	row{measure: "Peak memory meanwhile", unit: "MiB", ours: ours.PeakRssMiB, reference: overSSE.PeakRssMiB, atMostTimes: 0.25}.add()
}

func BenchmarkPaced(b *testing.B) {
	p := newPool(b, small, 1)
	ours := p.measure(b, "paced").DeltaMs
	p.close(b)
	overSSE := reference(b, "paced", small, "poll")[1].DeltaMs
	row{measure: "One delta, agent to SSE client, p50", unit: "ms", ours: ours.P50, reference: overSSE.P50, bare: bareDelivery(b, 2*time.Millisecond), atMostTimes: 3}.add()
	row{measure: "The same, p99", unit: "ms", ours: ours.P99, reference: overSSE.P99}.add()
}

func BenchmarkEdits(b *testing.B) {
	bare := bareDelivery(b, 20*time.Millisecond)
	for _, size := range []struct {
		files  int
		factor float64
	}{{small, 1.0 / 5}, {large, 1.0 / 10}} {
		p := newPool(b, size.files, 2)
		printing, silent := p.measure(b, "edits").DiffMs, p.measure(b, "quiet").DiffMs
		p.close(b)
		native := reference(b, "edits", size.files, "native")[0].DiffMs
		row{measure: fmt.Sprintf("Write to diff, %d files, p50", size.files), unit: "ms", ours: printing.P50, reference: native.P50, bare: bare, atMostTimes: size.factor}.add()
		row{measure: "The same, p99", unit: "ms", ours: printing.P99, reference: native.P99, atMostTimes: 1.0 / 3}.add()
		row{measure: "The same from a silent agent, p50", unit: "ms", ours: silent.P50, reference: native.P50, bare: bare, atMostTimes: size.factor}.add()
		row{measure: "The same, p99", unit: "ms", ours: silent.P99, reference: native.P99, atMostTimes: 1.0 / 3}.add()
	}
}

func BenchmarkBurst(b *testing.B) {
	p := newPool(b, small, 1)
	ours := p.measure(b, "burst")
	p.close(b)
	theirs := reference(b, "burst", small, "poll")[0]
	row{measure: "2,000 new files, to the last diff", unit: "s", ours: ours.Diff.LastSeconds, reference: theirs.Diff.LastSeconds, bare: ours.WriteSeconds, atMostTimes: 1.0 / 20}.add()
}

func BenchmarkEdges(b *testing.B) {
	p := newPool(b, small, 1)
	ours := p.measure(b, "edges")
	p.close(b)
	theirs := reference(b, "edges", small, "native")[0].Right
	if r := ours.Right; r.File+r.Diff+r.Final != 3*r.Of || ours.FinalDiffReproducesTree != "ok" {
		b.Errorf("some cases are wrong: %+v", ours)
	}
	row{measure: "Of 16 awkward cases, right in `sandbox.file`", ours: ours.Right.File, reference: theirs.File}.add()
	row{measure: "Right in the live diff", ours: ours.Right.Diff, reference: theirs.Diff}.add()
	row{measure: "Right in the final diff", ours: ours.Right.Final, reference: theirs.Final}.add()
}

func BenchmarkStart(b *testing.B) {
	const starts = 7 // as bench.mjs makes
	bare := bareRoundTrip(b, runwire.Client)
	for _, files := range []int{small, large} {
		both := reference(b, "start", files, "poll,native")
		best := min(both[0].FirstTextMs, both[1].FirstTextMs)
		for _, pinned := range []bool{false, true} {
			p := newPool(b, files, starts, func(spec *v1alpha1.SandboxSpec) {
				if head, err := os.ReadFile(spec.Workspace.Git.URL + "/.git/refs/heads/main"); err != nil {
					b.Fatal(err)
				} else if pinned {
					spec.Workspace.Git.Ref = v1alpha1.GitRef(strings.TrimSpace(string(head)))
				}
			})
			ours := p.measure(b, "start")
			p.close(b)
			on := map[bool]string{false: "a branch", true: "a pinned commit"}[pinned]
			row{measure: fmt.Sprintf("Request to first text, %d files, on %s", files, on), unit: "ms", ours: ours.FirstTextMs, reference: best, bare: bare, atMostTimes: 0.5}.add()
		}
	}
}

func BenchmarkSidecar(b *testing.B) {
	for _, size := range []struct {
		files     int
		megabytes float64
	}{{small, 40}, {huge, 150}} {
		p := newPool(b, size.files, 1)
		pid := p.sidecar()
		edits := p.measure(b, "edits").DiffMs
		row{measure: fmt.Sprintf("The sidecar's peak memory, %d files", size.files), unit: "MB", ours: peakMegabytes(b, pid), below: size.megabytes}.add()
		if size.files == huge {
			row{measure: "Write to diff, 200000 files, p50", unit: "ms", ours: edits.P50}.add()
			settle(b)
			before := cpuTime(b, pid)
			time.Sleep(10 * time.Second)
			row{measure: "The sidecar's CPU time in 10 idle seconds", unit: "ms", ours: expect.Milliseconds(cpuTime(b, pid) - before)}.add()
			p.Edit(p.sandbox, func() { p.sandbox.Spec.Lifecycle.MaxPods = 2 })
			p.AwaitSandbox(p.sandbox, v1alpha1.ReasonReady)
			settle(b)
			row{measure: "Last text to the patch of ten files, 200000 files", unit: "ms", ours: timeToPatch(b, p), below: 200}.add()
		}
		p.close(b)
	}
}

func timeToPatch(b *testing.B, p pool) float64 {
	b.Helper()
	api := &client.Client{URL: p.URL, Token: p.Token, Namespace: p.Namespace}
	run, err := api.Start(b.Context(), client.Request{Sandbox: p.sandbox.Name, Prompt: "edits count=10 gap=0 tick=0 linger=0"})
	p.Must(err)
	var lastText time.Time
	for e, err := range run.Events(b.Context()) {
		p.Must(err)
		if e.Type() == event.TypeTextMessageContent {
			lastText = time.Now()
		} else if custom, ok := e.(*event.Custom); ok {
			if patch, ok := custom.Value.(event.FileChanged); ok && strings.Count(patch.Diff, "diff --git") == 10 {
				return expect.Milliseconds(time.Since(lastText))
			}
		}
	}
	b.Fatal("no patch of ten files came")
	return 0
}

func peakMegabytes(b *testing.B, pid int) float64 {
	b.Helper()
	var kibibytes float64
	_, rest, _ := strings.Cut(readProc(b, "%d/status", pid), "VmHWM:")
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		b.Fatal(err)
	}
	return kibibytes * 1024 / 1e6
}

// cpuTime adds up a process's threads, to the nanosecond.
func cpuTime(b *testing.B, pid int) (total time.Duration) {
	b.Helper()
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil {
		b.Fatal(err)
	}
	for _, thread := range threads {
		var spent time.Duration
		if _, err := fmt.Sscan(readProc(b, "%d/task/%s/schedstat", pid, thread.Name()), &spent); err != nil {
			b.Fatal(err)
		}
		total += spent
	}
	return total
}
