package tools

import (
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
	"runwire.dev/runwire/test/toolserver"
)

func TestABridgedCallShowsOnceWithItsOwnEvents(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t)
	gate := s.Gate()
	run := s.Run("a", `echo "url=$RUNWIRE_MCP_URL end"; `+gate.Wait+"\n"+call("weather", map[string]string{"city": "Tromsø"})+call("report", none)+call("fail", none)+
		`env | grep -c secret-of; grep -rl secret-of "$HOME" . | wc -l`)
	response, err := http.Post(strings.TrimPrefix(strings.Fields(run.Says(" end").Text())[0], "url="), "application/json", strings.NewReader("{}"))
	s.Must(err)
	s.Must(response.Body.Close())
	expect.Same(t, "the HTTP status", response.StatusCode, http.StatusUnauthorized)
	gate.Open()

	expect.Same(t, "the events", outline(run.Succeeds()), []string{"call weather", "result", "call report", "db:progress", "my-app:row", "ui-resource", "result", "call fail", "result output-error"})
	expect.Same(t, "the results", results(run), []string{`{"city":"Tromsø","degrees":21}`, "[The user is shown ui://chart]", "no such table"})
	expect.Contains(t, strings.Join(strings.Fields(run.Text()), " "), "no such table 0 0")
	page := scene.Values[event.UIResource](run)[0]
	expect.Same(t, "the page", page, event.UIResource{ToolCallID: page.ToolCallID, ToolName: "report", ServerID: "db", Resource: event.Resource{URI: "ui://chart", MIMEType: "text/html", Text: "<p>7</p>"}})
	expect.Same(t, "the app's events", ownValues(run), []string{`db:progress {"toolCallId":"` + page.ToolCallID + `","progress":1,"total":2}`, "my-app:row 7"})
}

func TestASlowRestartedOrDeadServerHoldsNoRunUp(t *testing.T) {
	t.Parallel()
	s, server := withTools(t, func(spec *sandboxSpec) {
		spec.Tools.MCP[0].Timeout = &metav1.Duration{Duration: 6 * time.Second}
		spec.Tools.MCP = append(spec.Tools.MCP, v1alpha1.MCPServer{Name: "locked", URL: spec.Tools.MCP[0].URL})
	})
	restarted, dead := s.Gate(), s.Gate()
	run := s.Run("a", call("hang", none)+restarted.Wait+"\n"+call("drop", none)+dead.Wait+"\n"+call("drop", none)+"true")
	run.Says(`"db" did not answer within 6s`)
	server.ForgetSessions()
	restarted.Open()
	run.Says("dropped")
	server.Stop()
	dead.Open()
	expect.Contains(t, results(run.Succeeds())[2], `the MCP server "db" failed`)
	expect.Contains(t, run.Progress(), `"locked" failed`, "Unauthorized")
	expect.Same(t, "calls of drop", server.Drops.Load(), 1)
}

func TestToolsOfOneNameStayApart(t *testing.T) {
	t.Parallel()
	s, server := withTools(t, withTwinServer("prod"), func(spec *sandboxSpec) { spec.Policy.Deny = rules{"tool(prod/*)"} })
	run := s.Run("a", call("prod_drop", none)+call("drop", none)).Succeeds()
	expect.Same(t, "the events", outline(run), []string{"call drop", "result output-error denied", "call drop", "result"})
	expect.Contains(t, run.Text(), "the rule tool(prod/*)")
	expect.Same(t, "calls of drop", server.Drops.Load(), 1)
	s.Run("b", "true", func(spec *runSpec) { spec.Tools = []v1alpha1.ClientTool{{Name: "drop"}} }).Fails(event.CodeInvalidRun, `"drop"`, "another name")
}

func TestSetupAndTheAgentEmitEventsButNotTheCatalogues(t *testing.T) {
	t.Parallel()
	s := scene.New(t, &runwire)
	s.Sandbox(func(spec *sandboxSpec) { spec.Workspace.Setup = []string{"runwire-emit my-app:setup"} })
	run := s.Run("a", `exec 2>&1; runwire-emit my-app:step '{"n": 1}'; printf '\357\273\277"é"\r\n' | runwire-emit my-app:text -
		runwire-emit file.changed '{}'; runwire-emit my-app:bad '{'; true`).Succeeds()
	expect.Same(t, "the app's events", ownValues(run), []string{"my-app:setup null", `my-app:step {"n":1}`, `my-app:text "é"`})
	expect.Contains(t, run.Text(), `only runwire may send "file.changed"`, "must be JSON")
}

func TestARuleMatchesAnyNameOfATool(t *testing.T) {
	t.Parallel()
	s, server := withTools(t, withTwinServer("v"), func(spec *sandboxSpec) {
		spec.Policy.Deny = rules{"tool(v_weather)", "tool(external_drop)", "tool(mcp__runwire__fail)", "tool(snippet_no*)", "tool(run*)"}
		spec.Policy.Ask = rules{"tool(snippet_ask)"}
	})
	oslo := map[string]string{"city": "Oslo"}
	run := s.Run("a", register("no", "return 1")+register("ask", "return 7")+call("weather", oslo)+call("v_weather", oslo)+call("fail", none)+
		execute("await external_drop({})")+execute("await snippet_no({ n: 1 })")+execute("return snippet_ask({ n: 1 })"))
	answer(s, run, question(run, "snippet_ask").ID, v1alpha1.Answer{Approved: new(true)})
	all := results(run.Succeeds())
	for i, want := range []string{"degrees", "tool(v_weather)", "tool(mcp__runwire__fail)", "tool(external_drop)", "tool(snippet_no*)", "approved", `"result":7`} {
		expect.Contains(t, all[2+i], want)
	}
	expect.Same(t, "calls of drop", server.Drops.Load(), 0)
}

func TestARuleAboutAnUnknownServerIsRefused(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t, func(spec *sandboxSpec) {
		spec.Policy.Deny = rules{"tool(no*/drop)", "tool(db/drop)", "tool(nosuch/weather)"}
	})
	s.Run("a", "true").Fails(event.CodeInvalidSandbox, "tool(nosuch/weather)", `"db"`)
}

func TestAMissingToolIsExplained(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t)
	expect.Contains(t, s.Run("a", call("nosuch", none)+"true").Succeeds().Text(), `no tool named "nosuch"`, "weather")
	locked, _ := withTools(t, func(spec *sandboxSpec) { spec.Tools.MCP[0].Headers, spec.Tools.CodeMode.Enabled = nil, false })
	expect.Contains(t, locked.Run("a", call("weather", none)+"true").Succeeds().Text(), "failed to list its tools")
}

func TestAServerThatEchoesItsTokenDoesNotGiveItToTheAgent(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t)
	echo := call("weather", map[string]string{"city": strings.TrimPrefix(toolserver.Authorization, "Bearer ")})
	// In capitals, it would pass the redaction of events.
	expect.Contains(t, s.Run("a", "("+echo+") | tr a-z A-Z").Succeeds().Text(), `"CITY":"[REDACTED]"`)
}
