// Package metrics holds what the controller and the streamer tell Prometheus. All of it is in
// controller-runtime's registry, beside that library's own metrics and Go's.
package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"runwire.dev/runwire/api/v1alpha1"
)

var (
	registered = promauto.With(ctrlmetrics.Registry)

	startSeconds = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name: "runwire_run_start_seconds", Help: "Time from the controller seeing a run until its agent has the prompt.",
		Buckets: []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900},
	}, []string{"namespace", "sandbox"})
	finished = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "runwire_runs_finished_total", Help: "Runs that have finished.",
	}, []string{"namespace", "sandbox", "phase", "reason"})
	tokens = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "runwire_tokens_total", Help: "Model tokens of finished runs. Those of the kind cached are also in input.",
	}, []string{"namespace", "sandbox", "kind"})
	lagSeconds = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "runwire_event_lag_seconds", Help: "Time from an event's timestamp until the streamer has it for its readers.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60},
	})

	// Readers counts open event streams.
	Readers = prometheus.NewGauge(prometheus.GaugeOpts{Name: "runwire_readers", Help: "Open event streams."})
	// TranscriptFailures counts tries that will be repeated.
	TranscriptFailures = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "runwire_transcript_failures_total", Help: "Failed tries to store a run's transcript.",
	})
)

// RegisterStreamer adds the streamer's metrics. The controller is the same program, and must not offer
// them, or no alert could tell that the streamer is gone.
var RegisterStreamer = sync.OnceFunc(func() { ctrlmetrics.Registry.MustRegister(lagSeconds, Readers, TranscriptFailures) })

// Started notes that the agent of a run, first seen at the given time, has its prompt.
func Started(sandbox client.ObjectKey, seen time.Time) {
	startSeconds.WithLabelValues(sandbox.Namespace, sandbox.Name).Observe(time.Since(seen).Seconds())
}

// Finished counts a run whose final status is written.
func Finished(run *v1alpha1.AgentRun) {
	finished.WithLabelValues(run.Namespace, run.Spec.Sandbox, string(run.Status.Phase), reasonOf(run)).Inc()
	if usage := run.Status.Usage; usage != nil {
		for kind, count := range map[string]int64{"input": usage.InputTokens, "output": usage.OutputTokens, "cached": usage.CachedInputTokens} {
			// An agent may report any number, and a counter panics on a negative one.
			tokens.WithLabelValues(run.Namespace, run.Spec.Sandbox, kind).Add(float64(max(count, 0)))
		}
	}
}

// Arrived notes the lag of a live event, given as JSON.
func Arrived(event []byte) {
	if stamp := gjson.GetBytes(event, "timestamp").Int(); stamp > 0 {
		lagSeconds.Observe(max(time.Since(time.UnixMilli(stamp)).Seconds(), 0))
	}
}
