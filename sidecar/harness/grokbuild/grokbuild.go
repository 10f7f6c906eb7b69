// Package grokbuild drives Grok Build, which speaks the Agent Client Protocol.
package grokbuild

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/acp"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/policy"
)

const name = "grok-build"

// Driver is the grok-build harness.
var Driver = harness.Driver{
	Name:         name,
	Command:      []string{"grok"},
	BaseURL:      "https://api.x.ai/v1",
	SessionPaths: []string{sessionsDir},
	ReportsCalls: true,
	Start:        start,
}

func start(ctx context.Context, cfg harness.Config) (harness.Agent, error) {
	if err := prepareHome(cfg); err != nil {
		return nil, err
	}
	p, err := cli.Start(ctx, cfg, launch(cfg))
	if err != nil {
		return nil, err
	}
	// At the end of its input alone, it takes two seconds to exit.
	return cli.Converse(name, cfg, p, newClient(cfg, p), syscall.SIGTERM), nil
}

func newClient(cfg harness.Config, p *cli.Program) cli.Protocol {
	return acp.NewClient(cfg, p, acp.Dialect{
		Model: cfg.Model, Images: true, Outcome: outcome, Result: result, Failure: failure, Unwrap: unwrap, Action: action,
	})
}

func launch(cfg harness.Config) cli.Launch {
	l := cli.Launch{
		Package: "@xai-official/grok",
		Args:    []string{"agent", "--no-leader", "--always-approve", "stdio"},
		Env: []string{
			"GROK_DISABLE_AUTOUPDATER=1", "GROK_TELEMETRY_ENABLED=0", "GROK_SANDBOX=off", "GROK_ASK_USER_QUESTION=0",
			"GROK_FOLDER_TRUST=0", // or it ignores the workspace's instructions and skills
			// Each of these costs a model call.
			"GROK_TURN_SUMMARY=0", "GROK_TITLE_REFRESH=0", "GROK_SESSION_RECAP=0",
		},
	}
	if len(cfg.Guarded) > 0 {
		l.Args = []string{"--permission-mode", "default", "agent", "--no-leader", "stdio"}
	}
	if slices.Contains(cfg.Guarded, policy.Web) {
		l.Env = append(l.Env, "GROK_BACKEND_SEARCH=0") // the provider would search, with no chance to ask
	}
	if cfg.ProxyURL != "" {
		l.Env = append(l.Env, "XAI_API_KEY="+cfg.ProxyKey,
			"GROK_XAI_API_BASE_URL="+cfg.ProxyURL+"/v1", "GROK_CLI_CHAT_PROXY_BASE_URL="+cfg.ProxyURL+"/v1")
	}
	return l
}

// outcome prefers what the model was told. A command that failed is "completed" all the same.
func outcome(raw gjson.Result) (string, bool) {
	text := cmp.Or(raw.Get("output_for_prompt").Str, raw.Get("*.tool_output_for_prompt").Str, raw.Get("output.OkayOutput").Str)
	return text, raw.Get("exit_code").Int() != 0
}

func result(reply gjson.Result) harness.Result {
	r := harness.Result{Model: reply.Get("_meta.modelId").Str}
	reply.Get("_meta.usage.modelUsage").ForEach(func(model, u gjson.Result) bool {
		r.Usage = event.AddUsage(r.Usage, event.Usage{
			Model: model.Str, InputTokens: u.Get("inputTokens").Int(), OutputTokens: u.Get("outputTokens").Int(),
			ReasoningTokens:   u.Get("reasoningTokens").Int(),
			CachedInputTokens: u.Get("cachedReadTokens").Int(), CacheWriteInputTokens: u.Get("cacheCreationTokens").Int(),
		})
		return true
	})
	return r
}

func failure(err *cli.RPCError) *event.RunError {
	data := gjson.ParseBytes(err.Data)
	said, _, _ := strings.Cut(cmp.Or(data.Str, data.Get("message").Str), "\n\n") // the rest describes the CLI
	switch {
	case strings.HasPrefix(said, "Unauthorized (401)"):
		return cli.ModelError(http.StatusUnauthorized, said)
	case strings.HasPrefix(said, "API error"):
		return cli.ModelError(0, said)
	}
	return nil
}
