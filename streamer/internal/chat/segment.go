package chat

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/runs"
)

// Segment is what a chat client takes for one run: a log from its start, or from a question, up
// to its next question or its ending.
type Segment struct {
	Run                *runs.Run
	RunID, ParentRunID string
	// After is the number of the question that the segment follows, or zero.
	After uint64
	// own holds the calls that the client ran itself, whose results it is not sent.
	own map[string]bool
}

// A segment that no request has named is known by the run's id, this, and After.
const segmentSeparator = "~after-"

func firstSegment(run *runs.Run) Segment { return Segment{Run: run, RunID: run.RunID} }

func unnamedSegment(run *runs.Run, after uint64) Segment {
	if after == 0 {
		return firstSegment(run)
	}
	return Segment{Run: run, RunID: run.RunID + segmentSeparator + strconv.FormatUint(after, 10), After: after}
}

func namedSegment(run *runs.Run, questions []*runs.Question, after uint64, runID, parentRunID string) Segment {
	s := Segment{Run: run, RunID: runID, ParentRunID: parentRunID, After: after, own: map[string]bool{}}
	for _, q := range questions {
		s.own[q.CallID] = !q.Approval
	}
	return s
}

// annotationOf is where an AgentRun notes a segment that a client has named.
func annotationOf(runID string) string {
	return fmt.Sprintf("chat.runwire.dev/%.12x", sha256.Sum256([]byte(runID)))
}

// Find returns the segment with a runId. An empty threadID means any thread.
func (s *Starter) Find(ctx context.Context, namespace, sandbox, threadID, runID string) (Segment, error) {
	run, missing := s.Runs.WithRunID(ctx, namespace, sandbox, threadID, runID)
	if missing == nil {
		return firstSegment(run), nil
	} else if problem, ok := errors.AsType[*httpapi.Problem](missing); !ok || problem.Status != http.StatusNotFound {
		return Segment{}, missing
	}
	if i := strings.LastIndex(runID, segmentSeparator); i >= 0 {
		after, _ := strconv.ParseUint(runID[i+len(segmentSeparator):], 10, 63)
		run, err := s.Runs.WithRunID(ctx, namespace, sandbox, threadID, runID[:i])
		if err != nil {
			return Segment{}, err
		}
		return unnamedSegment(run, after), nil
	}
	run, err := s.Runs.WithAnnotation(ctx, namespace, sandbox, threadID, annotationOf(runID))
	if err != nil {
		return Segment{}, err
	} else if run == nil {
		return Segment{}, missing
	}
	number, parentRunID, _ := strings.Cut(run.Object.Annotations[annotationOf(runID)], " ")
	after, _ := strconv.ParseUint(number, 10, 63)
	questions, err := s.Runs.Questions(ctx, run)
	return namedSegment(run, questions, after, runID, parentRunID), err
}

func (s Segment) started() *event.RunStarted {
	about := &event.RunwireMetadata{Name: s.Run.Name, Subject: s.Run.Subject(), Sandbox: s.Run.Sandbox}
	return &event.RunStarted{
		ThreadID: s.Run.ThreadID, RunID: s.RunID, ParentRunID: s.ParentRunID, ProtocolVersion: event.ProtocolVersion,
		Base: event.Base{Metadata: &event.Metadata{Runwire: about}},
	}
}

// renamed gives the log's ending the segment's runId.
func (s Segment) renamed(entry runlog.Entry) (runlog.Entry, error) {
	e, err := entry.Event()
	if err != nil {
		return entry, err
	}
	if finished, ok := e.(*event.RunFinished); ok {
		finished.RunID = s.RunID
	} else if e.Common().Tanstack().RunID != "" {
		e.Common().Metadata.Tanstack.RunID = s.RunID
	}
	entry.Data, err = event.Marshal(e)
	return entry, err
}

// paused is the ending of a segment that stops at a question.
func (s Segment) paused(q *runs.Question) *event.RunFinished {
	outcome, reason := &event.Outcome{Type: event.OutcomeSuccess, PendingToolCallIDs: []string{q.CallID}}, event.FinishStop
	if q.Approval {
		outcome, reason = &event.Outcome{Type: event.OutcomeInterrupt, Interrupts: []event.Interrupt{s.interrupt(q)}}, event.FinishToolCalls
	}
	return &event.RunFinished{
		ThreadID: s.Run.ThreadID, RunID: s.RunID, Outcome: outcome,
		Base: event.Base{Metadata: &event.Metadata{Tanstack: &event.TanstackMetadata{FinishReason: reason}}},
	}
}

// approvalSchema has its keys in order, as TanStack AI hashes it so.
const approvalSchema = `{"oneOf":[` +
	`{"additionalProperties":false,"properties":{"approved":{"const":true}},"required":["approved"],"type":"object"},` +
	`{"additionalProperties":false,"properties":{"approved":{"const":false}},"required":["approved"],"type":"object"}]}`

type approvalMetadata struct {
	Kind     string          `json:"kind"`
	ToolName string          `json:"toolName"`
	Input    json.RawMessage `json:"input"`
	Binding  approvalBinding `json:"tanstack:interruptBinding"`
}

// approvalBinding is what TanStack AI needs before it lets an app answer.
type approvalBinding struct {
	Version            int             `json:"v"`
	Kind               string          `json:"kind"`
	InterruptID        string          `json:"interruptId"`
	InterruptedRunID   string          `json:"interruptedRunId"`
	Generation         int             `json:"generation"`
	ToolName           string          `json:"toolName"`
	ToolCallID         string          `json:"toolCallId"`
	OriginalArgs       json.RawMessage `json:"originalArgs"`
	InputSchemaHash    string          `json:"inputSchemaHash"`
	ApprovalSchemaHash string          `json:"approvalSchemaHash"`
	ResponseSchemaHash string          `json:"responseSchemaHash"`
}

func (s Segment) interrupt(q *runs.Question) event.Interrupt {
	hash := func(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }
	input := q.Input
	if len(input) > maxEventBytes/3 { // it is in the frame twice, and the call's own events have it whole
		input = json.RawMessage("{}")
	}
	return event.Interrupt{
		ID: q.ID, Reason: "tool_call", Message: "Run " + event.QualifiedTool(q.Server, q.Tool) + "?", ToolCallID: q.CallID, ResponseSchema: json.RawMessage(approvalSchema),
		Metadata: event.JSON(approvalMetadata{Kind: "approval", ToolName: q.Tool, Input: input, Binding: approvalBinding{
			Version: 1, Kind: "tool-approval", InterruptID: q.ID, InterruptedRunID: s.RunID, ToolName: q.Tool, ToolCallID: q.CallID, OriginalArgs: input,
			InputSchemaHash: hash("undefined"), ApprovalSchemaHash: hash(`{"approve":null,"reject":null}`), ResponseSchemaHash: hash(approvalSchema),
		}}),
	}
}
