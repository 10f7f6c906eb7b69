//go:build e2e

package metrics_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/metrics"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/runlog/runlogtest"
	"runwire.dev/runwire/test/expect"
)

// exported gives every metric a value, and returns the series that Prometheus would then scrape.
func exported(t *testing.T) []string {
	nats, kinds := runlogtest.Start(t), runtime.NewScheme()
	expect.NoError(t, v1alpha1.AddToScheme(kinds))
	expect.NoError(t, nats.EnsureNamespace(t.Context(), runlogtest.Namespace, runlog.Storage{LogBytes: 1 << 20}))
	name := metav1.ObjectMeta{Namespace: runlogtest.Namespace, Name: "app"}
	run := &v1alpha1.AgentRun{ObjectMeta: name, Spec: v1alpha1.AgentRunSpec{Sandbox: "app"}, Status: v1alpha1.AgentRunStatus{
		Phase: v1alpha1.PhaseRunning, Usage: &v1alpha1.Usage{},
		Conditions: []metav1.Condition{{Type: v1alpha1.ConditionSucceeded, Reason: v1alpha1.ReasonRunning}},
	}}
	state := &metrics.State{Log: nats.Log, Cache: fake.NewClientBuilder().WithScheme(kinds).WithObjects(run, &v1alpha1.Sandbox{ObjectMeta: name}).Build()}
	ctrlmetrics.Registry.MustRegister(state)
	defer ctrlmetrics.Registry.Unregister(state)
	metrics.RegisterStreamer()
	metrics.Started(client.ObjectKeyFromObject(run), time.Now())
	metrics.Finished(run)

	var page strings.Builder
	expect.Eventually(t, "NATS to answer in time", func() bool {
		page.Reset()
		for _, family := range expect.Must(ctrlmetrics.Registry.Gather()) {
			expect.Must(expfmt.MetricFamilyToText(&page, family))
		}
		return strings.Contains(page.String(), "\nrunwire_nats_up 1\n")
	})
	return regexp.MustCompile(`(?m)^runwire_\S+`).FindAllString(page.String(), -1)
}

func TestEachQueryOfTheDashboardFindsSeriesWithTheLabelsOfItsLegend(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	expect.NoError(t, json.Unmarshal(expect.Must(os.ReadFile("../../charts/runwire/monitoring/dashboard.json")), &dashboard))

	rules := "tests:\n- interval: 1m\n  input_series:\n"
	for _, series := range exported(t) {
		rules += fmt.Sprintf("  - {series: %q, values: 1+1x10}\n", series)
	}
	rules += "  promql_expr_test:\n"
	grafana := strings.NewReplacer("$namespace", runlogtest.Namespace, "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			query := "(" + grafana.Replace(target.Expr) + ")"
			for _, label := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(target.LegendFormat, -1) {
				// A series that lacks the label matches this one, and is dropped.
				query += " unless on (" + label[1] + ") vector(0)"
			}
			rules += fmt.Sprintf("  - {expr: %q, eval_time: 10m, exp_samples: [{labels: '{}', value: 1}]}\n", "group("+query+")")
		}
	}
	if !strings.Contains(rules, "exp_samples") {
		t.Fatal("the dashboard has no query")
	}
	path := filepath.Join(t.TempDir(), "dashboard.yaml")
	expect.NoError(t, os.WriteFile(path, []byte(rules), 0o600))
	if output, err := exec.Command("promtool", "test", "rules", path).CombinedOutput(); err != nil {
		t.Errorf("promtool, which comes with Prometheus: %v\n%s", err, output)
	}
}
