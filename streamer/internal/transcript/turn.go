// Package transcript turns a run's log into what is kept of it.
package transcript

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/gitdiff"
)

// Summary is what is known of a run without its messages and patch.
type Summary struct {
	httpapi.Run
	Checkpoint checkpoint.BlobID `json:"checkpoint,omitempty"`
	// HasPatch is false if the log has no file.changed.
	HasPatch bool `json:"hasPatch,omitempty"`
	// Omitted counts the changed files that the patch lacks.
	Omitted int `json:"omitted,omitempty"`
}

// Turn is all that is kept of a run.
type Turn struct {
	Summary
	Messages []httpapi.Message
	Files    []httpapi.Change
	Patch    string
}

// ErrEmpty means that the log has no event.
var ErrEmpty = errors.New("the run's log is empty")

// Read takes in a log, or as much of it as there is. It asks options about the run's Sandbox.
func Read(run runlog.Run, entries iter.Seq2[runlog.Entry, error], options func(sandbox string) (v1alpha1.Transcript, error)) (*Turn, error) {
	var turn *Turn
	var talk *conversation
	for entry, err := range entries {
		if err != nil {
			return nil, err
		}
		if !matters(entry.Data) {
			continue
		}
		e, err := entry.Event()
		if err != nil {
			return nil, fmt.Errorf("event %d: %w", entry.Number, err)
		}
		if started, ok := e.(*event.RunStarted); ok && turn == nil {
			trim, err := options(started.Runwire().Sandbox)
			if err != nil {
				return nil, err
			}
			turn = Begin(run, started)
			talk = newConversation(turn.RunID, trim)
		} else if turn != nil && e.Common().SubagentRunID == "" {
			turn.observe(e)
			talk.observe(e)
		}
	}
	if turn == nil {
		return nil, ErrEmpty
	}
	turn.Messages = append(turn.Messages, talk.messages(!turn.FinishedAt.IsZero())...)
	return turn, nil
}

// matters saves decoding what a transcript has no use for.
func matters(data []byte) bool {
	switch event.TypeOf(data) {
	case event.TypeRunStarted, event.TypeRunFinished, event.TypeRunError, event.TypeTextMessageStart,
		event.TypeTextMessageContent, event.TypeToolCallStart, event.TypeToolCallArgs, event.TypeToolCallResult:
		return true
	case event.TypeCustom:
		name := gjson.GetBytes(data, "name").Str
		return name == event.FileChanged{}.CustomName() || name == event.StructuredOutputComplete{}.CustomName()
	}
	return false
}

// Begin returns a turn that has only its prompt.
func Begin(run runlog.Run, started *event.RunStarted) *Turn {
	about, at := started.Runwire(), timeOf(started)
	prompt := httpapi.Message{ID: about.MessageID, Role: event.RoleUser, Content: about.Prompt, CreatedAt: at}
	if prompt.ID == "" {
		prompt.ID = run.UID + "-prompt"
	}
	return &Turn{
		Summary: Summary{Run: httpapi.Run{
			Name: run.Name, UID: run.UID, RunID: started.RunID, ThreadID: started.ThreadID, Sandbox: about.Sandbox,
			Status: httpapi.StatusRunning, Labels: about.Labels, StartedAt: at,
		}},
		Messages: []httpapi.Message{prompt},
	}
}

func (t *Turn) observe(e event.Event) {
	switch e := e.(type) {
	case *event.Custom:
		if changed, ok := e.Value.(event.FileChanged); ok {
			t.setPatch(changed.Diff, e.Runwire().Omitted)
		}
	case *event.RunFinished:
		t.Status, t.Usage = httpapi.StatusSucceeded, e.Usage
		if e.Cancelled() {
			t.Status = httpapi.StatusCancelled
		}
		t.end(e)
	case *event.RunError:
		t.Status, t.Usage, t.Error = httpapi.StatusFailed, e.Usage, &httpapi.RunError{Code: e.Code, Message: e.Message}
		t.end(e)
	}
}

func (t *Turn) end(ending event.Event) {
	left := ending.Common().Runwire()
	t.FinishedAt, t.Checkpoint = timeOf(ending), checkpoint.BlobID(left.Checkpoint)
	t.SessionID, t.Commit, t.Branch, t.Changes = left.SessionID, left.Commit, left.Branch, left.Changes
	if usage := ending.Common().Tanstack().Usage; usage != nil {
		t.Cost = usage.Cost
	}
}

func (t *Turn) setPatch(patch string, omitted []event.OmittedFile) {
	t.Patch, t.HasPatch, t.Omitted, t.Files = patch, true, len(omitted), []httpapi.Change{}
	for _, f := range gitdiff.Split(patch) {
		t.Files = append(t.Files, httpapi.Change{Path: f.Path, Type: f.Op, Insertions: f.Insertions, Deletions: f.Deletions, Binary: f.Binary, Run: t.Name})
	}
	for _, f := range omitted {
		t.Files = append(t.Files, httpapi.Change{Path: f.Path, Omitted: f.Reason, Run: t.Name})
	}
}

func timeOf(e event.Event) time.Time {
	// An ag-ui agent sets its own timestamps, and JSON has no year past 9999.
	const latest = 253402300799999
	return time.UnixMilli(min(max(e.Common().Timestamp, 0), latest)).UTC()
}
