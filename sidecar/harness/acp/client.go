package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

const protocolVersion = 1

type client struct {
	cfg     harness.Config
	dialect Dialect
	rpc     *cli.RPC

	session string
	takes   []harness.Kind
}

// NewClient returns the conversation with an ACP agent.
func NewClient(cfg harness.Config, p *cli.Program, dialect Dialect) cli.Protocol {
	return &client{cfg: cfg, dialect: dialect, rpc: cli.NewRPC(p)}
}

type initializeParams struct {
	ProtocolVersion    int             `json:"protocolVersion"`
	ClientCapabilities struct{}        `json:"clientCapabilities"`
	ClientInfo         json.RawMessage `json:"clientInfo"`
}

type openParams struct {
	SessionID  string      `json:"sessionId,omitempty"`
	Cwd        string      `json:"cwd"`
	MCPServers []mcpServer `json:"mcpServers"`
}

type sessionParams struct {
	SessionID string  `json:"sessionId"`
	Prompt    []block `json:"prompt,omitempty"`
	ModelID   string  `json:"modelId,omitempty"`
	ConfigID  string  `json:"configId,omitempty"`
	Value     string  `json:"value,omitempty"`
}

type block struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	Data     string `json:"data,omitempty"`
}

func (c *client) Open() error {
	agent, err := c.rpc.Call("initialize", initializeParams{ProtocolVersion: protocolVersion, ClientInfo: cli.ClientInfo})
	if err != nil {
		return err
	}
	if version := agent.Get("protocolVersion").Int(); version != protocolVersion {
		return fmt.Errorf("the agent speaks version %d of ACP, and runwire speaks version %d", version, protocolVersion)
	}
	can := agent.Get("agentCapabilities")
	if c.dialect.Images || can.Get("promptCapabilities.image").Bool() {
		c.takes = []harness.Kind{harness.KindImage}
	}
	if c.cfg.Bridge != nil && !can.Get("mcpCapabilities.http").Bool() {
		return event.Failf(event.CodeInvalidSandbox, "the agent takes no MCP server over HTTP, so it cannot be given tools")
	}
	method, params := "session/new", openParams{Cwd: c.cfg.Workspace, MCPServers: mcpServers(c.cfg.Bridge)}
	switch {
	case c.cfg.SessionID == "":
	case can.Get("sessionCapabilities.resume").IsObject():
		method, params.SessionID = "session/resume", c.cfg.SessionID
	case can.Get("loadSession").Bool():
		method, params.SessionID = "session/load", c.cfg.SessionID // nothing listens yet to the history that it replays
	}
	opened, err := c.rpc.Call(method, params)
	if err != nil && params.SessionID != "" && !errors.Is(err, cli.ErrEnded) {
		return cli.ResumeError(params.SessionID, err)
	}
	if err != nil {
		return err
	}
	c.session = cmp.Or(params.SessionID, opened.Get("sessionId").Str)
	return c.pickModel(opened)
}

func (c *client) pickModel(opened gjson.Result) (err error) {
	switch option := opened.Get(`configOptions.#(category=="model").id`).Str; {
	case c.dialect.Model == "":
	case option != "":
		_, err = c.rpc.Call("session/set_config_option", sessionParams{SessionID: c.session, ConfigID: option, Value: c.dialect.Model})
	case opened.Get("models").IsObject():
		_, err = c.rpc.Call("session/set_model", sessionParams{SessionID: c.session, ModelID: c.dialect.Model})
	}
	if err != nil && !errors.Is(err, cli.ErrEnded) {
		return event.Failf(event.CodeInvalidRun, "the agent does not offer the model %q: %v", c.dialect.Model, err)
	}
	return err
}

func (c *client) Ask(ctx context.Context, turn harness.Turn, out *cli.Stream) (result harness.Result, err error) {
	if err := cli.CheckAttachments("this agent", turn, c.takes...); err != nil {
		return result, err
	}
	t := &translator{out: out, session: c.session, outcome: c.dialect.Outcome, unwrap: c.dialect.Unwrap, calls: map[string]*call{}}
	c.rpc.Notified, c.rpc.Asked = t.take, c.answers(ctx, turn, out)
	prompt := c.rpc.Request("session/prompt", sessionParams{SessionID: c.session, Prompt: c.blocks(turn)})
	out.Session(c.session)
	defer context.AfterFunc(ctx, func() { c.rpc.Notify("session/cancel", sessionParams{SessionID: c.session}) })()
	reply, err := c.rpc.Await(prompt)
	if err != nil {
		return result, c.failure(err)
	}
	if c.dialect.Result != nil {
		result = c.dialect.Result(reply)
	}
	switch reply.Get("stopReason").Str {
	case "max_tokens", "max_turn_requests":
		result.FinishReason = event.FinishLength
	case "refusal":
		result.FinishReason = event.FinishContentFilter
	case "cancelled":
		err = errors.New("the agent broke off its turn")
	}
	return result, err
}

func (c *client) failure(err error) error {
	var refused *cli.RPCError
	if !errors.As(err, &refused) {
		return err
	}
	if c.dialect.Failure != nil {
		if failure := c.dialect.Failure(refused); failure != nil {
			return failure
		}
	}
	if c.cfg.ProviderError != nil && c.cfg.ProviderError() != "" {
		return cli.ModelError(0, err.Error())
	}
	return err
}

func (c *client) blocks(turn harness.Turn) []block {
	var all []block
	if c.dialect.Instructions != "" && c.session != c.cfg.SessionID {
		all = append(all, block{Type: "text", Text: c.dialect.Instructions + "\n\n"})
	}
	for _, a := range turn.Attachments {
		if a.Kind() == harness.KindImage {
			all = append(all, block{Type: "image", MIMEType: a.MediaType(), Data: base64.StdEncoding.EncodeToString(a.Data)})
		}
	}
	return append(all, block{Type: "text", Text: cli.PromptWithDocuments(turn)})
}
