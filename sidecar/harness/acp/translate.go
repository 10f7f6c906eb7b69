package acp

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

type translator struct {
	out     *cli.Stream
	session string
	outcome func(rawOutput gjson.Result) (string, bool)
	unwrap  func(name string, input gjson.Result) (string, gjson.Result)
	// message is the agent's id for the open message, if it gives one.
	message string
	calls   map[string]*call
}

// call is what is known of an unfinished call: an update holds only what has changed.
type call struct {
	name, status, input string
	content, rawOutput  gjson.Result
}

func (t *translator) take(method string, params gjson.Result) {
	if method != "session/update" || params.Get("sessionId").Str != t.session {
		return // an extension's, or a subagent's
	}
	update := params.Get("update")
	switch update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		t.out.Text(t.chunk(update))
	case "agent_thought_chunk":
		t.out.Reasoning(t.chunk(update))
	case "tool_call":
		id := update.Get("toolCallId").Str
		if t.calls[id] == nil {
			t.calls[id] = &call{name: cmp.Or(update.Get("name").Str, update.Get("title").Str)}
		}
		t.update(id, update)
	case "tool_call_update":
		t.update(update.Get("toolCallId").Str, update)
	}
}

func (t *translator) chunk(update gjson.Result) string {
	if id := update.Get("messageId").Str; id != t.message {
		t.message = id
		t.out.EndMessage()
	}
	return t.out.Delta(update.Get("content.text"))
}

func (t *translator) update(id string, update gjson.Result) {
	c := t.calls[id]
	if c == nil {
		return
	}
	c.status, c.input = cmp.Or(update.Get("status").Str, c.status), cmp.Or(update.Get("rawInput").Raw, c.input)
	if content := update.Get("content"); content.IsArray() {
		c.content = content
	}
	if rawOutput := update.Get("rawOutput"); rawOutput.Type != gjson.Null {
		c.rawOutput = rawOutput
	}
	name, input := c.name, gjson.Parse(c.input)
	if t.unwrap != nil {
		name, input = t.unwrap(name, input)
	}
	t.out.StartCall(id, name)
	finished := c.status == "completed" || c.status == "failed"
	// A pending call's input may still be growing.
	if finished || c.status != "pending" && c.input != "" {
		t.out.Call(id, name, input.Raw)
	}
	if !finished {
		return
	}
	delete(t.calls, id)
	text, failed := "", false
	if t.outcome != nil {
		text, failed = t.outcome(c.rawOutput)
	}
	t.out.Result(id, cmp.Or(text, contentText(c.content), c.rawOutput.String()), failed || c.status == "failed")
}

func contentText(content gjson.Result) string {
	var parts []string
	for _, item := range content.Array() {
		switch item.Get("type").Str {
		case "content":
			parts = append(parts, cli.ContentText(item.Get("[content]")))
		case "diff":
			parts = append(parts, "Edited "+item.Get("path").Str)
		}
	}
	return strings.Join(parts, "\n")
}
