package bridge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
)

// maxAliasBytes leaves room for "mcp__runwire__" in the 64 bytes that models take as a tool's name.
const maxAliasBytes = 50

var notInAlias = regexp.MustCompile(`[^A-Za-z0-9_-]`)

type offer struct {
	server *mcp.Server
	// tools are by their alias.
	tools map[string]*Tool
}

// Offered describes the tools on offer.
type Offered struct {
	// Digest differs when the tools do. A CLI lists them once, so it has to be started again then.
	Digest [sha256.Size]byte
	// Problems says which servers or tools are left out, and why.
	Problems []string
}

func (b *Bridge) newOffer() *offer {
	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
	return &offer{server: mcp.NewServer(identity, &mcp.ServerOptions{Capabilities: capabilities}), tools: map[string]*Tool{}}
}

// Offer sets the tools for the next turn: the servers', the sidecar's own, and the caller's.
func (b *Bridge) Offer(ctx context.Context, callers []control.ClientTool) (Offered, error) {
	var offered Offered
	var listing sync.WaitGroup
	for _, u := range b.upstreams {
		listing.Go(func() { u.refresh(ctx) })
	}
	listing.Wait()

	o := b.newOffer()
	var reserved, tools []*Tool
	if b.config.Local != nil {
		reserved = b.config.Local(nil)
	}
	for _, u := range b.upstreams {
		if u.problem != nil {
			offered.Problems = append(offered.Problems, b.config.Redact(u.problem.Error()))
		}
		for _, tool := range u.tools {
			tool.Alias = freeAlias(tool, reserved, tools)
			if err := o.add(tool, b.handler(tool)); err != nil {
				offered.Problems = append(offered.Problems, fmt.Sprintf("Tool %q of the MCP server %q is left out: %v.", tool.Name, tool.Server, err))
				continue
			}
			tools = append(tools, tool)
		}
	}
	var own []*Tool
	if b.config.Local != nil {
		own = b.config.Local(tools)
	}
	for _, tool := range callers {
		own = append(own, &Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Parameters, Run: askCaller, callers: true})
	}
	for _, tool := range own {
		if slices.ContainsFunc(tools, func(other *Tool) bool { return other.Name == tool.Name && tool.callers }) {
			return offered, event.Failf(event.CodeInvalidRun, "The Sandbox has a tool named %q too. Give the run's tool another name.", tool.Name)
		}
		tool.Alias = freeAlias(tool, nil, tools)
		if err := o.add(tool, b.handler(tool)); err != nil {
			return offered, event.Failf(event.CodeInvalidRun, "The parameters of the run's tool %q cannot be used: %v.", tool.Name, err)
		}
		tools = append(tools, tool)
	}

	digest := sha256.New()
	for _, tool := range tools {
		fmt.Fprintf(digest, "%q %q %q\n", tool.Alias, tool.Description, tool.InputSchema)
	}
	if len(tools) > 0 {
		digest.Sum(offered.Digest[:0])
	}
	b.offer.Store(o)
	return offered, nil
}

// freeAlias keeps a tool's name if it can, and puts its server's name first if another has it.
func freeAlias(tool *Tool, reserved, others []*Tool) string {
	name, suffix := tool.Name, ""
	for try := 1; ; try++ {
		alias := notInAlias.ReplaceAllString(name, "_")
		alias = alias[:min(len(alias), maxAliasBytes-len(suffix))] + suffix
		if !slices.ContainsFunc(reserved, func(t *Tool) bool { return t.Name == alias }) && !slices.ContainsFunc(others, func(t *Tool) bool { return t.Alias == alias }) {
			return alias
		}
		if try == 1 && tool.Server != "" {
			name = tool.Server + "_" + name
		} else {
			suffix = "_" + strconv.Itoa(try+1)
		}
	}
}

// Aliases are the tool's alias, and the one that it gets when an earlier server has its name.
// A rule about that one has to hold while the earlier server is away, too.
func (t *Tool) Aliases() []string {
	if t.Server == "" {
		return []string{cmp.Or(t.Alias, t.Name)}
	}
	qualified := notInAlias.ReplaceAllString(t.Server+"_"+t.Name, "_")
	return []string{t.Alias, qualified[:min(len(qualified), maxAliasBytes)]}
}

func (o *offer) add(tool *Tool, handler mcp.ToolHandler) (err error) {
	var schema map[string]json.RawMessage
	if len(tool.InputSchema) > 0 {
		if err := json.Unmarshal(tool.InputSchema, &schema); err != nil {
			return err
		}
	}
	if schema == nil {
		schema = map[string]json.RawMessage{}
	}
	// Some providers refuse a schema that lacks either.
	for key, value := range map[string]string{"type": `"object"`, "properties": "{}"} {
		if schema[key] == nil {
			schema[key] = json.RawMessage(value)
		}
	}
	defer func() {
		if refusal := recover(); refusal != nil { // the SDK's way to refuse a schema
			err = fmt.Errorf("%v", refusal)
		}
	}()
	o.server.AddTool(&mcp.Tool{Name: tool.Alias, Description: tool.Description, InputSchema: schema}, handler)
	o.tools[tool.Alias] = tool
	return nil
}
