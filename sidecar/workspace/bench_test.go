package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

func benchPath(i int) string { return fmt.Sprintf("src/d%d/f%d.txt", i/50, i) }

// benchOrigin returns a bare repository of that many files of 40 lines.
func benchOrigin(b *testing.B, files int) string {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter bench <bench@example.invalid> 1700000000 +0000\ndata 5\nbase\n")
	for i := range files {
		text := strings.Repeat(fmt.Sprintf("const value = %d // one line of a source file\n", i), 40)
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", benchPath(i), len(text), text)
	}
	dir := tempDir(b)
	run(b, dir, stream.String(), "sh", "-ec", "git init -q --bare; git fast-import --quiet")
	return dir
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

// bench is a sealed workspace whose diffs arrive on a channel.
type bench struct {
	*rig
	diffs chan struct{}
}

func (r bench) begin() {
	r.Begin(func(e event.Event) {
		if _, isDiff := e.(*event.Custom).Value.(event.SandboxFileDiff); isDiff {
			r.diffs <- struct{}{}
		}
	})
}

// settle forgets the events so far.
func (r bench) settle() {
	r.Sync()
	for len(r.diffs) > 0 {
		<-r.diffs
	}
}

func (r bench) edit(i int) {
	f := expect.Must(os.OpenFile(filepath.Join(r.cfg.Dir, benchPath(i)), os.O_WRONLY|os.O_APPEND, 0))
	expect.Must(f.WriteString("edited\n"))
	f.Close()
}

func BenchmarkWorkspace(b *testing.B) {
	for _, files := range []int{1000, 20_000, 200_000} {
		b.Run(fmt.Sprint("files=", files), func(b *testing.B) {
			origin := benchOrigin(b, files)
			empty := liveHeap()
			r := bench{open(b, origin, nil), make(chan struct{}, 1<<16)}
			start := time.Now()
			expect.NoError(b, r.Prepare(b.Context(), "", expect.Must(r.Resolve(b.Context(), "")), nil, nil))
			prepared := time.Now()
			expect.NoError(b, r.Seal(b.Context()))
			prepare, seal := prepared.Sub(start), time.Since(prepared)
			heap := liveHeap() - empty
			r.begin()

			b.Run("sync", func(b *testing.B) {
				for b.Loop() {
					r.Sync()
				}
				b.ReportMetric(heap, "heap-MB")
				b.ReportMetric(prepare.Seconds(), "prepare-s")
				b.ReportMetric(seal.Seconds(), "seal-s")
			})
			b.Run("resolve", func(b *testing.B) {
				for b.Loop() {
					expect.Must(r.Resolve(b.Context(), "main"))
				}
			})
			b.Run("patch-of-ten", r.patchOfTen)
			b.Run("empty-turn", r.emptyTurn)
			b.Run("write-to-diff", r.writeToDiff)
			b.Run("burst-of-2000", r.burst)
		})
	}
}

func (r bench) patchOfTen(b *testing.B) {
	for b.Loop() {
		for i := range 10 {
			r.edit(i)
		}
		expect.Same(b, "files", expect.Must(r.Finish(b.Context())).Changes.Files, 10)
		r.begin()
		r.settle()
	}
}

func (r bench) emptyTurn(b *testing.B) {
	blobs := newBlobStore()
	for b.Loop() {
		expect.Must(r.Finish(b.Context()))
		expect.Must(r.Save(b.Context(), nextTurn(), blobs))
		r.begin()
	}
}

func (r bench) writeToDiff(b *testing.B) {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		r.edit(10 + len(times)%990)
		<-r.diffs
		times = append(times, time.Since(start))
		r.settle()
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Microseconds()), "p50-µs")
	b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), "p99-µs")
}

// burst times 2,000 new files in 100 new folders, from the first write to the last diff.
func (r bench) burst(b *testing.B) {
	var lag time.Duration
	for b.Loop() {
		for i := range 2000 {
			folder := filepath.Join(r.cfg.Dir, fmt.Sprintf("burst/a%d/b%d", i/200, i/20%10))
			if i%20 == 0 {
				expect.NoError(b, os.MkdirAll(folder, 0o755))
			}
			expect.NoError(b, os.WriteFile(fmt.Sprintf("%s/n%d.txt", folder, i), fmt.Appendf(nil, "burst file %d\n", i), 0o644))
		}
		written := time.Now()
		for range 2000 {
			<-r.diffs
		}
		r.Sync()
		lag += time.Since(written)
		b.StopTimer()
		expect.NoError(b, os.RemoveAll(filepath.Join(r.cfg.Dir, "burst")))
		r.Sync()
		r.begin()
		r.settle()
		b.StartTimer()
	}
	b.ReportMetric(expect.Milliseconds(lag)/float64(b.N), "ms-after-last-write")
}
