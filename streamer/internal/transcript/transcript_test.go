package transcript

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
)

func read(t rapid.TB, trim v1alpha1.Transcript, events ...event.Event) *Turn {
	entries := func(yield func(runlog.Entry, error) bool) {
		for _, e := range append([]event.Event{&event.RunStarted{ThreadID: "t", RunID: "r"}}, events...) {
			data, err := event.Marshal(e)
			if !yield(runlog.Entry{Data: data}, err) {
				return
			}
		}
	}
	turn, err := Read(runlog.Run{Name: "a", UID: "uid"}, entries, func(string) (v1alpha1.Transcript, error) { return trim, nil })
	if err != nil {
		t.Fatal(err)
	}
	return turn
}

func TestOnlyTheMainAgentsTextAndCallsAreKept(t *testing.T) {
	sub := event.Base{SubagentRunID: "s"}
	turn := read(t, v1alpha1.Transcript{},
		&event.ReasoningMessageStart{MessageID: "k"}, &event.ReasoningMessageContent{MessageID: "k", Delta: "Hm."},
		&event.TextMessageStart{MessageID: "m"}, &event.TextMessageContent{MessageID: "m", Delta: "Mine."},
		&event.TextMessageStart{MessageID: "sm", Base: sub}, &event.TextMessageContent{MessageID: "sm", Delta: "Not mine.", Base: sub},
		&event.ToolCallStart{ToolCallID: "sc", Base: sub},
		&event.ToolCallStart{ToolCallID: "c", ParentMessageID: "m"}, event.NewToolResult("c", "", true),
		event.NewCustom(event.SandboxFile{Path: "/workspace/a"}),
		&event.RunFinished{Outcome: &event.Outcome{Type: event.OutcomeCancelled}})
	var got []string
	for _, m := range turn.Messages {
		got = append(got, fmt.Sprintf("%s %s %q %d %q", m.ID, m.Role, m.Content, len(m.ToolCalls), m.Error))
	}
	want := []string{`uid-prompt user "" 0 ""`, `m assistant "Mine." 1 ""`, `c-result tool "" 0 "The tool failed."`, "Cancelled"}
	if diff := cmp.Diff(want, append(got, string(turn.Status))); diff != "" {
		t.Error(diff)
	}
}

// However calls and results interleave, and wherever the run stops.
func TestOrderIsKeptAndCallsHaveResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trim := v1alpha1.Transcript{DropToolCalls: rapid.Bool().Draw(t, "drop"), MaxResultBytes: rapid.Int64Range(0, 8).Draw(t, "max")}
		var events []event.Event
		var happened, waiting []string
		results, parents := map[string]string{}, []string{"", "fresh"}
		for i, step := range rapid.SliceOf(rapid.IntRange(0, 2)).Draw(t, "steps") {
			switch id := fmt.Sprint("id", i); {
			case step == 0:
				events = append(events, &event.TextMessageStart{MessageID: id}, &event.TextMessageContent{MessageID: id, Delta: id})
				happened, parents = append(happened, "text "+id), append(parents, id)
			case step == 1:
				events = append(events, &event.ToolCallStart{ToolCallID: id, ParentMessageID: rapid.SampledFrom(parents).Draw(t, "parent")})
				happened, waiting = append(happened, "call "+id), append(waiting, id)
			case len(waiting) > 0:
				id, waiting = waiting[0], waiting[1:]
				results[id] = rapid.String().Draw(t, "result")
				events, happened = append(events, event.NewToolResult(id, results[id], false)), append(happened, "result "+id)
			}
		}
		var want, got []string
		for _, id := range waiting {
			happened = append(happened, "result "+id)
		}
		for _, what := range happened {
			if !trim.DropToolCalls || strings.HasPrefix(what, "text") {
				want = append(want, what)
			}
		}

		ids := map[string]bool{}
		for _, m := range read(t, trim, append(events, event.Failf(event.CodePodLost, "gone"))...).Messages[1:] {
			if ids[m.ID] {
				t.Fatalf("the id %s is used twice", m.ID)
			}
			if ids[m.ID] = true; m.Role == event.RoleTool {
				got = append(got, "result "+m.ToolCallID)
			} else if m.Content != "" {
				got = append(got, "text "+m.Content)
			}
			for _, call := range m.ToolCalls {
				got = append(got, "call "+call.ID)
			}
			if whole, ok := results[m.ToolCallID]; ok {
				checkResult(t, m.Content, whole, int((&event.Base{Metadata: m.Metadata}).Runwire().TruncatedBytes), int(trim.MaxResultBytes))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func checkResult(t *rapid.T, got, whole string, cut, limit int) {
	kept, want := whole[:len(whole)-cut], whole
	if limit > 0 && len(whole) > limit {
		want = fmt.Sprintf("%s\n[%d more bytes were cut]", kept, cut)
		if len(kept) > limit || len(kept) <= limit-utf8.UTFMax {
			t.Fatalf("%d bytes were kept, with a limit of %d", len(kept), limit)
		}
	}
	if got != want || !utf8.ValidString(got) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
