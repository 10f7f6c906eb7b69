package chat

import (
	"context"
	"slices"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/internal/runs"
	"runwire.dev/runwire/streamer/internal/transcript"
)

type interrupts struct {
	RunID   string            `json:"runId"`
	Pending []event.Interrupt `json:"pending"`
}

// Restore is [Hydrate] for a thread whose active run may have asked questions. It stops at the
// first open approval. Otherwise the client joins the segment that is under way, or that ends in
// the call that it has to run.
func (s *Starter) Restore(ctx context.Context, thread runs.Settled) (Hydration, error) {
	run := thread.Active
	if run == nil {
		return Hydrate(thread), nil
	}
	questions, err := s.Runs.Questions(ctx, run)
	if len(questions) == 0 {
		return Hydrate(thread), err
	}
	var after uint64
	var open *runs.Question
	for _, q := range questions {
		if !q.Settled {
			open = q
			break
		}
		after = q.Number
	}
	segment, through := unnamedSegment(run, after), after
	if open != nil && open.Approval {
		through = open.Number
	}
	if through > 0 {
		turn, err := transcript.Read(run.Run, func(yield func(runlog.Entry, error) bool) {
			for entry, err := range s.Log.Read(ctx, run.Run, 0) {
				if !yield(entry, err) || entry.Number >= through {
					return
				}
			}
		}, func(string) (v1alpha1.Transcript, error) { return v1alpha1.Transcript{}, nil })
		if err != nil {
			return Hydration{}, err
		}
		thread.Messages = slices.Concat(thread.Messages, turn.Messages[1:])
	}
	h := Hydrate(thread)
	if h.ActiveRun.RunID = segment.RunID; through == after {
		return h, nil
	}
	h.ActiveRun, h.Interrupts = nil, &interrupts{segment.RunID, []event.Interrupt{segment.interrupt(open)}}
	if call := h.calls[open.CallID]; call != nil {
		call.State, call.Approval = "approval-requested", &event.Approval{ID: open.ID, NeedsApproval: true}
	}
	return h, nil
}
