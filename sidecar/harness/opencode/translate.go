package opencode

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
	out     *cli.Stream
	session string

	result     harness.Result
	failure    error
	busy, idle bool

	// models holds the model of each assistant message, subagents' too.
	models map[string]string
	// answers holds the messages in which the main agent speaks.
	answers map[string]bool
	parts   map[string]*partState
	// callParts holds the part of each call, by the model's id for it.
	callParts map[string]string
}

type partState struct {
	reasoning, streamed, done bool
}

func newTranslator(out *cli.Stream, session string) *translator {
	return &translator{out: out, session: session, models: map[string]string{}, answers: map[string]bool{}, parts: map[string]*partState{}, callParts: map[string]string{}}
}

func (t *translator) take(kind string, properties gjson.Result) {
	switch kind {
	case "message.part.delta":
		if part := t.parts[properties.Get("partID").Str]; part != nil && !part.done && properties.Get("field").Str == "text" {
			t.say(part, t.out.Delta(properties.Get("delta")))
		}
	case "message.part.updated":
		t.part(properties.Get("part"))
	case "message.updated":
		t.message(properties.Get("info"))
	case "session.error":
		if properties.Get("sessionID").Str == t.session && t.failure == nil {
			t.failure = failure(properties.Get("error"))
			t.idle = !t.busy // a prompt that fails before its turn begins is followed by nothing
		}
	case "session.status":
		t.busy = true
	case "session.idle":
		t.idle = properties.Get("sessionID").Str == t.session
	}
}

func (t *translator) message(info gjson.Result) {
	if info.Get("role").Str != "assistant" {
		return
	}
	id, model := strings.Clone(info.Get("id").Str), strings.Clone(info.Get("modelID").Str)
	t.models[id] = model
	// A summary is what OpenCode writes for itself when the context is full.
	if info.Get("sessionID").Str == t.session && !info.Get("summary").Bool() {
		t.answers[id], t.result.Model = true, model
	}
}

func (t *translator) part(part gjson.Result) {
	kind, message := part.Get("type").Str, part.Get("messageID").Str
	if kind == "step-finish" {
		t.count(t.models[message], part)
	}
	if !t.answers[message] {
		return
	}
	id := part.Get("id").Str
	state := t.parts[id]
	if state == nil {
		state = &partState{reasoning: kind == "reasoning"}
		t.parts[strings.Clone(id)] = state
	}
	if state.done {
		return
	}
	switch kind {
	case "text", "reasoning":
		if state.done = part.Get("time.end").Exists(); state.done {
			if !state.streamed {
				t.say(state, part.Get("text").Str)
			}
			t.out.EndMessage()
		}
	case "tool":
		t.callParts[strings.Clone(part.Get("callID").Str)] = strings.Clone(id)
		state.done = t.tool(id, part.Get("tool").Str, part.Get("state"))
	case "step-start":
		t.failure = nil // it has got over an earlier error, such as a full context
	case "step-finish":
		t.result.FinishReason = finishReasons[part.Get("reason").Str]
	}
}

var finishReasons = map[string]string{"length": event.FinishLength, "content-filter": event.FinishContentFilter}

func (t *translator) say(part *partState, delta string) {
	part.streamed = true
	if part.reasoning {
		t.out.Reasoning(delta)
	} else {
		t.out.Text(delta)
	}
}

func (t *translator) tool(id, tool string, state gjson.Result) (done bool) {
	status := state.Get("status").Str
	if status == "pending" {
		t.out.StartCall(id, tool)
		return false
	}
	t.out.Call(id, tool, state.Get("input").Raw)
	switch code := state.Get("metadata.exit").Int(); {
	case status == "error":
		t.out.Result(id, state.Get("error").Str, true)
	case status != "completed":
		return false
	case code != 0:
		t.out.Result(id, fmt.Sprintf("Exit code %d\n%s", code, state.Get("output").Str), true)
	default:
		t.out.Result(id, state.Get("output").Str, false)
	}
	return true
}

// count adds a model call's tokens. OpenCode's input leaves out the cache, and its output the reasoning.
func (t *translator) count(model string, step gjson.Result) {
	tokens := step.Get("tokens")
	read, written, reasoning := tokens.Get("cache.read").Int(), tokens.Get("cache.write").Int(), tokens.Get("reasoning").Int()
	t.result.Usage = event.AddUsage(t.result.Usage, event.Usage{
		Model: model, InputTokens: tokens.Get("input").Int() + read + written, OutputTokens: tokens.Get("output").Int() + reasoning,
		ReasoningTokens: reasoning, CachedInputTokens: read, CacheWriteInputTokens: written,
	})
	t.result.AddCost(step.Get("cost").Float())
}

func failure(e gjson.Result) error {
	kind := e.Get("name").Str
	message := cmp.Or(e.Get("data.message").Str, kind)
	switch kind {
	case "APIError", "ContextOverflowError", "ProviderAuthError":
		return cli.ModelError(e.Get("data.statusCode").Int(), message)
	}
	return event.Failf(event.CodeAgentFailed, "OpenCode failed: %s", message)
}
