package grokbuild

import (
	"cmp"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/policy"
)

// viaTool is the one tool through which the CLI calls those of every MCP server.
const viaTool = "use_tool"

var rulesOfKind = map[policy.Kind][]string{policy.Shell: {"Bash"}, policy.Edit: {"Edit"}, policy.Web: {"WebFetch", "WebSearch"}}

// writeAskRules beats the workspace's allow rules, and the CLI's own list of harmless commands.
// The CLI reads this file of Claude Code's too. Rules in managed_config.toml have no effect.
func writeAskRules(cfg harness.Config) error {
	var ask []string
	for _, kind := range cfg.Guarded {
		ask = append(ask, rulesOfKind[kind]...)
	}
	if ask == nil {
		return nil
	}
	return cli.WriteHome(cfg, ".claude/settings.local.json", []byte(`{"permissions":{"ask":`+string(event.JSON(ask))+"}}"))
}

// unwrap shows a call of an MCP tool as that tool's.
func unwrap(name string, input gjson.Result) (string, gjson.Result) {
	if tool := input.Get("tool_name").Str; name == viaTool && tool != "" {
		return tool, input.Get("tool_input")
	}
	return name, input
}

func action(call gjson.Result) (a policy.Action, name string) {
	name, input := cmp.Or(call.Get(`_meta.x\.ai/tool.name`).Str, call.Get("title").Str), call.Get("rawInput")
	switch kind := call.Get("kind").Str; {
	case name == viaTool:
		name, _ = unwrap(name, input)
		a = cli.ToolAction(name, "__")
	case kind == "execute", input.Get("command").Exists():
		a = policy.Action{Kind: policy.Shell, Subject: input.Get("command").Str}
	case kind == "edit", kind == "delete", kind == "move":
		a.Kind = policy.Edit
	case kind == "fetch", name == "web_search", name == "web_fetch":
		a.Kind = policy.Web
	}
	return a, name
}
