//go:build bench

// Package tools measures calls through a real sidecar, from where its agent would make them.
package tools

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
	"runwire.dev/runwire/test/toolserver"
)

var runwire localtest.Runwire

func TestMain(m *testing.M) { localtest.Main(m, &runwire) }

// BenchmarkToolCalls does its work once, whatever b.N is.
func BenchmarkToolCalls(b *testing.B) {
	const calls = 1000
	s, server := scene.New(b, &runwire), toolserver.Start(b)
	s.Sandbox(func(spec *v1alpha1.SandboxSpec) {
		spec.Tools.MCP = []v1alpha1.MCPServer{{Name: "db", URL: server.URL, Headers: []v1alpha1.Header{{Name: "Authorization", Value: toolserver.Authorization}}}}
		spec.Tools.CodeMode.Enabled = true
	})
	gate := s.Gate()
	run := s.Run("a", `echo "$RUNWIRE_MCP_URL|$RUNWIRE_MCP_AUTHORIZATION|end"; `+gate.Wait).Says("|end")
	endpoint := strings.Split(run.Text(), "|")
	bridged, err := bridge.Connect(b.Context(), harness.Bridge{URL: endpoint[0], Authorization: endpoint[1]})
	s.Must(err)
	direct, err := bridge.Connect(b.Context(), harness.Bridge{URL: server.URL, Authorization: toolserver.Authorization})
	s.Must(err)

	took := map[string][]time.Duration{}
	measure := func(label string, session *mcp.ClientSession, tool, args string) {
		start := time.Now()
		result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
		took[label] = append(took[label], time.Since(start))
		if s.Must(err); result.IsError {
			b.Fatal(bridge.TextOf(result))
		}
	}
	for range calls {
		measure("direct", direct, "weather", `{"city":"Oslo"}`)
		measure("bridged", bridged, "weather", `{"city":"Oslo"}`)
	}
	for range calls {
		measure("code", bridged, "execute_typescript", `{"typescriptCode":""}`)
	}
	median := func(label string) float64 {
		slices.Sort(took[label])
		return expect.Milliseconds(took[label][calls/2])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median("direct"), "direct-p50-ms")
	b.ReportMetric(median("bridged")-median("direct"), "bridge-adds-p50-ms")
	b.ReportMetric(median("code"), "empty-code-p50-ms")

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID(b, s.Namespace, s.Pods()[0].Name, "sidecar")))
	s.Must(err)
	kilobytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	s.Must(err)
	b.ReportMetric(kilobytes*1024/1e6, "sidecar-peak-MB")
	gate.Open()
	run.Succeeds()
}
