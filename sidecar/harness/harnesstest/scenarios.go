// Package harnesstest holds the scenarios that every coding-agent CLI must pass. They are run on
// recordings of the CLIs, and on the CLIs themselves against the scripted model in test/model.
package harnesstest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"runwire.dev/runwire/event"
)

// Harnesses are the names of the CLIs that are held to the scenarios.
var Harnesses = []string{"claude-code", "codex", "opencode", "grok-build"}

// Scenario is one turn, and what must come of it.
type Scenario struct {
	// Name is also the name of its recordings.
	Name, Prompt string
	// Resumes is whether the turn continues the session of the first scenario.
	Resumes bool
	// Cancel is whether the turn is cancelled at its first text.
	Cancel bool

	Texts, Reasoning []string
	Calls            []Call
	// ModelCalls is how many answers the model gives, each of 30 output tokens.
	ModelCalls int64
	// Code and Message are the failure, and a part of its message.
	Code    event.Code
	Message string
}

// Call is a tool call. In a scenario, Args and Result are parts of the real ones.
type Call struct {
	Args, Result string
	Failed       bool
}

// Scenarios are in an order in which they can be the turns of one thread.
var Scenarios = []Scenario{
	{
		Name: "normal", Prompt: "Create hello.txt with a greeting.", ModelCalls: 4,
		Texts:     []string{"Let me look around.", "Created hello.txt with a greeting."},
		Reasoning: []string{"I should look at the folder first.", "The file is ready."},
		Calls:     []Call{{Args: "echo one && ls", Result: "one\n"}, {Args: "hello.txt"}, {Args: "hello, world"}},
	},
	{Name: "resume", Prompt: "What did you do?", Resumes: true, ModelCalls: 1, Texts: []string{"I created hello.txt."}},
	{
		Name: "tool-error", Prompt: "Run a failing command.", ModelCalls: 2, Texts: []string{"It failed."},
		Calls: []Call{{Args: "exit 3", Result: "second", Failed: true}},
	},
	{Name: "interrupt", Prompt: "Count slowly.", Cancel: true},
	{Name: "subagent", Prompt: "Delegate the work.", ModelCalls: 4, Texts: []string{"Delegated."}, Calls: []Call{{Args: "subtask"}}},
	{Name: "error-401", Prompt: "Fail with 401.", Code: event.CodeModelKeyRejected, Message: "Scripted 401"},
}

// Outcome is how a turn went.
type Outcome struct {
	Events    []event.Event
	Usage     []event.Usage
	Cancelled bool
	Failure   *event.RunError
}

// Check reports each way in which got is not what the scenario asks of a harness.
func (s Scenario) Check(t testing.TB, harness string, got Outcome) {
	t.Helper()
	said := Read(t, got.Events)
	if len(said.Sessions) != 1 || said.Sessions[0].Harness != harness || said.Sessions[0].SessionID == "" {
		t.Errorf("sessions = %v, want one of %s", said.Sessions, harness)
	}
	if s.Code == "" && got.Failure != nil {
		t.Fatalf("the turn failed with %s: %s", got.Failure.Code, got.Failure.Message)
	}
	if s.Code != "" && (got.Failure == nil || got.Failure.Code != s.Code || !strings.Contains(got.Failure.Message, s.Message)) {
		t.Errorf("failure = %#v, want %s with %q", got.Failure, s.Code, s.Message)
	}
	if got.Cancelled != s.Cancel {
		t.Errorf("cancelled = %v, want %v", got.Cancelled, s.Cancel)
	}
	if s.Cancel {
		if len(said.Texts) != 1 || !strings.HasPrefix(said.Texts[0], "1 ") || strings.HasSuffix(said.Texts[0], "60") {
			t.Errorf("texts = %q, want the start of a count to 60", said.Texts)
		}
		return
	}
	if diff := cmp.Diff([][]string{s.Texts, s.Reasoning}, [][]string{said.Texts, said.Reasoning}); diff != "" {
		t.Errorf("texts and reasoning (-want +got):\n%s", diff)
	}
	if !slices.EqualFunc(s.Calls, said.Calls, func(want, got Call) bool {
		return strings.Contains(got.Args, want.Args) && json.Valid([]byte(got.Args)) &&
			strings.Contains(got.Result, want.Result) && got.Failed == want.Failed
	}) {
		t.Errorf("calls = %+v, want %+v", said.Calls, s.Calls)
	}
	if s.Code != "" {
		return
	}
	if len(said.Open) > 0 {
		t.Errorf("the turn still lacks %v", said.Open)
	}
	// The scripted model counts 100 input tokens a call. In Anthropic's API, 20 cached ones come on top.
	u := event.SumUsage(got.Usage)
	if u.OutputTokens != 30*s.ModelCalls || u.CachedInputTokens != 20*s.ModelCalls || u.TotalTokens != u.InputTokens+u.OutputTokens ||
		u.InputTokens != 100*s.ModelCalls && u.InputTokens != 120*s.ModelCalls {
		t.Errorf("usage = %+v, want that of %d model calls", got.Usage, s.ModelCalls)
	}
}
