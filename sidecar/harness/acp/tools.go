package acp

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
	"runwire.dev/runwire/sidecar/policy"
)

type mcpServer struct {
	Type    string   `json:"type"`
	Name    string   `json:"name"`
	URL     string   `json:"url"`
	Headers []header `json:"headers"`
}

type header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func mcpServers(bridge *harness.Bridge) []mcpServer {
	if bridge == nil {
		return []mcpServer{}
	}
	return []mcpServer{{"http", harness.BridgeName, bridge.URL, []header{{"Authorization", bridge.Authorization}}}}
}

type permissionReply struct {
	Outcome struct {
		Outcome  string `json:"outcome"`
		OptionID string `json:"optionId,omitempty"`
	} `json:"outcome"`
	Meta struct {
		// Followup keeps Grok Build's turn going after a refusal.
		Followup string `json:"followup_message"`
	} `json:"_meta,omitzero"`
}

// answers returns the handler of the agent's requests. What no guard refuses is allowed: the pod is the boundary.
func (c *client) answers(ctx context.Context, turn harness.Turn, out *cli.Stream) func(string, gjson.Result) any {
	return func(method string, params gjson.Result) any {
		if method != "session/request_permission" {
			return nil
		}
		call, action, name := params.Get("toolCall"), policy.Action{}, ""
		if c.dialect.Action != nil {
			action, name = c.dialect.Action(call)
		}
		wait := out.Permit(ctx, turn, action, call.Get("toolCallId").Str, name, call.Get("rawInput").Raw)
		option := func(kind string) string { return params.Get(`options.#(kind=="` + kind + `").optionId`).Str }
		return cli.Later(func() any {
			var reply permissionReply
			reply.Outcome.Outcome, reply.Outcome.OptionID = "selected", cmp.Or(option("allow_once"), option("allow_always"))
			if reply.Meta.Followup = wait(); reply.Meta.Followup != "" {
				reply.Outcome.OptionID = option("reject_once")
			}
			if reply.Outcome.OptionID == "" {
				reply.Outcome.Outcome = "cancelled"
			}
			return reply
		})
	}
}
