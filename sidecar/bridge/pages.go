package bridge

import (
	"context"
	"encoding/base64"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
)

// showPages sends a result's ui:// resources as events. The model is only told of them.
func (u *upstream) showPages(ctx context.Context, call *Call, tool, declared string, result *mcp.CallToolResult) {
	shown := map[string]bool{}
	show := func(page *mcp.ResourceContents) {
		shown[page.URI] = true
		value := event.UIResource{ToolCallID: call.ID, ToolName: tool, ServerID: u.Name, Resource: event.Resource{
			URI: page.URI, MIMEType: page.MIMEType, Text: page.Text, Blob: base64.StdEncoding.EncodeToString(page.Blob),
		}}
		if len(page.Meta) > 0 {
			value.Meta = event.JSON(page.Meta)
		}
		call.Emit(value)
	}
	read := func(uri string) {
		err := u.request(ctx, min(listPatience, u.Timeout), func(ctx context.Context, session *mcp.ClientSession) error {
			reply, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
			if err == nil && len(reply.Contents) > 0 && reply.Contents[0] != nil {
				show(reply.Contents[0])
			}
			return err
		})
		if err != nil {
			slog.Warn("A tool's page cannot be read", "server", u.Name, "uri", uri)
		}
	}
	for i, content := range result.Content {
		switch content := content.(type) {
		case *mcp.EmbeddedResource:
			if page := content.Resource; page != nil && isPage(page.URI) {
				show(page)
				result.Content[i] = &mcp.TextContent{Text: "[The user is shown " + page.URI + "]"}
			}
		case *mcp.ResourceLink:
			if isPage(content.URI) {
				read(content.URI)
			}
		}
	}
	if isPage(declared) && !shown[declared] && !result.IsError {
		read(declared)
	}
}
