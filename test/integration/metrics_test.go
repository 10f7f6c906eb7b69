package integration

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

// awaitMetrics returns the page that Prometheus would read, once it has the lines. NS is the scene's namespace.
func awaitMetrics(s *scene.Scene, lines ...string) string {
	s.T.Helper()
	var page strings.Builder
	for _, line := range lines {
		line = strings.ReplaceAll(line, "NS", fmt.Sprintf("namespace=%q", s.Namespace))
		s.Eventually(line, func() bool {
			families, err := ctrlmetrics.Registry.Gather()
			s.Must(err)
			page.Reset()
			for _, family := range families {
				if strings.HasPrefix(family.GetName(), "runwire_") {
					_, err := expfmt.MetricFamilyToText(&page, family)
					s.Must(err)
				}
			}
			return regexp.MustCompile("(?m)^" + line + "$").MatchString(page.String())
		}, &page)
	}
	return page.String()
}

// It is not parallel, as other tests restart the controller.
func TestMetricsFollowARunAndAreThoseThatAlertsUse(t *testing.T) {
	s := scene.New(t, &runwire)
	gate := s.Gate()
	s.AwaitSandbox(s.Sandbox(func(spec *sandboxSpec) { spec.Harness.Name, spec.Lifecycle.Warm = "ag-ui", 1 }), v1alpha1.ReasonReady)
	awaitMetrics(s, `runwire_pool_warm{NS,sandbox="app"} 1`, `runwire_pool_wanted{NS,sandbox="app"} 1`)

	run := s.Run("a", gate.Wait+`; echo '{"type":"RUN_FINISHED","usage":[{"inputTokens":30,"outputTokens":12}]}'`)
	read := make(chan error, 1)
	go func() {
		var last error
		for _, last = range s.API().Run("a").Events(t.Context()) {
		}
		read <- last
	}()
	awaitMetrics(s, `runwire_runs{NS,phase="Running",reason="Running",sandbox="app"} 1`, `runwire_run_start_seconds_count{NS,sandbox="app"} 1`, `runwire_readers 1`)
	gate.Open()
	run.Succeeds()
	s.Must(<-read)
	s.Run("b", "exit 1").Fails(event.CodeAgentFailed)

	s.Must(s.Log.EnsureNamespace(t.Context(), s.Namespace, runlog.Storage{LogBytes: 900_000}))
	page := awaitMetrics(s,
		`runwire_runs_finished_total{NS,phase="Succeeded",reason="Succeeded",sandbox="app"} 1`,
		`runwire_runs_finished_total{NS,phase="Failed",reason="AgentFailed",sandbox="app"} 1`,
		`runwire_tokens_total{kind="input",NS,sandbox="app"} 30`, `runwire_tokens_total{kind="output",NS,sandbox="app"} 12`,
		`runwire_storage_bytes{kind="logs",NS} [1-9]\d+`, `runwire_storage_limit_bytes{kind="logs",NS} 900000`,
		`runwire_event_lag_seconds_count [1-9]\d*`, `runwire_readers 0`, `runwire_nats_up 1`)
	expect.Lacks(t, page, fmt.Sprintf("runwire_runs{namespace=%q", s.Namespace))

	for _, path := range []string{"charts/runwire/monitoring/alerts.yaml", "charts/runwire/monitoring/dashboard.json", "docs/operations.md"} {
		text, err := os.ReadFile("../../" + path)
		s.Must(err)
		for _, name := range regexp.MustCompile(`runwire_\w+`).FindAllString(string(text), -1) {
			if name != "runwire_runs" && !regexp.MustCompile("(?m)^(# TYPE )?"+name+`\b`).MatchString(page) {
				t.Errorf("%s names %s, which is no metric", path, name)
			}
		}
	}
}
