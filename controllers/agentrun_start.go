package controllers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
)

const (
	// An offer is repeated each offerInterval. A pod that takes none for offerPatience is replaced.
	offerInterval = time.Second
	offerPatience = 30 * time.Second
	// credentialSlack is how long after its timeout a run may still be storing its work.
	credentialSlack = time.Hour
)

// start gets a run that no pod has taken to one.
func (p *pass) start(ctx context.Context) error {
	if p.cancelled() {
		return p.end(ctx, nil)
	}
	sandbox, err := p.sandbox(ctx, p.client)
	if sandbox == nil && err == nil {
		// It may have been applied a moment before the run.
		sandbox, err = p.sandbox(ctx, p.api)
	}
	if err != nil {
		return err
	}
	if p.timeLeft(sandbox) <= 0 {
		failure := control.TimedOut(p.timeout)
		if waited := p.shownMessage(); waited != "" {
			failure = event.Failf(event.CodeTimedOut, "The run did not start within its timeout of %s. %s", p.timeout, waited)
		}
		return p.end(ctx, failure)
	}
	if sandbox == nil {
		return p.hold(ctx, waiting(v1alpha1.ReasonSandboxNotFound,
			"Sandbox %q does not exist in namespace %q. The run starts once it is applied.", p.run.Spec.Sandbox, p.run.Namespace))
	}
	job, t, err := p.plan(ctx, sandbox)
	if err != nil {
		return err
	} else if t != nil {
		return p.hold(ctx, t)
	}
	b, err := p.blueprints.of(ctx, sandbox)
	if err != nil {
		return err
	} else if b.missing != nil {
		return p.hold(ctx, b.missing)
	}
	m, t, err := p.getPod(ctx, b)
	if err != nil {
		return err
	} else if t != nil {
		return p.hold(ctx, t)
	}
	return p.offer(ctx, m, job)
}

// offerIsInDoubt holds the run after a break, until the pod that it was offered to says whether
// it took it: NATS may have lost the claim. A pod that cannot say is taken to have the run.
func (p *pass) offerIsInDoubt(ctx context.Context) bool {
	if p.offeredTo == "" || !p.began.BrokeSince(p.offeredOn) {
		return false
	}
	address := runlog.Pod{Namespace: p.id.Namespace, Name: p.offeredTo}
	m := p.fleet.get(ctx, address)
	p.doubtingFrom = cmp.Or(p.doubtingFrom, time.Now())
	switch {
	case m == nil || hasStopped(m.pod) || m.report != nil && m.report.Run.Run == p.id:
		p.owner = p.offeredTo
	case m.reported.BrokeSince(p.offeredOn) && m.report != nil:
		p.offeredOn, p.offeredAt, p.doubtingFrom = p.began, time.Now(), time.Time{}
		return false
	case time.Since(p.doubtingFrom) > stopPatience:
		p.owner, p.podTrouble = p.offeredTo, fatal(event.CodePodLost, "Pod %s may have taken the run, and does not answer.", p.offeredTo)
	default:
		p.askForReport(address)
		p.lookAgainIn(offerInterval)
		return true
	}
	p.lookAgainIn(time.Millisecond)
	return true
}

// getPod returns a pod that can take the run now, or why there is none.
func (p *pass) getPod(ctx context.Context, b *blueprint) (*member, *trouble, error) {
	placed := p.fleet.place(ctx, b, p.memory.ticket(p.run), threadOf(p.run))
	m := placed.member
	err := p.deletePods(ctx, placed.retire...)
	if placed.create {
		createErr := p.createPod(ctx, b, m.pod)
		if t := refusal(createErr); t != nil {
			return nil, t, err
		}
		err = errors.Join(err, createErr)
	}
	if p.inLine = m == nil; err != nil {
		return nil, nil, err
	}
	if m == nil {
		p.behind = placed.ahead > 0
		return nil, waiting(v1alpha1.ReasonQueued, "Waiting for a pod: Sandbox %q is at its lifecycle.maxPods of %d.",
			b.sandbox.Name, b.sandbox.Spec.Lifecycle.MaxPods), nil
	}
	switch t := m.trouble(); {
	case m.is(control.StateBusy) && m.report.Run.Run == p.id:
		return nil, nil, runlog.ErrFenced
	case m.is(control.StateBusy):
		p.askForReport(addressOf(m.pod))
		return nil, waiting(v1alpha1.ReasonQueued, "Waiting for run %s of the same thread.", m.report.Run.Name), nil
	case t != nil:
		return nil, t, nil
	case m.report == nil:
		p.askForReport(addressOf(m.pod))
		return nil, waiting(v1alpha1.ReasonStarting, "Starting pod %s.", m.pod.Name), nil
	}
	return m, nil, nil
}

// offer sends the run to a pod. The pod takes it by writing to the log, which only one can do.
func (p *pass) offer(ctx context.Context, m *member, job *control.Job) error {
	if p.offeredTo != m.pod.Name {
		p.offeredTo, p.offeredAt, p.offeredOn, p.quiet = m.pod.Name, time.Now(), p.began, true
		p.rush.note()
	}
	switch waited := time.Since(p.offeredAt); {
	case waited > offerPatience && p.Log.Check() == nil:
		p.lookAgainIn(time.Millisecond)
		return p.deletePods(ctx, m.pod)
	case waited < offerInterval && !p.quiet:
		p.quiet = true
		p.lookAgainIn(offerInterval - waited)
		if p.offeredTail == p.tail {
			return nil
		}
	}
	p.lookAgainIn(offerInterval)
	p.show(v1alpha1.PhasePending, v1alpha1.ReasonStarting, "Waiting for pod "+m.pod.Name+" to take the run.")

	assignment := &control.Assignment{Run: p.id, Thread: threadOf(p.run), Job: job}
	job.Timeout, job.TimeLeft = p.timeout, time.Until(p.seen.Add(p.timeout))
	var err error
	if job.Log, err = p.author.Handover(ctx, p.Log, p.id, p.tail); err != nil {
		return err
	}
	rights := runlog.RunRights(p.id, assignment.Thread, job.Source).WithSnippets(p.id.Namespace, p.run.Spec.Sandbox)
	if assignment.Credentials, err = p.Authority.Sign(rights, time.Now().Add(job.TimeLeft+credentialSlack)); err != nil {
		return err
	}
	command, err := p.encodeOffer(ctx, assignment)
	if err != nil {
		return err
	}
	p.offeredTail = p.tail
	return p.Log.SendCommand(addressOf(m.pod), command)
}

// encodeOffer puts a job that is too large for a message among the thread's blobs.
func (p *pass) encodeOffer(ctx context.Context, assignment *control.Assignment) ([]byte, error) {
	if command := event.JSON(control.Command{Assign: assignment}); len(command) <= runlog.MaxCommandBytes {
		return command, nil
	}
	ctx, cancel := context.WithTimeout(ctx, recheck)
	defer cancel()
	blobs := p.Log.Blobs(assignment.Thread, nil)
	id, err := blobs.Put(ctx, bytes.NewReader(event.JSON(assignment.Job)))
	assignment.Job, assignment.JobBlob = nil, id
	return event.JSON(control.Command{Assign: assignment}), errors.Join(err, blobs.Flush())
}
