// Package claudecode drives Claude Code in its stream-json mode.
package claudecode

import (
	"context"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

const name = "claude-code"

// Driver is the claude-code harness.
var Driver = harness.Driver{
	Name:         name,
	Command:      []string{"claude"},
	BaseURL:      "https://api.anthropic.com",
	SessionPaths: []string{".claude/projects"},
	ReportsCalls: true,
	Start:        start,
}

func start(ctx context.Context, cfg harness.Config) (harness.Agent, error) {
	instructions, err := cli.WriteInstructions(cfg)
	if err != nil {
		return nil, err
	}
	if err := cli.WriteSkills(cfg, ".claude/skills"); err != nil {
		return nil, err
	}
	p, err := cli.Start(ctx, cfg, launch(cfg, instructions))
	if err != nil {
		return nil, err
	}
	return cli.Converse(name, cfg, p, &protocol{program: p, lines: cli.NewLines(p.Stdout), resume: cfg.SessionID}, 0), nil
}

func launch(cfg harness.Config, instructionsFile string) cli.Launch {
	l := cli.Launch{
		Package: "@anthropic-ai/claude-code",
		Args: []string{
			"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--include-partial-messages", "--verbose",
			"--thinking-display", "summarized",
		},
		Env: []string{
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
			"IS_SANDBOX=1", // without it, root may not bypass permissions
			// The process ends with its turn, so work that is put off until later would be lost.
			"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "CLAUDE_CODE_DISABLE_CRON=1",
		},
	}
	l.Args = append(l.Args, permissionArgs(cfg)...)
	if cfg.Bridge != nil {
		addBridge(&l, cfg.Bridge)
	}
	// Joined to its flag, a value cannot be taken for another flag.
	if cfg.Model != "" {
		l.Args = append(l.Args, "--model="+cfg.Model)
	}
	if cfg.SessionID != "" {
		l.Args = append(l.Args, "--resume="+cfg.SessionID)
	}
	if instructionsFile != "" {
		l.Args = append(l.Args, "--append-system-prompt-file="+instructionsFile)
	}
	if cfg.ProxyURL != "" {
		l.Env = append(l.Env, "ANTHROPIC_BASE_URL="+cfg.ProxyURL, "ANTHROPIC_API_KEY="+cfg.ProxyKey)
	}
	return l
}
