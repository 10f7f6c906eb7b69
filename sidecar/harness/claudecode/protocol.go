package claudecode

import (
	"context"
	"encoding/base64"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

type protocol struct {
	program *cli.Program
	lines   *cli.Lines
	resume  string
}

// input is a line of the CLI's standard input.
type input struct {
	Type      string   `json:"type"`
	RequestID string   `json:"request_id,omitempty"`
	Request   *control `json:"request,omitempty"`
	Response  *control `json:"response,omitempty"`
	Message   *message `json:"message,omitempty"`
}

type control struct {
	Subtype   string      `json:"subtype"`
	RequestID string      `json:"request_id,omitempty"`
	Error     string      `json:"error,omitempty"`
	Response  *permission `json:"response,omitempty"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type   string  `json:"type"`
	Text   string  `json:"text,omitempty"`
	Source *source `json:"source,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

func (p *protocol) request(subtype string) {
	p.program.Send(input{Type: "control_request", RequestID: subtype, Request: &control{Subtype: subtype}})
}

func (p *protocol) Open() error {
	p.request("initialize")
	for {
		line, err := p.lines.NextObject()
		if err != nil {
			return err
		}
		switch line.Get("type").Str {
		case "control_response":
			return nil
		case "result":
			if p.resume != "" && line.Get("startup_failure_reason").Str == "resume_target_not_found" {
				return cli.ResumeError(p.resume, reason(line))
			}
			return failure(line)
		}
	}
}

func (p *protocol) Ask(ctx context.Context, turn harness.Turn, out *cli.Stream) (harness.Result, error) {
	if err := cli.CheckAttachments(name, turn, harness.KindImage, harness.KindPDF); err != nil {
		return harness.Result{}, err
	}
	p.program.Send(input{Type: "user", Message: &message{Role: "user", Content: content(turn)}})
	defer context.AfterFunc(ctx, func() { p.request("interrupt") })()
	t := translator{out: out}
	for {
		line, err := p.lines.NextObject()
		if err != nil {
			return harness.Result{Model: t.model}, err
		}
		switch kind := line.Get("type").Str; kind {
		case "result":
			return t.result(line)
		case "control_request":
			p.answer(ctx, turn, out, line)
		default:
			t.take(kind, line)
		}
	}
}

func content(turn harness.Turn) []block {
	var blocks []block
	for _, a := range turn.Attachments {
		kind, data := "document", source{"text", "text/plain", a.Text()}
		if a.Kind() != harness.KindText {
			data = source{"base64", a.MediaType(), base64.StdEncoding.EncodeToString(a.Data)}
		}
		if a.Kind() == harness.KindImage {
			kind = "image"
		}
		blocks = append(blocks, block{Type: kind, Source: &data})
	}
	if turn.Prompt != "" {
		blocks = append(blocks, block{Type: "text", Text: turn.Prompt})
	}
	return blocks
}
