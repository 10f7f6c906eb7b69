// Package codex drives Codex in its app-server mode.
package codex

import (
	"context"
	"encoding/json"
	"errors"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

const name = "codex"

// Driver is the codex harness.
var Driver = harness.Driver{
	Name:         name,
	Command:      []string{"codex"},
	BaseURL:      "https://api.openai.com/v1",
	SessionPaths: []string{".codex/sessions"},
	ReportsCalls: true,
	Start:        start,
}

func start(ctx context.Context, cfg harness.Config) (harness.Agent, error) {
	if err := cli.WriteSkills(cfg, cli.SharedSkills); err != nil {
		return nil, err
	}
	p, err := cli.Start(ctx, cfg, launch(cfg))
	if err != nil {
		return nil, err
	}
	return cli.Converse(name, cfg, p, &protocol{cfg: cfg, rpc: cli.NewRPC(p)}, 0), nil
}

// launch gives its settings as flags, which leaves ~/.codex/config.toml to the user.
func launch(cfg harness.Config) cli.Launch {
	l := cli.Launch{Package: "@openai/codex", Args: []string{"app-server"}}
	settings := []string{
		`model_reasoning_summary="auto"`, "check_for_update_on_startup=false", "analytics.enabled=false", "features.plugins=false",
		"allow_login_shell=false", // /etc/profile would reset the agent's PATH
	}
	if cfg.ProxyURL != "" {
		l.Env = []string{"RUNWIRE_MODEL_KEY=" + cfg.ProxyKey}
		settings = append(settings, `model_provider="runwire"`,
			`model_providers.runwire={name="runwire",base_url="`+cfg.ProxyURL+`/v1",env_key="RUNWIRE_MODEL_KEY",wire_api="responses"}`)
	}
	for _, setting := range append(settings, addTools(&l, cfg)...) {
		l.Args = append(l.Args, "-c", setting)
	}
	return l
}

type protocol struct {
	cfg           harness.Config
	rpc           *cli.RPC
	thread, model string
}

type initializeParams struct {
	ClientInfo   json.RawMessage `json:"clientInfo"`
	Capabilities json.RawMessage `json:"capabilities"`
}

type threadParams struct {
	ThreadID       string `json:"threadId,omitempty"`
	ExcludeTurns   bool   `json:"excludeTurns,omitempty"`
	Cwd            string `json:"cwd"`
	Sandbox        string `json:"sandbox"`
	ApprovalPolicy string `json:"approvalPolicy"`
	Model          string `json:"model,omitempty"`
	Instructions   string `json:"developerInstructions,omitempty"`
}

type turnParams struct {
	ThreadID string  `json:"threadId"`
	TurnID   string  `json:"turnId,omitempty"`
	Input    []input `json:"input,omitempty"`
}

type input struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	URL  string `json:"url,omitempty"`
}

func (p *protocol) Open() error {
	if _, err := p.rpc.Call("initialize", initializeParams{cli.ClientInfo, json.RawMessage(`{"experimentalApi":true}`)}); err != nil {
		return err
	}
	p.rpc.Notify("initialized", nil)
	// The pod is the sandbox. Codex's own cannot start in one.
	method, params := "thread/start", threadParams{
		Cwd: p.cfg.Workspace, Sandbox: "danger-full-access", ApprovalPolicy: approvalPolicy(p.cfg), Model: p.cfg.Model, Instructions: p.cfg.Instructions,
	}
	if p.cfg.SessionID != "" {
		method, params.ThreadID, params.ExcludeTurns = "thread/resume", p.cfg.SessionID, true
	}
	opened, err := p.rpc.Call(method, params)
	if err != nil && p.cfg.SessionID != "" && !errors.Is(err, cli.ErrEnded) {
		return cli.ResumeError(p.cfg.SessionID, err)
	}
	p.thread, p.model = opened.Get("thread.id").Str, opened.Get("model").Str
	return err
}

func (p *protocol) Ask(ctx context.Context, turn harness.Turn, out *cli.Stream) (harness.Result, error) {
	if err := cli.CheckAttachments(name, turn, harness.KindImage); err != nil {
		return harness.Result{}, err
	}
	t := newTranslator(out, p.thread, p.model)
	p.rpc.Notified, p.rpc.Asked = t.take, answers(ctx, turn, out)
	started, err := p.rpc.Call("turn/start", turnParams{ThreadID: p.thread, Input: inputs(turn)})
	if err != nil {
		return t.result, err
	}
	// Codex ignores an interrupt until it has announced the turn.
	id := started.Get("turn.id").Str
	if err := p.until(func() bool { return t.hasStarted(id) || t.completed.Exists() }); err != nil {
		return t.result, err
	}
	defer context.AfterFunc(ctx, func() { p.rpc.Request("turn/interrupt", turnParams{ThreadID: p.thread, TurnID: id}) })()
	if err := p.until(func() bool { return t.completed.Exists() }); err != nil {
		return t.result, err
	}
	return t.result, verdict(t.completed)
}

func (p *protocol) until(done func() bool) (err error) {
	for err == nil && !done() {
		_, err = p.rpc.Step()
	}
	return err
}

func inputs(turn harness.Turn) []input {
	var all []input
	for _, a := range turn.Attachments {
		if a.Kind() == harness.KindImage {
			all = append(all, input{Type: "image", URL: a.DataURL()})
		}
	}
	return append(all, input{Type: "text", Text: cli.PromptWithDocuments(turn)})
}
