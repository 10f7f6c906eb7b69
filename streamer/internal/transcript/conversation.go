package transcript

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
)

// conversation gathers the agent's messages in the order that they started.
type conversation struct {
	runID  string
	trim   v1alpha1.Transcript
	drafts []*draft
	byID   map[string]*draft
	calls  map[string]*call
}

type draft struct {
	httpapi.Message
	text  strings.Builder
	calls []*call
}

type call struct {
	httpapi.ToolCall
	arguments strings.Builder
	answered  bool
}

func newConversation(runID string, trim v1alpha1.Transcript) *conversation {
	return &conversation{runID: runID, trim: trim, byID: map[string]*draft{}, calls: map[string]*call{}}
}

func (c *conversation) observe(e event.Event) {
	switch e := e.(type) {
	case *event.TextMessageStart:
		c.open(e.MessageID, cmp.Or(e.Role, event.RoleAssistant), e)
	case *event.TextMessageContent:
		if d := c.byID[e.MessageID]; d != nil {
			d.text.WriteString(e.Delta)
		}
	case *event.Custom:
		if output, ok := e.Value.(event.StructuredOutputComplete); ok && c.byID[output.MessageID] != nil {
			Annotate(&c.byID[output.MessageID].Metadata).Output = output.Object
		}
	case *event.ToolCallStart:
		if !c.trim.DropToolCalls {
			c.startCall(e)
		}
	case *event.ToolCallArgs:
		if call := c.calls[e.ToolCallID]; call != nil {
			call.arguments.WriteString(e.Delta)
		}
	case *event.ToolCallResult:
		if call := c.calls[e.ToolCallID]; call != nil && !call.answered {
			call.answered = true
			c.addResult(e)
		}
	}
}

func (c *conversation) open(id string, role event.Role, e event.Event) *draft {
	d := &draft{Message: httpapi.Message{ID: id, Role: role, CreatedAt: timeOf(e)}}
	if role == event.RoleAssistant {
		d.Metadata = &event.Metadata{Tanstack: &event.TanstackMetadata{RunID: c.runID}}
	}
	c.drafts, c.byID[id] = append(c.drafts, d), d
	return d
}

func (c *conversation) startCall(e *event.ToolCallStart) {
	parent := c.byID[e.ParentMessageID]
	switch {
	case parent == nil && e.ParentMessageID != "":
		parent = c.open(e.ParentMessageID, event.RoleAssistant, e)
	case parent == nil || parent != c.drafts[len(c.drafts)-1] || parent.Role != event.RoleAssistant:
		// Under an earlier message, the call would seem to come before what has happened since.
		parent = c.open(e.ToolCallID+"-call", event.RoleAssistant, e)
	}
	started := &call{ToolCall: httpapi.ToolCall{ID: e.ToolCallID, Type: "function", Function: httpapi.Function{Name: e.ToolCallName}, Metadata: e.Metadata}}
	parent.calls, c.calls[e.ToolCallID] = append(parent.calls, started), started
}

func (c *conversation) addResult(e *event.ToolCallResult) {
	d := c.open(e.MessageID, event.RoleTool, e)
	d.ToolCallID, d.Metadata = e.ToolCallID, e.Metadata
	content := e.Content
	if limit := c.trim.MaxResultBytes; limit > 0 && int64(len(content)) > limit {
		content = Shorten(&d.Metadata, content, int(limit))
	}
	d.text.WriteString(content)
	if state := e.Tanstack(); state.State == event.StateOutputError || state.ToolResultOutcome != "" {
		d.Error = cmp.Or(d.text.String(), "The tool failed.")
	}
}

// messages leaves out those that hold nothing. Once the run has ended, each call has a result.
func (c *conversation) messages(ended bool) []httpapi.Message {
	var all []httpapi.Message
	for i := 0; i < len(c.drafts); i++ { //nolint:intrange // a missing result is appended on the way
		d := c.drafts[i]
		d.Content = d.text.String()
		for _, call := range d.calls {
			call.Function.Arguments = call.arguments.String()
			d.ToolCalls = append(d.ToolCalls, call.ToolCall)
			if ended && !call.answered {
				result := event.NewToolResult(call.ID, "The run ended before this tool gave a result.", true)
				result.Timestamp = d.CreatedAt.UnixMilli()
				c.addResult(result)
			}
		}
		if d.Content != "" || len(d.ToolCalls) > 0 || d.Role == event.RoleTool {
			all = append(all, d.Message)
		}
	}
	return all
}

// Prefix returns the whole characters in the first n bytes of text.
func Prefix(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// Shorten cuts text to n bytes, and says so both after the text and in the metadata.
func Shorten(metadata **event.Metadata, text string, n int) string {
	kept := Prefix(text, n)
	cut := len(text) - len(kept)
	Annotate(metadata).TruncatedBytes = int64(cut)
	return fmt.Sprintf("%s\n[%d more bytes were cut]", kept, cut)
}

// Annotate returns metadata.runwire, which it adds if need be.
func Annotate(metadata **event.Metadata) *event.RunwireMetadata {
	*metadata = cmp.Or(*metadata, new(event.Metadata))
	(*metadata).Runwire = cmp.Or((*metadata).Runwire, new(event.RunwireMetadata))
	return (*metadata).Runwire
}
