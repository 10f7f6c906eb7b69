package runs

import (
	"context"
	"slices"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/transcript"
)

// Thread names a thread.
type Thread struct{ Namespace, Sandbox, ID string }

func (t Thread) key() runlog.Thread { return runlog.ThreadOf(t.Namespace, t.Sandbox, t.ID) }

// holds also takes a run whose thread is not known yet.
func (t Thread) holds(r *Run) bool {
	return r.Namespace == t.Namespace && r.Sandbox == t.Sandbox && (r.ThreadID == t.ID || r.ThreadID == "")
}

// openRun is a run that has not ended, with just its prompt.
type openRun struct {
	run  *Run
	turn *transcript.Turn
}

// open returns a thread's runs that have not ended, in order. All its others are stored by then.
func (d *Directory) open(ctx context.Context, thread Thread) ([]openRun, error) {
	cached := slices.Concat(
		d.unstored(byThread, indexKey(thread.Namespace, thread.Sandbox, thread.ID)),
		d.unstored(byThread, indexKey(thread.Namespace, thread.Sandbox, "")))
	return d.unended(ctx, cached, thread.holds)
}

// unended looks at the matching runs among the given and the recent ones, and stores those that have ended.
func (d *Directory) unended(ctx context.Context, given []*Run, match func(*Run) bool) ([]openRun, error) {
	var open []openRun
	seen := map[string]bool{}
	for _, run := range slices.Concat(given, d.recently(match)) {
		if !match(run) || d.stored.Contains(run.UID) || seen[run.UID] {
			continue
		}
		seen[run.UID] = true
		if record, err := d.Record(ctx, run); err != nil {
			return nil, err
		} else if record != nil || run.Finished {
			continue
		}
		turn, err := d.begin(ctx, run)
		if err != nil {
			return nil, err
		}
		if turn != nil && run.ThreadID != "" && match(run) {
			open = append(open, openRun{run, turn})
		}
	}
	slices.SortStableFunc(open, func(a, b openRun) int {
		if a.turn.Status != b.turn.Status && a.turn.Status == httpapi.StatusRunning {
			return -1
		} else if a.turn.Status != b.turn.Status {
			return 1
		}
		return a.turn.StartedAt.Compare(b.turn.StartedAt)
	})
	return open, nil
}

// begin returns nil for a run that has neither a log nor an AgentRun.
func (d *Directory) begin(ctx context.Context, run *Run) (*transcript.Turn, error) {
	started, err := d.log.Started(ctx, run.Run)
	o := run.Object
	switch err := d.unlessUnstarted(run, err); {
	case err != nil, started == nil && o == nil:
		return nil, err
	case started == nil:
		about := &event.RunwireMetadata{Sandbox: run.Sandbox, Prompt: o.Spec.Prompt, Labels: o.Labels, MessageID: o.Annotations[v1alpha1.AnnotationMessageID]}
		started = &event.RunStarted{ThreadID: run.ThreadID, RunID: run.RunID}
		started.Timestamp, started.Metadata = o.CreationTimestamp.UnixMilli(), &event.Metadata{Runwire: about}
	}
	run.ThreadID = started.ThreadID
	turn := transcript.Begin(run.Run, started)
	if o == nil || o.Status.Phase == "" || o.Status.Phase == v1alpha1.PhasePending {
		turn.Status = httpapi.StatusPending
	}
	return turn, nil
}
