package codex

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

type translator struct {
	out    *cli.Stream
	thread string
	result harness.Result
	// completed is the turn, once it has ended.
	completed gjson.Result
	// streamed is the item whose deltas came last.
	streamed string
	// totals holds the thread's token total for each turn that has started here, subagents' too.
	// Codex repeats a count after a resume, and whenever it learns of a rate limit.
	totals map[string]int64
}

func newTranslator(out *cli.Stream, thread, model string) *translator {
	return &translator{out: out, thread: thread, result: harness.Result{Model: model}, totals: map[string]int64{}}
}

func (t *translator) take(method string, params gjson.Result) {
	switch method {
	case "turn/started":
		t.totals[strings.Clone(params.Get("turn.id").Str)] = 0
	case "thread/tokenUsage/updated":
		t.count(params.Get("turnId").Str, params.Get("tokenUsage"))
	}
	if params.Get("threadId").Str != t.thread {
		return // a subagent's
	}
	t.out.Session(t.thread)
	switch method {
	case "item/agentMessage/delta":
		t.streamed = params.Get("itemId").Str
		t.out.Text(params.Get("delta").Str)
	case "item/reasoning/summaryTextDelta", "item/reasoning/textDelta":
		t.streamed = params.Get("itemId").Str
		t.out.Reasoning(params.Get("delta").Str)
	case "item/reasoning/summaryPartAdded":
		t.out.EndMessage()
	case "item/started":
		// A search learns its query only as it ends.
		if item := params.Get("item"); item.Get("type").Str != "webSearch" {
			t.call(item)
		}
	case "item/completed":
		t.complete(params.Get("item"))
	case "turn/completed":
		t.completed = params.Get("turn")
	}
}

func (t *translator) hasStarted(turn string) bool {
	_, started := t.totals[turn]
	return started
}

func (t *translator) count(turn string, usage gjson.Result) {
	total := usage.Get("total.totalTokens").Int()
	if !t.hasStarted(turn) || t.totals[turn] == total {
		return
	}
	t.totals[turn] = total
	last := usage.Get("last")
	t.result.Usage = event.AddUsage(t.result.Usage, event.Usage{
		Model: t.result.Model, InputTokens: last.Get("inputTokens").Int(), OutputTokens: last.Get("outputTokens").Int(),
		ReasoningTokens:   last.Get("reasoningOutputTokens").Int(),
		CachedInputTokens: last.Get("cachedInputTokens").Int(), CacheWriteInputTokens: last.Get("cacheWriteInputTokens").Int(),
	})
}

// call sends the call that an item stands for, and reports whether it stands for one.
func (t *translator) call(item gjson.Result) bool {
	var tool, args string
	switch item.Get("type").Str {
	case "commandExecution":
		tool, args = "shell", item.Get("{command,cwd}").Raw
	case "fileChange":
		tool, args = "apply_patch", item.Get("{changes}").Raw
	case "mcpToolCall":
		tool, args = "mcp__"+item.Get("server").Str+"__"+item.Get("tool").Str, item.Get("arguments").Raw
	case "collabAgentToolCall":
		tool, args = item.Get("tool").Str, item.Get("{prompt,receiverThreadIds}").Raw
	case "subAgentActivity":
		if item.Get("kind").Str == "started" {
			tool, args = "spawn_agent", item.Get("{agentPath,model}").Raw
		}
	case "webSearch":
		tool, args = "web_search", item.Get("{query,action}").Raw
	case "imageView":
		tool, args = "view_image", item.Get("{path}").Raw
	}
	if tool != "" {
		t.out.Call(item.Get("id").Str, tool, args)
	}
	return tool != ""
}

func (t *translator) complete(item gjson.Result) {
	id, kind := item.Get("id").Str, item.Get("type").Str
	switch {
	case kind == "agentMessage" && id != t.streamed:
		t.out.EndMessage()
		t.out.Text(item.Get("text").Str)
		t.out.EndMessage()
	case kind == "reasoning" && id != t.streamed:
		for _, part := range item.Get("summary").Array() {
			t.out.Reasoning(part.Str)
			t.out.EndMessage()
		}
	case id == t.streamed:
		t.out.EndMessage()
	case t.call(item):
		status := item.Get("status").Str
		t.out.Result(id, output(item), status == "failed" || status == "declined")
	}
}

func output(item gjson.Result) string {
	if item.Get("type").Str == "commandExecution" {
		text := item.Get("aggregatedOutput").Str
		if code := item.Get("exitCode").Int(); code != 0 {
			return fmt.Sprintf("Exit code %d\n%s", code, text)
		}
		return text
	}
	return cmp.Or(item.Get("error.message").Str, cli.ContentText(item.Get("result.content")),
		item.Get("results").String(), item.Get("status").Str, item.Get("kind").Str)
}

func verdict(turn gjson.Result) error {
	switch status := turn.Get("status").Str; status {
	case "completed":
		return nil
	case "failed":
		failure := turn.Get("error")
		message := failure.Get("message").Str
		if details := failure.Get("additionalDetails").Str; details != "" {
			message += ": " + details
		}
		return cli.ModelError(failure.Get("codexErrorInfo.*.httpStatusCode").Int(), message)
	default:
		return fmt.Errorf("its turn ended as %q", status)
	}
}
