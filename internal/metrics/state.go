package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
)

// scrapeTimeout is well within Prometheus's default of ten seconds.
const scrapeTimeout = 3 * time.Second

var (
	runsDesc    = gauge("runwire_runs", "Runs that have not finished.", "namespace", "sandbox", "phase", "reason")
	podsDesc    = gauge("runwire_pods", "A Sandbox's pods.", "namespace", "sandbox")
	warmDesc    = gauge("runwire_pool_warm", "Pods that are ready for a new thread.", "namespace", "sandbox")
	wantedDesc  = gauge("runwire_pool_wanted", "A Sandbox's lifecycle.warm.", "namespace", "sandbox")
	natsDesc    = gauge("runwire_nats_up", "1 if JetStream answers the controller.")
	storedDesc  = gauge("runwire_storage_bytes", "What a namespace has in NATS.", "namespace", "kind")
	allowedDesc = gauge("runwire_storage_limit_bytes", "The most that a namespace may have in NATS.", "namespace", "kind")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// State gives gauges that are read at each scrape, so none outlives its object.
type State struct {
	Cache client.Reader
	Log   *runlog.Log
}

// Start offers the gauges until ctx ends. A manager calls it on the leader alone.
func (s *State) Start(ctx context.Context) error {
	if err := ctrlmetrics.Registry.Register(s); err != nil {
		return nil //nolint:nilerr // another controller of this process has them, as in tests
	}
	defer ctrlmetrics.Registry.Unregister(s)
	<-ctx.Done()
	return nil
}

// Describe implements prometheus.Collector.
func (*State) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{runsDesc, podsDesc, warmDesc, wantedDesc, natsDesc, storedDesc, allowedDesc} {
		to <- desc
	}
}

// Collect implements prometheus.Collector.
func (s *State) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	set := func(desc *prometheus.Desc, value int64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	var runs v1alpha1.AgentRunList
	if err := s.Cache.List(ctx, &runs, client.UnsafeDisableDeepCopy); err != nil {
		to <- prometheus.NewInvalidMetric(runsDesc, err)
	}
	counts := map[[4]string]int64{}
	for i := range runs.Items {
		if run := &runs.Items[i]; run.Status.Phase != "" && !run.Status.Phase.Finished() {
			counts[[4]string{run.Namespace, run.Spec.Sandbox, string(run.Status.Phase), reasonOf(run)}]++
		}
	}
	for labels, count := range counts {
		set(runsDesc, count, labels[:]...)
	}

	var sandboxes v1alpha1.SandboxList
	if err := s.Cache.List(ctx, &sandboxes, client.UnsafeDisableDeepCopy); err != nil {
		to <- prometheus.NewInvalidMetric(podsDesc, err)
	}
	for _, sandbox := range sandboxes.Items {
		set(podsDesc, int64(sandbox.Status.Pods), sandbox.Namespace, sandbox.Name)
		set(warmDesc, int64(sandbox.Status.Warm), sandbox.Namespace, sandbox.Name)
		set(wantedDesc, int64(sandbox.Spec.Lifecycle.Warm), sandbox.Namespace, sandbox.Name)
	}

	uses, err := s.Log.StorageUse(ctx)
	if err != nil {
		set(natsDesc, 0)
		return
	}
	set(natsDesc, 1)
	for _, use := range uses {
		if set(storedDesc, use.Bytes, use.Namespace, use.Kind); use.Limit > 0 {
			set(allowedDesc, use.Limit, use.Namespace, use.Kind)
		}
	}
}

func reasonOf(run *v1alpha1.AgentRun) string {
	if c := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionSucceeded); c != nil {
		return c.Reason
	}
	return ""
}
