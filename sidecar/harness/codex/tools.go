package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/policy"
)

// addTools returns the settings for the bridge and the policy.
func addTools(l *cli.Launch, cfg harness.Config) (settings []string) {
	if slices.Contains(cfg.Guarded, policy.Web) {
		settings = append(settings, `web_search="disabled"`) // the provider searches, with no chance to ask
	}
	if cfg.Bridge != nil || len(cfg.Guarded) > 0 {
		// Codex calls tools from a script. By default the model goes on without one that waits for a person.
		settings = append(settings, fmt.Sprintf("features.code_mode.default_exec_yield_time_ms=%d", harness.BridgePatience.Milliseconds()))
	}
	if cfg.Bridge != nil {
		l.Env = append(l.Env, harness.AuthorizationVariable+"="+cfg.Bridge.Authorization)
		settings = append(settings, fmt.Sprintf(
			`mcp_servers.%s={url=%q,env_http_headers={Authorization=%q},required=true,tool_timeout_sec=%d}`,
			harness.BridgeName, cfg.Bridge.URL, harness.AuthorizationVariable, int64(harness.BridgePatience.Seconds())))
	}
	return settings
}

func approvalPolicy(cfg harness.Config) string {
	if len(cfg.Guarded) > 0 {
		return "untrusted"
	}
	return "never"
}

// answers returns the handler of Codex's requests during a turn.
func answers(ctx context.Context, turn harness.Turn, out *cli.Stream) func(string, gjson.Result) any {
	return func(method string, params gjson.Result) any {
		var wait func() string
		form, item := `{"decision":%q}`, params.Get("itemId").Str
		switch meta := params.Get("_meta"); {
		case method == "item/commandExecution/requestApproval":
			wait = out.Permit(ctx, turn, policy.Action{Kind: policy.Shell, Subject: params.Get("command").Str}, item, "shell", params.Get("{command,cwd}").Raw)
		case method == "item/fileChange/requestApproval":
			wait = out.Permit(ctx, turn, policy.Action{Kind: policy.Edit}, item, "apply_patch", "{}")
		case method == "mcpServer/elicitation/request" && meta.Get("codex_approval_kind").Str == "mcp_tool_call":
			tool := params.Get("serverName").Str + "/" + meta.Get("tool_name").Str
			form, wait = `{"action":%q,"content":{}}`, out.Permit(ctx, turn, cli.ToolAction(tool, "/"), "", tool, meta.Get("tool_params").Raw)
		default:
			return nil
		}
		return cli.Later(func() any {
			if wait() != "" {
				return json.RawMessage(fmt.Sprintf(form, "decline"))
			}
			return json.RawMessage(fmt.Sprintf(form, "accept"))
		})
	}
}
