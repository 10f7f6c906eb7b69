package codemode

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/schema"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/codemode/protocol"
)

const defaultSearchLimit = 5

func (e *Engine) snippetTools() []*bridge.Tool {
	return []*bridge.Tool{
		typedTool("search_snippets", "Find saved TypeScript snippets by words in their name, description or hints.",
			`{"type":"object","required":["query"],"properties":{"query":{"type":"string"},"limit":{"type":"integer"}}}`, e.searchSnippets),
		typedTool("get_snippet", "Read a saved snippet's code, schemas and record.",
			`{"type":"object","required":["name"],"properties":{"name":{"type":"string"}}}`, e.getSnippet),
		typedTool("register_snippet", "Save TypeScript that worked, so that this and later runs can call it as snippet_NAME(input) in execute_typescript.",
			`{"type":"object","required":["name","code"],"properties":{
			"name":{"type":"string","description":"In snake_case"},"description":{"type":"string"},
			"code":{"type":"string","description":"The body of an async function that reads input and returns a value"},
			"inputSchema":{"type":"string","description":"A JSON Schema, as text"},"outputSchema":{"type":"string","description":"A JSON Schema, as text"},
			"usageHints":{"type":"array","items":{"type":"string"}},"dependsOn":{"type":"array","items":{"type":"string"}}}}`, e.registerSnippet),
	}
}

type refusal struct {
	Error string `json:"error"`
}

func typedTool[In, Out any](name, description, inputSchema string, run func(context.Context, *bridge.Call, In) (Out, error)) *bridge.Tool {
	compiled := sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile([]byte(inputSchema)) })
	return &bridge.Tool{
		Name: name, Description: description, InputSchema: json.RawMessage(inputSchema),
		Run: func(ctx context.Context, call *bridge.Call) (*mcp.CallToolResult, error) {
			var in In
			var out Out
			arguments, err := compiled()
			if err == nil {
				err = arguments.Validate(call.Args)
			}
			if err == nil {
				err = json.Unmarshal(call.Args, &in)
			}
			if err == nil {
				out, err = run(ctx, call, in)
			}
			if err != nil {
				return jsonResult(refusal{err.Error()}, true), nil
			}
			return jsonResult(out, false), nil
		},
	}
}

type search struct {
	Query string `json:"query"`
	Limit int    `json:"limit"`
}

type match struct {
	summary
	TrustLevel string `json:"trustLevel"`
}

func (e *Engine) searchSnippets(ctx context.Context, _ *bridge.Call, in search) ([]match, error) {
	found, err := e.library().search(ctx, in.Query)
	matches := []match{}
	for _, entry := range found[:min(len(found), cmp.Or(max(in.Limit, 0), defaultSearchLimit))] {
		matches = append(matches, match{entry.summary, entry.trustLevel()})
	}
	return matches, err
}

type details struct {
	snippet
	TrustLevel string `json:"trustLevel"`
	Stats      struct {
		Executions  int     `json:"executions"`
		SuccessRate float64 `json:"successRate"`
	} `json:"stats"`
}

func (e *Engine) getSnippet(ctx context.Context, _ *bridge.Call, in summary) (out details, err error) {
	if out.snippet, err = e.library().get(ctx, in.Name); err != nil {
		return out, err
	}
	index, err := e.library().index(ctx)
	var record entry
	if i := position(index, in.Name); i >= 0 {
		record = index[i]
	}
	out.TrustLevel, out.Stats.Executions, out.Stats.SuccessRate = record.trustLevel(), record.Executions, record.successRate()
	return out, err
}

type registered struct {
	Success   bool   `json:"success"`
	SnippetID string `json:"snippetId"`
	Name      string `json:"name"`
	Message   string `json:"message"`
}

func (e *Engine) registerSnippet(ctx context.Context, call *bridge.Call, in snippet) (registered, error) {
	if err := in.check(); err != nil {
		return registered{}, err
	}
	if failure := e.newExecution(call, nil).run(ctx, protocol.OpParse, in.Code).Error; failure != nil {
		if failure.Line > 0 {
			failure.Message += fmt.Sprintf(" (line %d)", failure.Line)
		}
		return registered{}, fmt.Errorf("the code was not saved: %s: %s", failure.Name, failure.Message)
	}
	if err := e.library().register(ctx, in); err != nil {
		return registered{}, err
	}
	id := strings.ToLower(rand.Text())
	call.Emit(event.SnippetRegistered{ID: id, Name: in.Name, Description: in.Description, Timestamp: now()})
	return registered{true, id, in.Name, "Call it in execute_typescript as await " + protocol.SnippetPrefix + in.Name + "(input)."}, nil
}
