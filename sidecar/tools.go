package sidecar

import (
	"cmp"
	"context"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/codemode"
	"runwire.dev/runwire/sidecar/emit"
	"runwire.dev/runwire/sidecar/policy"
)

// tools is what the pod offers an agent beside the agent's own tools.
type tools struct {
	policy *policy.Policy
	// guarded are the kinds of the harness's own actions that the policy restricts.
	guarded []policy.Kind
	// bridge is nil until the Sandbox or a run needs one.
	bridge *bridge.Bridge
	code   *codemode.Engine
	// offered is what the agent that waits was started with.
	offered bridge.Offered
	// callers are the last run's own tools, which the thread's next run is likely to have too.
	callers []control.ClientTool
}

func (p *pod) openTools() (err error) {
	sandbox := p.config.Sandbox
	rules := sandbox.Policy
	if p.tools.policy, err = policy.New(rules.Default, rules.Allow, rules.Ask, rules.Deny); err != nil {
		return event.Failf(event.CodeInvalidSandbox, "The Sandbox's policy cannot be read: %v.", err)
	}
	var servers []string
	for _, server := range sandbox.MCP {
		servers = append(servers, server.Name)
	}
	if err := p.tools.policy.CheckServers(servers); err != nil {
		return event.Failf(event.CodeInvalidSandbox, "The Sandbox's policy cannot be used: %v.", err)
	}
	for _, kind := range []policy.Kind{policy.Shell, policy.Edit, policy.Web} {
		if p.tools.policy.Restricts(kind) {
			p.tools.guarded = append(p.tools.guarded, kind)
		}
	}
	if sandbox.CodeMode != nil {
		p.tools.code = codemode.New(p.shim, *sandbox.CodeMode)
	}
	listener, err := emit.Listen(emit.SocketBeside(p.paths.Socket), func(e *event.Custom) { p.tellRun(e.Value) })
	if err == nil {
		context.AfterFunc(p.life, func() { _ = listener.Close() })
	}
	return err
}

// offerTools readies the bridge for a run whose caller has the given tools.
func (p *pod) offerTools(ctx context.Context, callers []control.ClientTool) (offered bridge.Offered, err error) {
	sandbox, tools := p.config.Sandbox, &p.tools
	if tools.bridge == nil {
		if len(sandbox.MCP)+len(callers)+len(tools.guarded) == 0 && tools.code == nil {
			return offered, nil
		}
		config := bridge.Config{
			Servers: sandbox.MCP, Policy: tools.policy, Redact: p.redactor.Text,
			AnswerTimeout: cmp.Or(sandbox.Policy.AnswerTimeout, control.DefaultAnswerTimeout),
		}
		if tools.code != nil {
			config.Local = tools.code.Tools
		}
		if tools.bridge, err = bridge.Start(config); err != nil {
			return offered, err
		}
		context.AfterFunc(p.life, tools.bridge.Close)
	}
	return tools.bridge.Offer(ctx, callers)
}
