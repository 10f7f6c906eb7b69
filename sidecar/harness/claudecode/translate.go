package claudecode

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

type translator struct {
	out   *cli.Stream
	model string
	// streamed is the message whose deltas came last. Its blocks come again, whole.
	streamed string
	// call is the tool call whose arguments are streaming.
	call string
	// spoke is whether the model has said or done anything.
	spoke bool
}

func (t *translator) take(kind string, line gjson.Result) {
	if line.Get("parent_tool_use_id").Str != "" {
		return // a subagent's
	}
	switch kind {
	case "stream_event":
		t.streamEvent(line.Get("event"))
	case "assistant":
		t.wholeMessage(line.Get("message"))
	case "user":
		for _, block := range line.Get("message.content").Array() {
			if block.Get("type").Str == "tool_result" {
				t.out.Result(block.Get("tool_use_id").Str, cli.ContentText(block.Get("content")), block.Get("is_error").Bool())
			}
		}
	case "system":
		if line.Get("subtype").Str == "init" {
			t.model = line.Get("model").Str
			t.out.Session(line.Get("session_id").Str)
		}
	}
}

func (t *translator) streamEvent(e gjson.Result) {
	switch e.Get("type").Str {
	case "content_block_delta":
		delta := e.Get("delta")
		switch delta.Get("type").Str {
		case "text_delta":
			t.out.Text(t.out.Delta(delta.Get("text")))
		case "thinking_delta":
			t.out.Reasoning(t.out.Delta(delta.Get("thinking")))
		case "input_json_delta":
			t.out.Args(t.call, t.out.Delta(delta.Get("partial_json")))
		}
	case "message_start":
		t.endBlock()
		t.streamed, t.spoke = e.Get("message.id").Str, true
	case "content_block_start":
		if block := e.Get("content_block"); block.Get("type").Str == "tool_use" {
			t.call = block.Get("id").Str
			t.out.StartCall(t.call, block.Get("name").Str)
		}
	case "content_block_stop":
		t.endBlock()
	}
}

func (t *translator) endBlock() {
	t.out.EndMessage()
	t.out.EndCall(t.call)
	t.call = ""
}

// wholeMessage sends a message that came without deltas, as one does after a broken stream.
func (t *translator) wholeMessage(message gjson.Result) {
	if message.Get("id").Str == t.streamed || message.Get("model").Str == "<synthetic>" {
		return
	}
	t.spoke = true
	for _, block := range message.Get("content").Array() {
		t.endBlock()
		switch block.Get("type").Str {
		case "text":
			t.out.Text(block.Get("text").Str)
		case "thinking":
			t.out.Reasoning(block.Get("thinking").Str)
		case "tool_use":
			t.out.Call(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		}
	}
}

func (t *translator) result(line gjson.Result) (harness.Result, error) {
	t.out.Session(line.Get("session_id").Str)
	result := harness.Result{Model: t.model}
	// The other totals leave out subagents, or count the session's earlier turns.
	line.Get("model_usage_since_last_result").ForEach(func(model, u gjson.Result) bool {
		read, written := u.Get("cacheReadInputTokens").Int(), u.Get("cacheCreationInputTokens").Int()
		result.Usage = event.AddUsage(result.Usage, event.Usage{
			Model: model.Str, InputTokens: u.Get("inputTokens").Int() + read + written, OutputTokens: u.Get("outputTokens").Int(),
			ReasoningTokens: u.Get("thinkingTokens").Int(), CachedInputTokens: read, CacheWriteInputTokens: written,
		})
		result.AddCost(u.Get("costUSD").Float())
		return true
	})
	if line.Get("is_error").Bool() {
		return result, failure(line)
	}
	if !t.spoke {
		t.out.Text(line.Get("result").Str) // the answer to a slash command
	}
	switch line.Get("stop_reason").Str {
	case "max_tokens":
		result.FinishReason = event.FinishLength
	case "refusal":
		result.FinishReason = event.FinishContentFilter
	}
	return result, nil
}

func failure(result gjson.Result) error {
	if status := result.Get("api_error_status").Int(); status != 0 || result.Get("terminal_reason").Str == "api_error" {
		return cli.ModelError(status, reason(result))
	}
	return event.Failf(event.CodeAgentFailed, "Claude Code failed: %s", reason(result))
}

func reason(result gjson.Result) string {
	var reasons []string
	for _, e := range result.Get("errors").Array() {
		reasons = append(reasons, e.String())
	}
	return cmp.Or(result.Get("result").Str, strings.Join(reasons, "; "), result.Get("subtype").Str)
}
