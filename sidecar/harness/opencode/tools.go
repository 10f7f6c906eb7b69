package opencode

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/policy"
)

// guardedPermission has OpenCode ask about everything. The last rule that matches counts.
const guardedPermission = `{"*":"ask","` + harness.BridgeName + `_*":"allow","question":"deny"}`

var (
	kinds = map[string]policy.Kind{"bash": policy.Shell, "edit": policy.Edit, "webfetch": policy.Web, "websearch": policy.Web, "codesearch": policy.Web}
	// free are the permissions that are no action of a policy.
	free = []string{"read", "glob", "grep", "list", "lsp", "skill", "task", "todowrite", "todoread", "external_directory", "doom_loop"}
)

type mcpServer struct {
	Type    string            `json:"type"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	OAuth   bool              `json:"oauth"`
	Timeout int64             `json:"timeout"`
}

func addTools(c *config, cfg harness.Config) {
	if len(cfg.Guarded) > 0 {
		c.Permission, c.Experimental = json.RawMessage(guardedPermission), json.RawMessage(`{"continue_loop_on_deny":true}`)
		// A workspace's settings for an agent would beat the general ones.
		c.Agent = json.RawMessage(`{"title":{"disable":true},"build":{"permission":` + guardedPermission + `}}`)
	}
	if b := cfg.Bridge; b != nil {
		c.MCP = map[string]mcpServer{harness.BridgeName: {
			Type: "remote", URL: b.URL, Headers: map[string]string{"Authorization": b.Authorization}, Timeout: harness.BridgePatience.Milliseconds(),
		}}
	}
}

type permissionReply struct {
	Reply   string `json:"reply"`
	Message string `json:"message,omitempty"`
}

// permit answers a permission.asked. The reply fails only if the question or the server is gone.
func (p *protocol) permit(ctx context.Context, turn harness.Turn, t *translator, asked gjson.Result) {
	name, key := asked.Get("permission").Str, t.callParts[asked.Get("tool.callID").Str]
	action := policy.Action{Kind: kinds[name], Subject: asked.Get("metadata.command").Str}
	if action.Kind == "" && !slices.Contains(free, name) {
		action = cli.ToolAction(name, "_")
	}
	wait := t.out.Permit(ctx, turn, action, key, name, asked.Get("metadata").Raw)
	go func() {
		reply := permissionReply{Reply: "once"}
		if reply.Message = wait(); reply.Message != "" {
			reply.Reply = "reject"
		}
		_, _ = p.server.call(http.MethodPost, "/permission/"+url.PathEscape(asked.Get("id").Str)+"/reply", reply)
	}()
}
