package claudecode

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/policy"
)

var toolsOfKind = map[policy.Kind][]string{
	policy.Shell: {"Bash", "Monitor", "PowerShell"},
	policy.Edit:  {"Edit", "Write", "NotebookEdit"},
	policy.Web:   {"WebFetch", "WebSearch"},
}

type mcpServer struct {
	Type    string            `json:"type"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

func permissionArgs(cfg harness.Config) []string {
	if len(cfg.Guarded) == 0 {
		return []string{"--permission-mode", "bypassPermissions"}
	}
	// An ask rule beats the workspace's allow rules, and the CLI's own list of harmless commands.
	var ask []string
	for _, kind := range cfg.Guarded {
		ask = append(ask, toolsOfKind[kind]...)
	}
	return []string{
		"--permission-mode", "manual", "--permission-prompt-tool", "stdio", "--disallowedTools=AskUserQuestion",
		`--settings={"permissions":{"ask":` + string(event.JSON(ask)) + "}}",
	}
}

func addBridge(l *cli.Launch, bridge *harness.Bridge) {
	server := mcpServer{"http", bridge.URL, map[string]string{"Authorization": "${" + harness.AuthorizationVariable + "}"}}
	patience := strconv.FormatInt(harness.BridgePatience.Milliseconds(), 10)
	l.Args = append(l.Args, `--mcp-config={"mcpServers":{"`+harness.BridgeName+`":`+string(event.JSON(server))+"}}")
	l.Env = append(l.Env, harness.AuthorizationVariable+"="+bridge.Authorization, "MCP_TOOL_TIMEOUT="+patience, "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT="+patience)
}

func actionOf(tool string, input gjson.Result) policy.Action {
	if qualified, ok := strings.CutPrefix(tool, "mcp__"); ok {
		return cli.ToolAction(qualified, "__")
	}
	for kind, tools := range toolsOfKind {
		if slices.Contains(tools, tool) {
			return policy.Action{Kind: kind, Subject: input.Get("command").Str}
		}
	}
	return policy.Action{}
}

type permission struct {
	Behavior     string          `json:"behavior"`
	UpdatedInput json.RawMessage `json:"updatedInput,omitempty"`
	Message      string          `json:"message,omitempty"`
}

// answer replies to each of the CLI's requests, as one left open would hold up the turn for good.
func (p *protocol) answer(ctx context.Context, turn harness.Turn, out *cli.Stream, line gjson.Result) {
	request, reply := line.Get("request"), &control{Subtype: "success", RequestID: line.Get("request_id").Str}
	if request.Get("subtype").Str != "can_use_tool" {
		reply.Subtype, reply.Error = "error", "Nobody is here to answer."
		p.program.Send(input{Type: "control_response", Response: reply})
		return
	}
	tool, args := request.Get("tool_name").Str, request.Get("input")
	wait := out.Permit(ctx, turn, actionOf(tool, args), request.Get("tool_use_id").Str, tool, args.Raw)
	go func() {
		reply.Response = &permission{Behavior: "allow", UpdatedInput: json.RawMessage(args.Raw)}
		if refusal := wait(); refusal != "" {
			reply.Response = &permission{Behavior: "deny", Message: refusal}
		}
		p.program.Send(input{Type: "control_response", Response: reply})
	}()
}
