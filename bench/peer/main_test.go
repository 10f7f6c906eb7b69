//go:build bench

// Package peer measures runwire in local mode beside TanStack AI's sandbox, the reference, with
// the agent and the measuring code of the folder reference. It prints one Markdown table.
package peer

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/test/scene"
)

var (
	runwire localtest.Runwire
	table   []string
)

type runThenPrint struct{ *testing.M }

func (m runThenPrint) Run() int {
	code := m.M.Run()
	fmt.Printf("\n| Measure | runwire | Reference | Bare parts | Target |\n| --- | --- | --- | --- | --- |\n%s\n", strings.Join(table, "\n"))
	return code
}

func TestMain(m *testing.M) { localtest.Main(runThenPrint{m}, &runwire) }

// row is one line of the table. A figure of zero was not measured.
type row struct {
	measure, unit         string
	ours, reference, bare float64
	// The target is a factor on the reference, or a fixed ceiling.
	atMostTimes, atLeastTimes, below float64
}

func (r row) add() {
	show := func(figure float64) string {
		if figure == 0 {
			return ""
		}
		rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", figure), 64)
		return strings.TrimSpace(strconv.FormatFloat(rounded, 'f', -1, 64) + " " + r.unit)
	}
	verdict := map[bool]string{true: "met", false: "**missed**"}
	var target string
	switch {
	case r.atMostTimes > 0:
		target = fmt.Sprintf("at most %s: %s", show(r.reference*r.atMostTimes), verdict[r.ours <= r.reference*r.atMostTimes])
	case r.atLeastTimes > 0:
		target = fmt.Sprintf("at least %s: %s", show(r.reference*r.atLeastTimes), verdict[r.ours >= r.reference*r.atLeastTimes])
	case r.below > 0:
		target = fmt.Sprintf("under %s: %s", show(r.below), verdict[r.ours < r.below])
	}
	table = append(table, fmt.Sprintf("| %s | %s | %s | %s | %s |", r.measure, show(r.ours), show(r.reference), show(r.bare), target))
}

// result holds what bench.mjs reports of any measure.
type result struct {
	Watch, Via, Error string

	FirstTextMs, DeltasPerSecond, WriteSeconds, PeakRssMiB float64
	Intact                                                 bool
	DeltaMs, DiffMs                                        struct{ P50, P99, Missing float64 }
	Diff                                                   struct{ LastSeconds, Missing float64 }
	Right                                                  struct{ File, Diff, Final, Of float64 }
	FinalDiffReproducesTree                                string
}

func script(name string) string {
	path, _ := filepath.Abs(filepath.Join("reference", name))
	return path
}

func node(b *testing.B, args ...string) []byte {
	b.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(b.Context(), "node", args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s%.2000s", cmd, err, stderr.String(), output)
	}
	return output
}

func benchMJS(b *testing.B, measure string, args ...string) []result {
	b.Helper()
	var report struct{ Results []result }
	if err := json.Unmarshal(node(b, append([]string{script("bench.mjs"), "--only", measure}, args...)...), &report); err != nil {
		b.Fatal(err)
	}
	for _, r := range report.Results {
		if r.DeltaMs.Missing+r.DiffMs.Missing+r.Diff.Missing > 0 && r.Via == "" {
			b.Errorf("%s: runwire lost events: %+v", measure, r)
		}
	}
	return report.Results
}

func reference(b *testing.B, measure string, files int, watch string) []result {
	b.Helper()
	return benchMJS(b, measure, "--files", strconv.Itoa(files), "--watch", watch)
}

// pool is a Sandbox of warm pods whose agent is workload.mjs.
type pool struct {
	*scene.Scene
	sandbox *v1alpha1.Sandbox
}

// newPool's repository has that many files. Its pods are all there will be, unless edits say more.
func newPool(b *testing.B, files int, pods int32, edits ...func(*v1alpha1.SandboxSpec)) pool {
	b.Helper()
	s := scene.New(b, &runwire)
	repo := b.TempDir()
	node(b, script("make-repo.mjs"), repo, strconv.Itoa(files))
	p := pool{s, s.Sandbox(append([]func(*v1alpha1.SandboxSpec){func(spec *v1alpha1.SandboxSpec) {
		spec.Workspace.Git, spec.FileEvents.Diff = &v1alpha1.Git{URL: repo}, true
		spec.Harness = v1alpha1.Harness{Name: "claude-code", Command: []string{"node", script("workload.mjs")}}
		spec.Lifecycle.Warm, spec.Lifecycle.MaxPods = pods, pods
	}}, edits...)...)}
	s.AwaitSandbox(p.sandbox, v1alpha1.ReasonReady)
	settle(b)
	return p
}

func (p pool) measure(b *testing.B, measure string, args ...string) result {
	b.Helper()
	url := fmt.Sprintf("%s/v1/namespaces/%s/sandboxes/%s/chat", p.URL, p.Namespace, p.sandbox.Name)
	return benchMJS(b, measure, append(args, "--url", url, "--header", "Authorization:Bearer "+p.Token)...)[0]
}

func (p pool) sidecar() int { return p.PID(p.T, p.Namespace, p.Pods()[0].Name, "sidecar") }

// close waits until the pods are gone, so that they cost the next measure nothing.
func (p pool) close(b *testing.B) {
	b.Helper()
	p.Must(p.Client.Delete(b.Context(), p.sandbox))
	p.Eventually("the pods to go", func() bool { return len(p.Pods()) == 0 })
	settle(b)
}

func readProc(b *testing.B, format string, args ...any) string {
	b.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/"+format, args...))
	if err != nil {
		b.Fatal(err)
	}
	return string(text)
}
