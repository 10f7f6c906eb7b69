package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/redact"
)

const (
	// listPatience is how long a server may hold up the start of a run.
	listPatience = 10 * time.Second
	// listLife is how long a server's list of tools is taken to hold.
	listLife = time.Minute
	// maxTools is for one server.
	maxTools = 1000
)

// upstream is one of the Sandbox's MCP servers.
type upstream struct {
	control.MCPServer
	credentials *redact.Redactor
	http        *http.Client
	client      *mcp.Client
	// session holds the connection, or nil, while no one is making one.
	session chan *mcp.ClientSession
	calls   atomic.Int64

	// Only Offer uses these.
	tools    []*Tool
	listedAt time.Time
	problem  error
}

func newUpstream(server control.MCPServer, credentials *redact.Redactor, emit func(event.Event)) *upstream {
	u := &upstream{MCPServer: server, credentials: credentials, session: make(chan *mcp.ClientSession, 1)}
	u.http = &http.Client{Transport: newTransport(server, emit), CheckRedirect: sameOrigin}
	u.client = mcp.NewClient(identity, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	u.session <- nil
	return u
}

func (u *upstream) connect(ctx context.Context) (*mcp.ClientSession, error) {
	type outcome struct {
		session *mcp.ClientSession
		err     error
	}
	made := make(chan outcome, 1)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case session := <-u.session:
		if session != nil {
			u.session <- session
			return session, nil
		}
	}
	// The SDK goes on past ctx to take leave of a server that does not answer.
	go func() {
		session, err := u.client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: u.URL, HTTPClient: u.http, MaxEventSize: MaxMessageBytes}, nil)
		if err == nil && session.InitializeResult().Capabilities != nil && session.InitializeResult().Capabilities.Logging != nil { //nolint:staticcheck // servers still log
			_ = session.SetLoggingLevel(ctx, &mcp.SetLoggingLevelParams{Level: logLevel}) //nolint:staticcheck // newer ones take it with each call
		}
		u.session <- session
		made <- outcome{session, err}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case o := <-made:
		return o.session, o.err
	}
}

// drop has the next request connect afresh.
func (u *upstream) drop(session *mcp.ClientSession) {
	select {
	case current := <-u.session:
		if current == session {
			go session.Close()
			current = nil
		}
		u.session <- current
	case <-time.After(time.Second): // another is being made
	}
}

func (u *upstream) close() {
	select {
	case session := <-u.session:
		if u.session <- nil; session != nil {
			go session.Close()
		}
	default:
	}
}

// request tries again only if the server cannot have acted on the first try.
func (u *upstream) request(ctx context.Context, timeout time.Duration, send func(context.Context, *mcp.ClientSession) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for retried := false; ; retried = true {
		session, err := u.connect(ctx)
		if err == nil {
			sent := new(atomic.Bool)
			if err = send(context.WithValue(ctx, sentKey{}, sent), session); err == nil {
				return nil
			}
			if ctx.Err() == nil && (!sent.Load() || errors.Is(err, mcp.ErrSessionMissing)) {
				if u.drop(session); !retried {
					continue
				}
			}
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("the MCP server %q did not answer within %s", u.Name, timeout)
		}
		return fmt.Errorf("the MCP server %q failed: %w", u.Name, err)
	}
}

// refresh keeps the tools that it knew if the server is away, so that a call of one says so.
func (u *upstream) refresh(ctx context.Context) {
	if u.problem == nil && time.Since(u.listedAt) < listLife {
		return
	}
	u.listedAt = time.Now()
	u.problem = u.request(ctx, min(listPatience, u.Timeout), func(ctx context.Context, session *mcp.ClientSession) error {
		var tools []*Tool
		for listed, err := range session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			if tools = append(tools, u.tool(listed)); len(tools) > maxTools {
				return fmt.Errorf("it has more than %d tools", maxTools)
			}
		}
		slices.SortFunc(tools, func(a, b *Tool) int { return cmp.Compare(a.Name, b.Name) })
		u.tools = tools
		return nil
	})
	if u.problem != nil {
		u.problem = fmt.Errorf("Tools cannot be listed, as %w. Check its url, its headers and network.allow.", u.problem) //nolint:staticcheck // it is shown as it is
	}
}

func (u *upstream) tool(listed *mcp.Tool) *Tool {
	tool := &Tool{Name: listed.Name, Description: listed.Description, Server: u.Name, InputSchema: event.JSON(listed.InputSchema)}
	if listed.OutputSchema != nil {
		tool.OutputSchema = event.JSON(listed.OutputSchema)
	}
	// In MCP Apps, a tool names its page in its description, not in each result.
	meta := gjson.ParseBytes(event.JSON(listed.Meta))
	page := cmp.Or(meta.Get("ui.resourceUri").Str, meta.Get("ui/resourceUri").Str)
	tool.Run = func(ctx context.Context, call *Call) (result *mcp.CallToolResult, err error) {
		err = u.request(ctx, u.Timeout, func(ctx context.Context, session *mcp.ClientSession) error {
			params := &mcp.CallToolParams{Name: listed.Name, Arguments: call.Args, Meta: mcp.Meta{mcp.MetaKeyLogLevel: logLevel}} //nolint:staticcheck // servers still log
			params.SetProgressToken(call.ID + tokenSeparator + strconv.FormatInt(u.calls.Add(1), 10))
			result, err = session.CallTool(ctx, params)
			return err
		})
		if err != nil {
			return nil, err
		}
		u.showPages(ctx, call, tool.Name, page, result)
		return u.withoutCredentials(&mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError})
	}
	return tool
}

func isPage(uri string) bool { return strings.HasPrefix(uri, "ui://") }
