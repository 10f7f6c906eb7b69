package controllers

import (
	"cmp"
	"context"
	"time"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
)

const (
	// stopPatience is how long a pod has to store a stopped run's work and write its ending.
	stopPatience = 90 * time.Second
	// gonePatience is the same for a pod that was deleted by force, which the kubelet gives 2 s.
	gonePatience = 3 * time.Second
)

// supervise follows a run that a pod has taken. The pod writes the ending unless it cannot.
func (p *pass) supervise(ctx context.Context) error {
	address := p.ownerAddress()
	m := p.fleet.get(ctx, address)
	if m != nil && time.Since(m.reported.Time()) > recheck && time.Since(p.offeredAt) > offerInterval {
		p.askForReport(address)
	}
	p.run.Status.Pod = p.owner
	if m != nil && m.report != nil && m.report.Run.Run == p.id {
		if err := p.noteSession(ctx, m.report.Run.SessionID); err != nil {
			return err
		}
		p.showProgress(m.report.Run)
		// If NATS is away, the answer is sent again, and a reason to stop still counts.
		if err := p.sendAnswers(ctx, address, m.report.Run.Questions); err != nil {
			p.lookAgainIn(offerInterval)
		}
	} else if !p.run.Status.Phase.Underway() {
		p.show(v1alpha1.PhasePending, v1alpha1.ReasonPreparing, "Pod "+p.owner+" has taken the run.")
	}

	stop, patience, err := p.reasonToStop(ctx, m)
	if stop == nil || err != nil {
		return err
	}
	if p.stoppingFrom.IsZero() {
		p.stoppingFrom = time.Now()
	}
	if left := patience - time.Since(p.stoppingFrom); left > 0 {
		p.lookAgainIn(min(left, offerInterval))
		return p.command(address, control.Command{Stop: stop})
	}
	if err := p.end(ctx, stop.Failure); err != nil || m == nil {
		return err
	}
	return p.deletePods(ctx, m.pod)
}

// reasonToStop returns nil if the run may go on. m is nil if the pod is gone.
func (p *pass) reasonToStop(ctx context.Context, m *member) (stop *control.Stop, patience time.Duration, err error) {
	patience = stopPatience
	switch {
	case m == nil:
		patience = gonePatience
		p.memory.update(p.id, func(n *notes) { p.podTrouble = cmp.Or(p.podTrouble, n.podEnd) })
		p.podTrouble = cmp.Or(p.podTrouble, fatal(event.CodePodLost, "Pod %s is gone.", p.owner))
	case hasStopped(m.pod):
		patience = 0
		p.podTrouble = cmp.Or(p.podTrouble, endOf(m.pod))
	case m.is(control.StateBroken):
		// It has let go of the run, perhaps a moment after the log's tail was read.
		patience = gonePatience
		p.podTrouble = cmp.Or(p.podTrouble, m.trouble())
	default:
		p.podTrouble = cmp.Or(p.podTrouble, endOf(m.pod))
	}
	sandbox, err := p.sandbox(ctx, p.client)
	stop = &control.Stop{Run: p.id}
	switch {
	case p.cancelled():
	case p.podTrouble != nil:
		stop.Failure = p.podTrouble.failure()
	case p.timeLeft(sandbox) <= 0:
		stop.Failure = control.TimedOut(p.timeout)
	default:
		stop = nil
	}
	return stop, patience, err
}
