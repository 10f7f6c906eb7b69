// Package tools tests tools, approvals, structured output and code mode as a user of local mode.
package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/test/scene"
	"runwire.dev/runwire/test/toolserver"
)

var runwire localtest.Runwire

func TestMain(m *testing.M) { localtest.Main(m, &runwire) }

type (
	sandboxSpec = v1alpha1.SandboxSpec
	runSpec     = v1alpha1.AgentRunSpec
	rules       = []v1alpha1.Rule
)

// withTools makes a Sandbox that has a tool server named db, and code mode.
func withTools(t *testing.T, edits ...func(*sandboxSpec)) (*scene.Scene, *toolserver.Server) {
	s, server := scene.New(t, &runwire), toolserver.Start(t)
	s.Secret("db", "token", toolserver.Authorization+"\r\n")
	s.Sandbox(func(spec *sandboxSpec) {
		header := v1alpha1.Header{Name: "Authorization", ValueFrom: &v1alpha1.HeaderSource{SecretKeyRef: v1alpha1.SecretKey{Name: "db", Key: "token"}}}
		spec.Tools.MCP = []v1alpha1.MCPServer{{Name: "db", URL: server.URL, Headers: []v1alpha1.Header{header}}}
		spec.Tools.CodeMode.Enabled = true
		for _, edit := range edits {
			edit(spec)
		}
	})
	return s, server
}

func askBeforeDrop(spec *sandboxSpec) { spec.Policy.Ask = rules{"tool(drop)"} }

// withTwinServer adds a server of that name with the same tools as db.
func withTwinServer(name string) func(*sandboxSpec) {
	return func(spec *sandboxSpec) {
		spec.Tools.MCP = append(spec.Tools.MCP, spec.Tools.MCP[0])
		spec.Tools.MCP[1].Name = name
	}
}

func withColourPicker(spec *runSpec) { spec.Tools = []v1alpha1.ClientTool{{Name: "pick_colour"}} }

func withSchema(schema string) func(*runSpec) {
	return func(spec *runSpec) { spec.OutputSchema = &runtime.RawExtension{Raw: []byte(schema)} }
}

// call is a line of a script that prints a tool's result or error.
func call(tool string, args any) string {
	return "runwire-tool " + tool + " '" + strings.ReplaceAll(string(event.JSON(args)), "'", `'\''`) + "' 2>&1\n"
}

var none = struct{}{}

func execute(code string) string {
	return call("execute_typescript", map[string]string{"typescriptCode": code})
}

func register(name, code string) string {
	return call("register_snippet", map[string]any{
		"name": name, "description": "Works with " + name, "code": code, "inputSchema": `{"required":["n"]}`, "outputSchema": "{}", "usageHints": []string{"numbers"},
	})
}

// outline names each call, result and CUSTOM event of the agent's work.
func outline(run *scene.Run) (lines []string) {
	for _, e := range run.Events {
		switch e := e.(type) {
		case *event.ToolCallStart:
			lines = append(lines, "call "+e.ToolCallName)
		case *event.ToolCallResult:
			lines = append(lines, strings.Join(strings.Fields("result "+e.Tanstack().State+" "+e.Tanstack().ToolResultOutcome), " "))
		case *event.Custom:
			if _, isPatch := e.Value.(event.FileChanged); !isPatch && !strings.HasPrefix(e.Name, "sandbox.") {
				lines = append(lines, e.Name)
			}
		}
	}
	return lines
}

func results(run *scene.Run) (contents []string) {
	for _, e := range run.Events {
		if result, ok := e.(*event.ToolCallResult); ok {
			contents = append(contents, result.Content)
		}
	}
	return contents
}

func ownValues(run *scene.Run) (values []string) {
	for _, value := range scene.Values[event.RawValue](run) {
		data, _ := json.Marshal(value)
		values = append(values, value.Name+" "+string(data))
	}
	return values
}

// question waits until the status shows a question of that tool.
func question(run *scene.Run, tool string) v1alpha1.Question {
	return run.Shows(v1alpha1.ReasonWaiting, tool).Status.Questions[0]
}

// answer does what kubectl patch does.
func answer(s *scene.Scene, run *scene.Run, id string, given v1alpha1.Answer) {
	s.T.Helper()
	s.Edit(run.AgentRun, func() {
		if run.Spec.Answers == nil {
			run.Spec.Answers = map[string]v1alpha1.Answer{}
		}
		run.Spec.Answers[id] = given
	})
}
