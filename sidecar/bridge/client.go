package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/harness"
)

// Connect is the agent's side of a bridge.
func Connect(ctx context.Context, endpoint harness.Bridge) (*mcp.ClientSession, error) {
	server := control.MCPServer{Headers: map[string]string{"Authorization": endpoint.Authorization}}
	return mcp.NewClient(identity, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: endpoint.URL, HTTPClient: &http.Client{Transport: newTransport(server, func(event.Event) {})}, MaxEventSize: 2 * MaxMessageBytes,
	}, nil)
}

// CallTool makes one call, and returns the result's text. That of a tool that failed is the error.
func CallTool(ctx context.Context, endpoint harness.Bridge, name string, args json.RawMessage) (string, error) {
	if args = bytes.TrimSpace(bytes.TrimPrefix(args, []byte("\ufeff"))); len(args) > 0 && (args[0] != '{' || !json.Valid(args)) {
		return "", errors.New("a tool's arguments must be a JSON object")
	}
	session, err := Connect(ctx, endpoint)
	if err != nil {
		return "", err
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: objectOr(args)})
	if err != nil {
		return "", cmp.Or(checkOffered(ctx, session, name), err)
	} else if result.IsError {
		return "", errors.New(TextOf(result))
	}
	return TextOf(result), nil
}

// UnlistedHint says why a tool that the Sandbox should have may be missing.
const UnlistedHint = "If an MCP server failed to list its tools, the run's sandbox.status events say why"

// checkOffered returns an error only if it is sure that the bridge has no such tool.
func checkOffered(ctx context.Context, session *mcp.ClientSession, name string) error {
	var names []string
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil || tool.Name == name {
			return nil //nolint:nilerr // the call's own error says more
		}
		names = append(names, tool.Name)
	}
	return fmt.Errorf("there is no tool named %q; on offer are: %s. %s", name, strings.Join(names, ", "), UnlistedHint)
}
