//go:build chaos && linux

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/scene"
)

// growthSlack is how much more a run may cost among ten times as many.
const growthSlack = 1.5

// BenchmarkSimulation gives the real controller all its runs at once, with pods that are only
// simulated. Half of the runs queue in one thread, and the rest in threads of ten that wait for pods.
func BenchmarkSimulation(b *testing.B) {
	var first map[string]float64
	for _, runs := range []int{sized(100, 1000), sized(1000, 10_000)} {
		b.Run(fmt.Sprint("runs=", runs), func(b *testing.B) {
			costs := simulate(b, runs)
			for unit, total := range costs {
				b.ReportMetric(total, unit)
				if costs[unit] = total / float64(runs); first != nil && costs[unit] > growthSlack*first[unit] {
					b.Errorf("%s grows faster than the runs: from %.4g to %.4g a run", unit, first[unit], costs[unit])
				}
			}
			first = costs
		})
	}
}

func simulate(b *testing.B, runs int) map[string]float64 {
	s := newController(b, 1)
	s.Namespace = s.Runwire.Namespace(b)
	s.Sandbox()
	var ended atomic.Int64
	pods := informers.NewSharedInformerFactoryWithOptions(cluster.api, 0, informers.WithNamespace(s.Namespace))
	_, err := pods.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(pod any) {
		s.simulatePod(runlog.Pod{Namespace: s.Namespace, Name: pod.(*corev1.Pod).Name}, &ended)
	}})
	s.Must(err)
	pods.Start(b.Context().Done())

	var creators errgroup.Group
	creators.SetLimit(32)
	for i := range runs {
		creators.Go(func() error {
			return s.Client.Create(b.Context(), &v1alpha1.AgentRun{
				ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fmt.Sprint("run-", i)},
				Spec: v1alpha1.AgentRunSpec{
					Sandbox: scene.SandboxName, Prompt: strings.Repeat("work ", 100), ThreadID: fmt.Sprint(i % 2 * (1 + i/20)),
					Timeout: &metav1.Duration{Duration: 10 * time.Hour},
				},
			})
		})
	}
	s.Must(creators.Wait())
	for seen := int64(0); seen < int64(runs); seen = ended.Load() {
		s.Eventually("more runs to end", func() bool { return ended.Load() > seen })
	}
	s.Eventually("the runs to finish", func() bool { open, err := s.Log.OpenRuns(b.Context()); return err == nil && len(open) == 0 })

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.controller.cmd.Process.Pid))
	s.Must(err)
	metrics, _ := get(s.metrics, "/metrics")
	return map[string]float64{
		"peak-MiB":   s.sum(status, `VmHWM:\s+(\d+)`) / 1024,
		"API-calls":  s.sum(metrics, `rest_client_requests_total\{.*\} (\S+)`),
		"reconciles": s.sum(metrics, `controller_runtime_reconcile_total\{controller="agentrun".*\} (\S+)`),
		"CPU-s":      s.sum(metrics, `process_cpu_seconds_total (\S+)`),
	}
}

func (s *stack) sum(text []byte, line string) (total float64) {
	for _, match := range regexp.MustCompile("(?m)^"+line).FindAllSubmatch(text, -1) {
		value, err := strconv.ParseFloat(string(match[1]), 64)
		s.Must(err)
		total += value
	}
	if total == 0 {
		s.T.Fatalf("nothing was measured for %s", line)
	}
	return total
}

// simulatePod speaks for a sidecar whose agent finishes at once.
func (s *stack) simulatePod(pod runlog.Pod, ended *atomic.Int64) {
	report, served := control.Report{State: control.StateIdle}, map[runlog.Run]bool{}
	tell := func() { data, _ := json.Marshal(report); _ = s.Log.SendReport(pod, data) }
	tell()
	err := s.Log.OnCommand(pod, func(data []byte) {
		defer tell()
		var command control.Command
		if json.Unmarshal(data, &command) != nil || command.Assign == nil || served[command.Assign.Run] {
			return
		}
		offer := command.Assign
		config := runlog.WriterConfig{Run: offer.Run, Pod: pod.Name, Spool: filepath.Join(s.natsDisk.path, offer.Run.UID), Stalled: func(error) {}}
		writer, err := s.Log.Claim(context.Background(), config, offer.Job.Log, event.NewCustom(event.SandboxStatus{Phase: event.PhaseReady}))
		if err != nil {
			return // it is offered again
		}
		served[offer.Run], report.Thread, report.Run = true, offer.Thread.Key, control.RunReport{Run: offer.Run, Prompted: true}
		writer.Append(control.Ending{Left: event.RunwireMetadata{Checkpoint: offer.Run.UID, Turn: offer.Job.Turn}}.Event(&event.RunStarted{}))
		<-writer.Ended()
		ended.Add(1)
	})
	if err != nil {
		s.T.Error(err)
	}
}
