package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/internal/runlog"
)

// finish acts on a log's ending at once, and shows it in the status when all of the run is durable.
// Each step may be done again, after a crash or because NATS may have lost it.
func (p *pass) finish(ctx context.Context) error {
	if p.recorded.IsZero() || p.Log.Now().BrokeSince(p.recorded) {
		if err := p.recordEnding(ctx); err != nil {
			p.showLogTrouble(err)
			return err
		}
	}
	if left := p.began.UntilSynced(p.recorded); left > 0 {
		p.quiet = true
		p.lookAgainIn(left)
		return nil
	}
	if p.podMayHoldMore(ctx) {
		if p.quiet = time.Since(p.recorded.Time()) < offerInterval; !p.quiet {
			p.show(cmp.Or(p.run.Status.Phase, v1alpha1.PhaseRunning), v1alpha1.ReasonLogUnavailable,
				"The run has ended. Waiting for pod "+p.owner+" to confirm that NATS has all of it.")
			p.askForReport(p.ownerAddress())
		}
		p.lookAgainIn(offerInterval)
		return nil
	}
	if err := p.Log.Unmark(ctx, p.id); err != nil {
		return err
	}
	p.showEnding(p.ending)
	return nil
}

// recordEnding lets the thread go on, and queues the run for its transcript.
func (p *pass) recordEnding(ctx context.Context) (err error) {
	if p.ending, err = p.Log.Last(ctx, p.id, p.tail); err != nil {
		return err
	}
	left, thread := p.ending.Common().Runwire(), threadOf(p.run)
	if left.Checkpoint != "" {
		if err := p.Log.Advance(ctx, thread, runlog.Head{Checkpoint: checkpoint.BlobID(left.Checkpoint), Turn: left.Turn}); err != nil {
			return err
		}
	}
	p.sessionNoted = ""
	if err := p.noteSession(ctx, left.SessionID); err != nil {
		return err
	}
	// After a break, the next run waits until the pod has put back what was lost.
	p.memory.update(p.id, func(n *notes) { n.ended = cmp.Or(n.ended, p.began) })
	p.wakeThread(thread)
	if err := p.Log.MarkEnded(ctx, p.id); err != nil {
		return err
	}
	p.recorded = p.began.Extended()
	return nil
}

// podMayHoldMore is true until the pod that ended the run has seen NATS keep its checkpoint too.
func (p *pass) podMayHoldMore(ctx context.Context) bool {
	if p.tail.Writer == "" || time.Since(p.recorded.Time()) > stopPatience {
		return false
	}
	m := p.fleet.get(ctx, p.ownerAddress())
	if m == nil || hasStopped(m.pod) {
		return false
	}
	if m.report == nil || m.report.Run.Run != p.id && m.reported.Time().Before(p.recorded.Time()) {
		p.askForReport(p.ownerAddress())
		return true
	}
	return slices.Contains(m.report.Unsynced, p.id.UID)
}

func (p *pass) ownerAddress() runlog.Pod { return runlog.Pod{Namespace: p.id.Namespace, Name: p.owner} }

func (p *pass) noteSession(ctx context.Context, sessionID string) error {
	if sessionID == "" || sessionID == p.sessionNoted {
		return nil
	}
	err := p.Log.NoteSession(ctx, p.id.Namespace, p.run.Spec.Sandbox, sessionID, p.run.ThreadID())
	if err == nil {
		p.sessionNoted = sessionID
	}
	return err
}
