package event_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"runwire.dev/runwire/event"
)

func asTree(t *testing.T, data []byte) (tree any) {
	t.Helper()
	if err := json.Unmarshal(data, &tree); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return tree
}

func TestEveryEventSurvivesARoundTrip(t *testing.T) {
	examples, err := os.ReadFile("testdata/events.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	types, untried := map[event.Type]bool{}, event.Catalogue()
	for line := range strings.Lines(string(examples)) {
		e, err := event.Unmarshal([]byte(line))
		if err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		data, err := event.Marshal(e)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(asTree(t, []byte(line)), asTree(t, data)); diff != "" {
			t.Errorf("%s changed:\n%s", e.Type(), diff)
		}
		types[e.Type()] = true
		if custom, ok := e.(*event.Custom); ok {
			if _, raw := custom.Value.(event.RawValue); raw == event.InCatalogue(custom.Name) || custom.Value.CustomName() != custom.Name {
				t.Errorf("%s has a value of type %T", custom.Name, custom.Value)
			}
			untried = slices.DeleteFunc(untried, func(name string) bool { return name == custom.Name })
		}
	}
	if len(types) != 31 || len(untried) > 0 {
		t.Errorf("the examples cover %d of 31 types, and lack %v", len(types), untried)
	}
}

func TestMarshalKeepsEmptyRequiredStringsAndLeavesMarkupAlone(t *testing.T) {
	for want, e := range map[string]event.Event{
		`{"type":"TEXT_MESSAGE_CONTENT","messageId":"m","delta":""}`:                   &event.TextMessageContent{MessageID: "m"},
		`{"type":"CUSTOM","name":"file.changed","value":{"path":".","diff":"<a>&\n"}}`: event.NewCustom(event.FileChanged{Path: ".", Diff: "<a>&\n"}),
		`{"type":"CUSTOM","name":"app:x","value":{"a":1}}`:                             event.NewCustom(event.RawValue{Name: "app:x", JSON: []byte("{\n\"a\": 1}")}),
		`{"type":"CUSTOM","name":"app:empty","value":null}`:                            event.NewCustom(event.RawValue{Name: "app:empty"}),
		`{"type":"SUBAGENT_FINISHED"}`:                                                 &event.SubagentFinished{},
	} {
		if got, err := event.Marshal(e); err != nil || string(got) != want {
			t.Errorf("got %s and error %v, want %s", got, err, want)
		}
	}
}

func TestUnmarshalNamesAnUnknownType(t *testing.T) {
	for _, line := range []string{`{"type":"NEWER"}`, `{}`, `not JSON`, ``} {
		if _, err := event.Unmarshal([]byte(line)); !errors.Is(err, event.ErrUnknownType) {
			t.Errorf("%q: got %v, want ErrUnknownType", line, err)
		}
	}
}

func TestPrintable(t *testing.T) {
	got := event.Printable("\x1b[31mred\x1b[0m\t\x1b]0;title\x07\r\n\u009b2J é")
	if want := "red\t]0;title\n2J é"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUsageStaysSmallAndLosesNoTokens(t *testing.T) {
	var all []event.Usage
	for i := range 1000 {
		all = event.AddUsage(all, event.Usage{Model: strconv.Itoa(i), InputTokens: 2, OutputTokens: -1})
	}
	if sum := event.SumUsage(all); len(all) != 101 || sum != (event.Usage{InputTokens: 2000, TotalTokens: 2000}) {
		t.Errorf("%d entries add up to %+v", len(all), sum)
	}
}
