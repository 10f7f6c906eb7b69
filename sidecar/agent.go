package sidecar

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/registry"
	"runwire.dev/runwire/sidecar/keyproxy"
)

func (p *pod) openHarness() (err error) {
	config := p.config.Sandbox.Harness
	var known bool
	if p.driver, known = registry.Lookup(config.Name); !known {
		return event.Failf(event.CodeInvalidSandbox, "This release has no harness named %q.", config.Name)
	}
	proxy := keyproxy.Config{BaseURL: cmp.Or(config.BaseURL, p.driver.BaseURL), Key: config.APIKey, Headers: http.Header{}}
	if proxy.BaseURL == "" {
		return nil
	}
	for name, value := range config.Headers {
		proxy.Headers.Set(name, value)
	}
	p.proxy, err = keyproxy.Start(proxy)
	return err
}

// readyAgent makes sure that an agent waits for its prompt. An empty model is the Sandbox's.
func (p *pod) readyAgent(ctx context.Context, model string, callers []control.ClientTool) error {
	offered, err := p.offerTools(ctx, callers)
	if err != nil {
		return err
	}
	sameTools := offered.Digest == p.tools.offered.Digest
	p.tools.offered = offered
	sandbox := p.config.Sandbox.Harness
	if model = cmp.Or(model, sandbox.Model); p.agent != nil && p.model == model && sameTools && p.agent.Alive() {
		return nil
	}
	p.closeAgent()
	config := harness.Config{
		Shim: p.shim, Workspace: p.paths.Workspace, HomeDir: p.paths.Home, Home: p.home,
		Command: sandbox.Command, Model: model, Instructions: sandbox.Instructions, Skills: sandbox.Skills,
		SessionID: p.thread.session.ID, Guarded: p.tools.guarded,
	}
	if p.tools.bridge != nil {
		config.Bridge = p.tools.bridge.Endpoint()
	}
	if len(config.Command) == 0 {
		config.Command = p.driver.Command
	}
	if p.proxy != nil {
		config.ProxyURL, config.ProxyKey, config.ProviderError = p.proxy.URL(), p.proxy.StandInKey(), p.proxy.LastError
	}
	agent, err := p.driver.Start(ctx, config)
	if err == nil {
		p.agent, p.model = agent, model
	}
	return err
}

func (p *pod) instructionsHash() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(p.config.Sandbox.Harness.Instructions)))
}

// instructionsNotice tells a resumed session that its instructions have changed. Most CLIs keep
// those that a session began with, whatever they are started with.
func (p *pod) instructionsNotice() string {
	if s := p.thread.session; s.ID == "" || s.Instructions == p.instructionsHash() {
		return ""
	}
	return "<instructions>\nThe operator's standing instructions have changed. These replace the earlier ones:\n\n" +
		cmp.Or(p.config.Sandbox.Harness.Instructions, "(There are none now.)") + "\n</instructions>\n\n"
}

func (p *pod) closeAgent() {
	if p.agent != nil {
		p.agent.Close()
		p.agent = nil
	}
}
