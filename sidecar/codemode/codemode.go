// Package codemode gives an agent a tool that runs TypeScript, in which it can call the bridged
// tools, and tools to keep pieces of such code for later runs.
package codemode

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/codemode/protocol"
	"runwire.dev/runwire/sidecar/shim"
)

// maxRunners is how many pieces of code run at once. More wait their turn.
const maxRunners = 4

// Engine runs a pod's code.
type Engine struct {
	shim   *shim.Client
	limits control.CodeMode
	slots  chan struct{}

	mu       sync.Mutex // guards all below
	idle     []*worker
	snippets library
}

// New returns an engine whose runners the shim starts.
func New(client *shim.Client, limits control.CodeMode) *Engine {
	return &Engine{shim: client, limits: limits, slots: make(chan struct{}, maxRunners)}
}

// Begin sets where a run's snippets are kept, and starts a runner ahead of its first code.
func (e *Engine) Begin(ctx context.Context, store Store) {
	e.mu.Lock()
	e.snippets = library{store}
	e.mu.Unlock()
	if w, err := e.worker(ctx); err == nil { // the first code meets the same error, and reports it
		e.release(w)
	}
}

// End stops the idle runners.
func (e *Engine) End() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, w := range e.idle {
		w.close()
	}
	e.idle = nil
}

func (e *Engine) library() library {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.snippets
}

// Tools returns code mode's tools, given those that code may call.
func (e *Engine) Tools(bridged []*bridge.Tool) []*bridge.Tool {
	functions := map[string]*bridge.Tool{}
	var declarations strings.Builder
	for _, tool := range bridged {
		name := functionName(tool.Alias)
		for functions[name] != nil {
			name += "_"
		}
		functions[name], tool.CodeNames = tool, []string{name}
		for _, alias := range tool.Aliases() {
			tool.CodeNames = append(tool.CodeNames, functionName(alias))
		}
		declarations.WriteString(declare(name, tool))
	}
	execute := &bridge.Tool{
		Name: "execute_typescript",
		Description: "Run TypeScript as the body of an async function, and get what it returns and logs. Use it to call several tools, " +
			"and to filter or join their results. There are no imports, files or network. A function throws if its tool fails. " +
			"Call a saved snippet as `await snippet_NAME(input)`.\n\n" + declarations.String(),
		InputSchema: json.RawMessage(`{"type":"object","required":["typescriptCode"],"properties":{"typescriptCode":{"type":"string"}}}`),
		Run: func(ctx context.Context, call *bridge.Call) (*mcp.CallToolResult, error) {
			result := e.execute(ctx, call, functions)
			return jsonResult(result, !result.Success), nil
		},
	}
	return append([]*bridge.Tool{execute}, e.snippetTools()...)
}

func functionName(alias string) string {
	return protocol.ToolPrefix + strings.ReplaceAll(alias, "-", "_")
}

func jsonResult(value any, failed bool) *mcp.CallToolResult {
	result := bridge.Text(string(event.JSON(value)))
	result.IsError = failed
	return result
}
