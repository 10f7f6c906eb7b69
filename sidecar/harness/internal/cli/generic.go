package cli

import (
	"context"
	"fmt"
	"io"
	"mime"
	"path"
	"strings"
	"syscall"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
)

// SessionDir is the folder under HOME in which a program of the user's own can keep its memory of a thread.
const SessionDir = ".runwire/session"

// GenericEnv writes the instructions and skills, and returns the variables that tell a program
// of the user's own about them and about its model.
func GenericEnv(cfg harness.Config) ([]string, error) {
	instructions, err := WriteInstructions(cfg)
	if err != nil {
		return nil, err
	}
	if err := makeDirs(cfg.Home, SessionDir); err != nil {
		return nil, event.Failf(event.CodeAgentFailed, "could not make ~/%s for the agent: %v", SessionDir, err)
	}
	env := []string{"RUNWIRE_SESSION_DIR=" + path.Join(cfg.HomeDir, SessionDir)}
	if instructions != "" {
		env = append(env, "RUNWIRE_INSTRUCTIONS_FILE="+instructions)
	}
	if cfg.Model != "" {
		env = append(env, "RUNWIRE_MODEL="+cfg.Model)
	}
	if cfg.ProxyURL != "" {
		env = append(env,
			"ANTHROPIC_BASE_URL="+cfg.ProxyURL, "ANTHROPIC_API_KEY="+cfg.ProxyKey,
			"OPENAI_BASE_URL="+cfg.ProxyURL+"/v1", "OPENAI_API_KEY="+cfg.ProxyKey)
	}
	if cfg.Bridge != nil {
		env = append(env, harness.URLVariable+"="+cfg.Bridge.URL, harness.AuthorizationVariable+"="+cfg.Bridge.Authorization)
	}
	return env, WriteSkills(cfg, SharedSkills)
}

// Translate reads a program's output. If it reads to the end, a failing exit status comes before
// its own error. If it returns early, its word stands, and the program is stopped.
type Translate func(stdout io.Reader, turnID string, emit func(event.Event)) (result harness.Result, early bool, err error)

// Piped returns a harness whose program takes its prompt on standard input.
func Piped(name string, translate Translate) harness.Driver {
	start := func(_ context.Context, cfg harness.Config) (harness.Agent, error) {
		life, end := context.WithCancel(context.Background())
		return &piped{cfg: cfg, translate: translate, life: life, end: end}, nil
	}
	return harness.Driver{Name: name, SessionPaths: []string{SessionDir}, Start: start}
}

type piped struct {
	cfg       harness.Config
	translate Translate
	life      context.Context
	end       context.CancelFunc
}

func (a *piped) Alive() bool { return a.life.Err() == nil }
func (a *piped) Close()      { a.end() }

func (a *piped) Run(ctx context.Context, turn harness.Turn, emit func(event.Event)) (harness.Result, error) {
	p, err := a.start(ctx, turn)
	if err != nil {
		return harness.Result{}, err
	}
	defer p.Close()
	defer context.AfterFunc(a.life, p.kill)()
	defer context.AfterFunc(ctx, func() { p.Signal(syscall.SIGTERM) })()
	defer p.KillAfter(ctx)()
	go func() {
		_, _ = io.WriteString(p.Stdin, turn.Prompt) // a program need not read its prompt
		_ = p.Stdin.Close()
	}()

	result, early, err := a.translate(p.Stdout, turn.ID, emit)
	result.Model = a.cfg.Model
	if early {
		p.Stop(0)
	} else if !p.Wait().Success() {
		err = p.Failure()
	}
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, err
}

func (a *piped) start(ctx context.Context, turn harness.Turn) (*Program, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	env, err := GenericEnv(a.cfg)
	if err != nil {
		return nil, err
	}
	var files []string
	for i, attachment := range turn.Attachments {
		name := fmt.Sprintf(".runwire/attachments/%d%s", i+1, extension(attachment))
		if err := WriteHome(a.cfg, name, attachment.Data); err != nil {
			return nil, err
		}
		files = append(files, path.Join(a.cfg.HomeDir, name))
	}
	if len(files) > 0 {
		env = append(env, "RUNWIRE_ATTACHMENTS="+strings.Join(files, ":"))
	}
	return Start(ctx, a.cfg, Launch{Env: env})
}

func extension(a harness.Attachment) string {
	switch a.Kind() {
	case harness.KindImage, harness.KindPDF:
		return "." + path.Base(a.MediaType())
	case harness.KindText:
		return ".txt"
	}
	if known, _ := mime.ExtensionsByType(a.MIMEType); len(known) > 0 {
		return known[0]
	}
	return ""
}
