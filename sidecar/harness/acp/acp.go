// Package acp is a client of the Agent Client Protocol, and the harness for any agent that speaks it.
package acp

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/policy"
)

const name = "acp"

// Dialect is what one agent adds to the protocol. Any field may be left out.
type Dialect struct {
	// Instructions go before the first prompt of a session. The protocol has no place for them.
	Instructions string
	// Model is picked from the models that the agent offers, if it offers any.
	Model string
	// Images says that the agent takes images although it does not announce it.
	Images bool
	// Outcome reads a finished call's rawOutput. An empty text leaves the call's own content.
	Outcome func(rawOutput gjson.Result) (text string, failed bool)
	// Unwrap finds the tool and the input of a call that is made through another tool.
	Unwrap func(name string, input gjson.Result) (string, gjson.Result)
	// Action reads the call of a request for permission.
	Action func(toolCall gjson.Result) (action policy.Action, name string)
	// Result reads the reply to the prompt.
	Result func(reply gjson.Result) harness.Result
	// Failure reads the error of the prompt. It returns nil for one that it does not know.
	Failure func(*cli.RPCError) *event.RunError
}

// Driver returns the acp harness. Many ACP agents are one of the known CLIs, or an adapter
// around one, so it keeps the session files of them all.
func Driver(known ...harness.Driver) harness.Driver {
	paths := []string{cli.SessionDir}
	for _, driver := range known {
		paths = slices.Concat(paths, driver.SessionPaths)
	}
	return harness.Driver{Name: name, SessionPaths: paths, ReportsCalls: true, Start: start}
}

func start(ctx context.Context, cfg harness.Config) (harness.Agent, error) {
	env, err := cli.GenericEnv(cfg)
	if err != nil {
		return nil, err
	}
	p, err := cli.Start(ctx, cfg, cli.Launch{Env: env})
	if err != nil {
		return nil, err
	}
	dialect := Dialect{Instructions: cfg.Instructions, Model: cfg.Model}
	if cfg.ProxyURL == "" {
		// The proxy's count is better: some agents report only their last model call.
		dialect.Result = reportedUsage
	}
	return cli.Converse(name, cfg, p, NewClient(cfg, p, dialect), 0), nil
}

func reportedUsage(reply gjson.Result) harness.Result {
	u := reply.Get("usage")
	// Agents differ on whether inputTokens includes the cached ones, but agree on the total.
	output := u.Get("outputTokens").Int()
	return harness.Result{Usage: event.AddUsage(nil, event.Usage{
		InputTokens: max(u.Get("inputTokens").Int(), u.Get("totalTokens").Int()-output), OutputTokens: output,
		ReasoningTokens:   u.Get("thoughtTokens").Int(),
		CachedInputTokens: u.Get("cachedReadTokens").Int(), CacheWriteInputTokens: u.Get("cachedWriteTokens").Int(),
	})}
}
