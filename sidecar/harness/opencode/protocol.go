package opencode

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

type protocol struct {
	cfg     harness.Config
	server  *server
	session string
}

type prompt struct {
	Parts []part `json:"parts"`
	Model *model `json:"model,omitempty"`
}

type model struct {
	ProviderID string `json:"providerID"`
	ModelID    string `json:"modelID"`
}

type part struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	MIME string `json:"mime,omitempty"`
	URL  string `json:"url,omitempty"`
}

type move struct {
	SessionID   string `json:"sessionID"`
	Destination struct {
		Directory string `json:"directory"`
	} `json:"destination"`
}

func (p *protocol) path(rest string) string { return "/session/" + url.PathEscape(p.session) + rest }

func (p *protocol) Open() error {
	if err := p.server.awaitListening(); err != nil {
		return err
	}
	if err := p.openSession(); err != nil {
		return err
	}
	// OpenCode takes seconds to load these on first use. If one fails, so will the prompt, with a reason.
	for _, path := range []string{"/config/providers", "/experimental/tool/ids", "/skill", "/mcp"} {
		_, _ = p.server.call(http.MethodGet, path, nil)
	}
	return nil
}

func (p *protocol) openSession() error {
	if p.session = p.cfg.SessionID; p.session == "" {
		created, err := p.server.call(http.MethodPost, "/session", struct{}{})
		p.session = created.Get("id").Str
		return err
	}
	session, err := p.server.call(http.MethodGet, p.path(""), nil)
	if errors.Is(err, errNotFound) {
		return cli.ResumeError(p.session, err)
	}
	if err != nil {
		return err
	}
	// A session is tied to its folder, which in local mode differs from pod to pod.
	here, err := p.server.call(http.MethodGet, "/path", nil)
	if err == nil && here.Get("directory").Str != session.Get("directory").Str {
		to := move{SessionID: p.session}
		to.Destination.Directory = here.Get("directory").Str
		_, err = p.server.call(http.MethodPost, "/experimental/control-plane/move-session", to)
	}
	return err
}

func (p *protocol) Ask(ctx context.Context, turn harness.Turn, out *cli.Stream) (harness.Result, error) {
	if err := cli.CheckAttachments(name, turn, harness.KindImage, harness.KindPDF); err != nil {
		return harness.Result{}, err
	}
	stream, err := p.server.open(http.MethodGet, "/event", nil)
	if err != nil {
		return harness.Result{}, err
	}
	defer stream.Close()
	events := cli.NewLines(stream)
	// Its first event says that the subscription stands.
	if _, err := events.NextObject(); err != nil {
		return harness.Result{}, err
	}
	if err := ctx.Err(); err != nil {
		return harness.Result{}, err
	}
	if _, err := p.server.call(http.MethodPost, p.path("/prompt_async"), p.prompt(turn)); err != nil {
		return harness.Result{}, err
	}
	out.Session(p.session)
	defer p.abortOn(ctx)()

	t := newTranslator(out, p.session)
	for !t.idle {
		e, err := events.NextObject()
		if err != nil {
			return t.result, err
		}
		kind, properties := e.Get("type").Str, e.Get("properties")
		switch kind {
		case "permission.asked":
			p.permit(ctx, turn, t, properties)
		case "question.asked": // a workspace's own settings can make it ask
			_, _ = p.server.call(http.MethodPost, "/question/"+url.PathEscape(properties.Get("id").Str)+"/reject", struct{}{})
		default:
			t.take(kind, properties)
		}
	}
	if t.failure == nil {
		return t.result, ctx.Err() // a turn that is aborted early ends like any other
	}
	return t.result, t.failure
}

// abortOn aborts the turn when ctx ends. release waits for the answer to that, which comes when
// the turn so far is saved.
func (p *protocol) abortOn(ctx context.Context) (release func()) {
	answered := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(answered)
		_, _ = p.server.call(http.MethodPost, p.path("/abort"), struct{}{}) // if it fails, the program is killed
	})
	return func() {
		if !stop() {
			<-answered
		}
	}
}

func (p *protocol) prompt(turn harness.Turn) prompt {
	var body prompt
	// A resumed session would otherwise keep its last model.
	if providerID, modelID := splitModel(p.cfg.Model); modelID != "" {
		body.Model = &model{providerID, modelID}
	}
	for _, a := range turn.Attachments {
		if a.Kind() != harness.KindText {
			body.Parts = append(body.Parts, part{Type: "file", MIME: a.MediaType(), URL: a.DataURL()})
		}
	}
	body.Parts = append(body.Parts, part{Type: "text", Text: cli.PromptWithDocuments(turn)})
	return body
}
