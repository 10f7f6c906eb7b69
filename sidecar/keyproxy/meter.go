package keyproxy

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
)

const (
	// maxEventBytes caps one event of a stream, or an answer that is not streamed.
	// It is many times the longest answer that a model gives.
	maxEventBytes = 16 << 20
	// A call that reports no usage is charged by its size, but for no more than a common
	// context window, since an image has far more bytes than tokens.
	bytesPerToken, maxEstimate = 4, 200_000
)

// meter counts the tokens of an answer as it passes, before the agent sees them.
type meter struct {
	io.ReadCloser
	call *call

	// whole is whether the answer is one JSON object, and not a stream of events.
	whole           bool
	begun, finished bool
	pending         []byte
	events          int64
	model           string
	counts          counts
	counted         event.Usage
}

// counts holds the highest of each figure so far: a stream repeats them as they grow.
type counts struct {
	input, output, reasoning int64
	// cached is part of input. Anthropic's cacheRead and cacheWrite come on top of it.
	cached, cacheRead, cacheWrite int64
}

func newMeter(body io.ReadCloser, c *call) *meter { return &meter{ReadCloser: body, call: c} }

func (m *meter) Read(b []byte) (int, error) {
	n, err := m.ReadCloser.Read(b)
	if start := bytes.TrimSpace(b[:n]); !m.begun && len(start) > 0 {
		m.begun, m.whole = true, start[0] == '{'
	}
	for piece := range bytes.Lines(b[:n]) {
		if len(m.pending) < maxEventBytes {
			m.pending = append(m.pending, piece...)
		}
		if !m.whole && piece[len(piece)-1] == '\n' {
			m.takePending()
		}
	}
	if err != nil {
		m.finish()
	}
	return n, err
}

func (m *meter) Close() error {
	m.finish()
	return m.ReadCloser.Close()
}

func (m *meter) finish() {
	if m.finished {
		return
	}
	m.finished = true
	m.takePending()
	if m.counted == (event.Usage{}) {
		m.call.run.spend(min(m.call.sent.Load()/bytesPerToken, maxEstimate) + m.events)
	}
}

func (m *meter) takePending() {
	data, isEvent := bytes.CutPrefix(m.pending, []byte("data:"))
	m.pending = m.pending[:0]
	if !isEvent && !m.whole {
		return
	}
	m.events++
	if !bytes.Contains(data, []byte(`"usage"`)) {
		return
	}
	object := gjson.ParseBytes(data)
	for _, holder := range []gjson.Result{object, object.Get("message"), object.Get("response")} {
		if usage := holder.Get("usage"); usage.IsObject() {
			m.model = cmp.Or(m.model, strings.Clone(holder.Get("model").Str))
			m.take(usage)
		}
	}
}

// take reads the usage of the Messages, Responses and Chat Completions APIs.
func (m *meter) take(usage gjson.Result) {
	raise := func(figure *int64, paths ...string) {
		for _, path := range paths {
			*figure = max(*figure, usage.Get(path).Int())
		}
	}
	c := &m.counts
	raise(&c.input, "input_tokens", "prompt_tokens")
	raise(&c.output, "output_tokens", "completion_tokens")
	raise(&c.reasoning, "output_tokens_details.reasoning_tokens", "output_tokens_details.thinking_tokens", "completion_tokens_details.reasoning_tokens")
	if m.call.route.anthropic {
		raise(&c.cacheRead, "cache_read_input_tokens")
		raise(&c.cacheWrite, "cache_creation_input_tokens")
	} else {
		raise(&c.cached, "input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens")
	}
	before, now := m.counted, event.Usage{
		InputTokens: c.input + c.cacheRead + c.cacheWrite, OutputTokens: c.output, ReasoningTokens: c.reasoning,
		CachedInputTokens: c.cached + c.cacheRead, CacheWriteInputTokens: c.cacheWrite,
	}
	m.counted = now
	m.call.run.count(event.Usage{
		Model:                 m.model,
		InputTokens:           now.InputTokens - before.InputTokens,
		OutputTokens:          now.OutputTokens - before.OutputTokens,
		ReasoningTokens:       now.ReasoningTokens - before.ReasoningTokens,
		CachedInputTokens:     now.CachedInputTokens - before.CachedInputTokens,
		CacheWriteInputTokens: now.CacheWriteInputTokens - before.CacheWriteInputTokens,
	})
}
