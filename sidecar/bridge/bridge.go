// Package bridge is the one MCP server that an agent is given. It fronts the Sandbox's servers and
// the caller's own tools, holds each call to the policy, and shows it as events.
package bridge

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/policy"
)

// MaxMessageBytes caps a call's arguments, and a server's reply.
const MaxMessageBytes = 16 << 20

var identity = &mcp.Implementation{Name: harness.BridgeName, Version: "1"}

// Config is what a bridge fronts.
type Config struct {
	Servers []control.MCPServer
	Policy  *policy.Policy
	// AnswerTimeout is how long a question waits.
	AnswerTimeout time.Duration
	// Local makes the sidecar's own tools from those of the servers. It may be nil.
	Local func(bridged []*Tool) []*Tool
	// Redact takes credentials out of an error that the agent is told.
	Redact func(string) string
}

// Tool is one tool on offer.
type Tool struct {
	Name, Description string
	// Server is empty for a tool that no MCP server has.
	Server                    string
	InputSchema, OutputSchema json.RawMessage
	// Run is called once the policy has let the call through. An error is told to the agent.
	Run func(ctx context.Context, call *Call) (*mcp.CallToolResult, error)

	// Alias is the name as models can take it, and is unique. The bridge sets it.
	Alias string
	// CodeNames are what code mode knows it by. Rules that restrict it may use them.
	CodeNames []string
	// callers is set on a tool that the run's caller runs, which no policy binds.
	callers bool
}

// Bridge serves one pod. Only Begin's turn can make calls.
type Bridge struct {
	config    Config
	upstreams []*upstream
	endpoint  harness.Bridge
	http      *http.Server
	offer     atomic.Pointer[offer]
	turn      atomic.Pointer[Turn]
}

// requestKey holds the context of the HTTP request that carries a call.
type requestKey struct{}

// Start listens on loopback. It offers no tool before [Bridge.Offer].
func Start(config Config) (*Bridge, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &Bridge{config: config, endpoint: harness.Bridge{URL: "http://" + listener.Addr().String() + "/mcp", Authorization: "Bearer " + rand.Text()}}
	for _, server := range config.Servers {
		b.upstreams = append(b.upstreams, newUpstream(server, credentialsIn(server.Headers, config.Redact), b.emit))
	}
	b.offer.Store(b.newOffer())
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return b.offer.Load().server },
		&mcp.StreamableHTTPOptions{Stateless: true, MaxRequestBodyBytes: MaxMessageBytes})
	b.http = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(b.endpoint.Authorization)) != 1 {
			http.Error(w, "This server is for the pod's agent, and needs the Authorization header that it was given.", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r.Context())))
	})}
	go func() { _ = b.http.Serve(listener) }()
	return b, nil
}

// Endpoint is the way in for the agent. It is nil while no tool is on offer.
func (b *Bridge) Endpoint() *harness.Bridge {
	if len(b.offer.Load().tools) == 0 {
		return nil
	}
	return &b.endpoint
}

// Close stops serving, and leaves the servers.
func (b *Bridge) Close() {
	_ = b.http.Close()
	for _, u := range b.upstreams {
		u.close()
	}
}

func (b *Bridge) emit(e event.Event) {
	if t := b.turn.Load(); t != nil {
		t.emit(e)
	}
}

func (b *Bridge) handler(tool *Tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		t := b.turn.Load()
		if t == nil {
			return Failure("Tools can be called only during a run."), nil
		}
		// An agent that has given up on a call must not have it approved and run later.
		call, cancel := context.WithCancel(t.life)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		if carrier, ok := ctx.Value(requestKey{}).(context.Context); ok {
			defer context.AfterFunc(carrier, cancel)()
		}
		return t.serve(call, tool, request.Params.Arguments), nil
	}
}

// Text is the result of a tool that worked.
func Text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// Failure is the result of a tool that did not.
func Failure(format string, args ...any) *mcp.CallToolResult {
	result := Text(fmt.Sprintf(format, args...))
	result.IsError = true
	return result
}
