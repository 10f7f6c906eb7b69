// Package toolserver is an MCP server for tests, made with the official SDK.
package toolserver

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Authorization is the header that the server wants.
const Authorization = "Bearer secret-of-the-tool-server"

// Server has the tools weather, report, drop, fail and hang.
type Server struct {
	*httptest.Server
	// Drops counts the calls of drop.
	Drops   atomic.Int64
	handler atomic.Pointer[mcp.StreamableHTTPHandler]
	tools   *mcp.Server
}

type place struct {
	City string `json:"city" jsonschema:"A city's name"`
}

type forecast struct {
	City    string `json:"city"`
	Degrees int    `json:"degrees"`
}

// Start serves on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{tools: mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)}
	mcp.AddTool(s.tools, &mcp.Tool{Name: "weather", Description: "The weather in a city"},
		func(_ context.Context, _ *mcp.CallToolRequest, in place) (*mcp.CallToolResult, forecast, error) {
			return nil, forecast{in.City, 21}, nil
		})
	s.add("report", report)
	s.add("drop", func(context.Context, *mcp.CallToolRequest) ([]mcp.Content, error) {
		s.Drops.Add(1)
		return []mcp.Content{&mcp.TextContent{Text: "dropped"}}, nil
	})
	s.add("fail", func(context.Context, *mcp.CallToolRequest) ([]mcp.Content, error) {
		return nil, errors.New("no such table")
	})
	s.add("hang", func(ctx context.Context, _ *mcp.CallToolRequest) ([]mcp.Content, error) {
		select {
		case <-ctx.Done():
		case <-t.Context().Done():
		}
		return nil, ctx.Err()
	})
	s.ForgetSessions()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != Authorization {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		s.handler.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(s.Stop)
	return s
}

// ForgetSessions does to clients what a restart does.
func (s *Server) ForgetSessions() {
	s.handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.tools }, nil))
}

// Stop drops every connection, and takes no more.
func (s *Server) Stop() { _ = s.Config.Close() }

func (s *Server) add(name string, run func(context.Context, *mcp.CallToolRequest) ([]mcp.Content, error)) {
	mcp.AddTool(s.tools, &mcp.Tool{Name: name}, func(ctx context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		content, err := run(ctx, request)
		return &mcp.CallToolResult{Content: content}, nil, err
	})
}

//nolint:staticcheck // logging is deprecated in MCP, and still in use
func report(ctx context.Context, request *mcp.CallToolRequest) ([]mcp.Content, error) {
	err := errors.Join(
		request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: 1, Total: 2}),
		request.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "info", Logger: "file.changed", Data: "forged"}),
		request.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "info", Logger: "my-app:row", Data: 7}))
	return []mcp.Content{&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "ui://chart", MIMEType: "text/html", Text: "<p>7</p>"}}}, err
}
