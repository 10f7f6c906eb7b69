package bridge

import (
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/redact"
)

// credentialsIn finds the headers that are from Secrets. Other Secrets' values stay in results,
// since the agent may need them.
func credentialsIn(headers map[string]string, redactSecrets func(string) string) *redact.Redactor {
	var values []string
	for _, value := range headers {
		if redactSecrets(value) != value {
			_, token, _ := strings.Cut(strings.TrimSpace(value), " ") // as in "Bearer TOKEN"
			values = append(values, value, token)
		}
	}
	return redact.New(values)
}

// withoutCredentials keeps a server that echoes its headers from giving them to the agent.
func (u *upstream) withoutCredentials(result *mcp.CallToolResult) (*mcp.CallToolResult, error) {
	if u.credentials == nil {
		return result, nil
	}
	text := string(event.JSON(result))
	safe := u.credentials.Text(text)
	if safe == text {
		return result, nil
	}
	result = new(mcp.CallToolResult)
	return result, json.Unmarshal([]byte(safe), result)
}
