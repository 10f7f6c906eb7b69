// Package opencode drives OpenCode as an HTTP server, which reports more than its ACP mode does.
package opencode

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"syscall"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

const name = "opencode"

// Driver is the opencode harness.
var Driver = harness.Driver{
	Name:    name,
	Command: []string{"opencode"},
	BaseURL: "https://api.anthropic.com",
	// When the server stops, its latest writes are still in the write-ahead log.
	SessionPaths: []string{".local/share/opencode/opencode.db", ".local/share/opencode/opencode.db-wal"},
	ReportsCalls: true,
	Start:        start,
}

func start(ctx context.Context, cfg harness.Config) (harness.Agent, error) {
	instructions, err := cli.WriteInstructions(cfg)
	if err != nil {
		return nil, err
	}
	if err := cli.WriteSkills(cfg, cli.SharedSkills); err != nil {
		return nil, err
	}
	settings, err := json.Marshal(configOf(cfg, instructions))
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	p, err := cli.Start(ctx, cfg, cli.Launch{
		Package: "opencode-ai",
		Args:    []string{"serve", "--hostname", "127.0.0.1", "--port", "0"},
		Env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_PURE=1",
			"OPENCODE_SERVER_USERNAME=" + username, "OPENCODE_SERVER_PASSWORD=" + password,
			"OPENCODE_CONFIG_CONTENT=" + string(settings),
		},
	})
	if err != nil {
		return nil, err
	}
	return cli.Converse(name, cfg, p, &protocol{cfg: cfg, server: &server{program: p, password: password}}, syscall.SIGTERM), nil
}

type config struct {
	Model            string               `json:"model,omitempty"`
	EnabledProviders []string             `json:"enabled_providers,omitempty"`
	Provider         map[string]provider  `json:"provider,omitempty"`
	Instructions     []string             `json:"instructions,omitempty"`
	Permission       json.RawMessage      `json:"permission"`
	Agent            json.RawMessage      `json:"agent"`
	Share            string               `json:"share"`
	Snapshot         bool                 `json:"snapshot"`
	MCP              map[string]mcpServer `json:"mcp,omitempty"`
	Experimental     json.RawMessage      `json:"experimental,omitempty"`
}

type provider struct {
	NPM     string                     `json:"npm,omitempty"`
	Models  map[string]json.RawMessage `json:"models,omitempty"`
	Options struct {
		BaseURL string `json:"baseURL"`
		APIKey  string `json:"apiKey"`
	} `json:"options"`
}

func configOf(cfg harness.Config, instructionsFile string) config {
	c := config{
		Share:      "disabled",
		Permission: json.RawMessage(`{"*":"allow","question":"deny"}`), // nobody is there to answer
		Agent:      json.RawMessage(`{"title":{"disable":true}}`),      // a title costs a model call
	}
	addTools(&c, cfg)
	if instructionsFile != "" {
		c.Instructions = []string{instructionsFile}
	}
	providerID, modelID := splitModel(cfg.Model)
	if modelID != "" {
		c.Model = providerID + "/" + modelID
	}
	if cfg.ProxyURL == "" {
		return c
	}
	var p provider
	p.Options.BaseURL, p.Options.APIKey = cfg.ProxyURL+"/v1", cfg.ProxyKey
	if providerID != "anthropic" && providerID != "openai" {
		p.NPM = "@ai-sdk/openai-compatible"
	}
	if modelID != "" {
		// OpenCode refuses a model that it does not list, and keeps attachments from one that is
		// not said to take them. It is for the provider to judge both.
		p.Models = map[string]json.RawMessage{modelID: json.RawMessage(`{"modalities":{"input":["text","image","pdf"],"output":["text"]}}`)}
	}
	c.EnabledProviders, c.Provider = []string{providerID}, map[string]provider{providerID: p}
	return c
}

// splitModel reads "provider/model". A bare name is Anthropic's, as the default base URL is.
func splitModel(model string) (providerID, modelID string) {
	if providerID, modelID, ok := strings.Cut(model, "/"); ok {
		return providerID, modelID
	}
	return "anthropic", model
}
