package controllers

import (
	"cmp"
	"context"
	"errors"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/tenant"
)

// errEvicted means that a deleted run's namespace has gone too, and its name is another's now.
var errEvicted = errors.New("the run was of an earlier namespace")

// admitNamespace sets up the streams of the run's namespace, for that namespace alone.
func (p *pass) admitNamespace(ctx context.Context) (tenant.Tenant, error) {
	if _, known := p.withStreams.Load(p.id.Namespace); !known {
		if err := p.Log.EnsureNamespace(ctx, p.id.Namespace, p.Storage); err != nil {
			return tenant.Tenant{}, err
		}
		p.withStreams.Store(p.id.Namespace, true)
	}
	witness := p.run.UID
	if sandbox, _ := p.sandbox(ctx, p.client); sandbox != nil {
		witness = sandbox.UID
	}
	return p.tenants.Admit(ctx, p.id.Namespace, witness, func(owner runlog.Owner) error { return p.Log.MoveIn(ctx, p.id.Namespace, owner) })
}

// openLog finds where the run's log stands, and starts it if it is new.
func (p *pass) openLog(ctx context.Context) error {
	owner, err := p.admitNamespace(ctx)
	if err != nil {
		return err
	}
	// A new run's log is taken to be empty. If it is not, the first write is refused.
	if isNew := !p.opened && !p.gone && p.owner == "" && p.run.Status.Phase == "" && p.run.ThreadID() != ""; !isNew {
		p.tail, err = p.author.Open(ctx, p.Log, p.id)
	}
	switch p.opened = true; {
	case errors.Is(err, runlog.ErrNoStream):
		p.withStreams.Delete(p.id.Namespace)
		p.tenants.Forget()
	case err == nil && p.gone && p.tail.Number == 0 && p.run.CreationTimestamp.Time.Before(owner.Made):
		return errEvicted
	}
	if err == nil {
		p.run.Status.ThreadID, err = p.resolveThread(ctx)
	}
	if err != nil || p.tail.Number > 0 || p.owner != "" {
		return err
	}
	return p.write(ctx, p.startedEvent())
}

// resolveThread gives a run whose session is unknown a thread of its own, to fail in.
func (p *pass) resolveThread(ctx context.Context) (string, error) {
	if id := p.run.ThreadID(); id != "" {
		return id, nil
	}
	if p.tail.Number > 0 {
		started, err := p.Log.Started(ctx, p.id)
		if started == nil {
			return "", cmp.Or(err, runlog.ErrPurged)
		}
		return started.ThreadID, nil
	}
	id, err := p.Log.ThreadOfSession(ctx, p.id.Namespace, p.run.Spec.Sandbox, p.run.Spec.SessionID)
	if err != nil {
		return "", err
	}
	return cmp.Or(id, p.id.UID), nil
}

func (p *pass) startedEvent() *event.RunStarted {
	return &event.RunStarted{
		ThreadID: p.run.ThreadID(), RunID: p.run.RunID(), ProtocolVersion: event.ProtocolVersion,
		Base: event.Base{Metadata: &event.Metadata{Runwire: &event.RunwireMetadata{
			Name: p.run.Name, Subject: p.id.Subject(), Sandbox: p.run.Spec.Sandbox, Prompt: p.run.Spec.Prompt, Labels: p.run.Labels,
			MessageID: cmp.Or(p.run.Annotations[v1alpha1.AnnotationMessageID], p.id.UID+"-prompt"),
		}}},
	}
}

func (p *pass) write(ctx context.Context, events ...event.Event) (err error) {
	if p.tail, err = p.author.Append(ctx, p.Log, p.id, p.tail, events...); err != nil && !errors.Is(err, runlog.ErrFenced) {
		p.showLogTrouble(err)
	}
	return err
}

// hold says in the status and in the stream what a run waits for, or ends it if that is hopeless.
func (p *pass) hold(ctx context.Context, t *trouble) error {
	if t.isFatal() {
		return p.end(ctx, t.failure())
	}
	p.show(v1alpha1.PhasePending, t.reason, t.message)
	// The kubelet's words for one failed pull change with each try.
	progress := t.message
	if t.reason == v1alpha1.ReasonImagePull {
		progress = t.reason
	}
	if progress == p.progress {
		return nil
	}
	phase := event.PhaseStarting
	switch t.reason {
	case v1alpha1.ReasonQueued, v1alpha1.ReasonSandboxNotFound, v1alpha1.ReasonSecretNotFound:
		phase = event.PhaseQueued
	}
	err := p.write(ctx, event.NewCustom(event.SandboxStatus{Phase: phase, Message: t.message}))
	if err == nil {
		p.progress = progress
	}
	return err
}

// end writes the ending that no pod can: failure, or without one, cancelled.
func (p *pass) end(ctx context.Context, failure *event.RunError) error {
	ending := control.Ending{Failure: failure, Cancelled: failure == nil}
	ending.Left.Commit, ending.Left.SessionID = p.run.Status.Commit, p.run.Status.SessionID
	var order event.Order
	var started *event.RunStarted
	for entry, err := range p.Log.Read(ctx, p.id, 0) {
		if err != nil {
			return err
		}
		// Results and diffs can be huge, and the latter say nothing of what is open.
		if event.TypeOf(entry.Data) == event.TypeCustom {
			continue
		}
		e, err := entry.Event()
		if err != nil {
			continue // a newer sidecar's event must not keep the run from ending
		}
		if first, ok := e.(*event.RunStarted); ok {
			started = first
		}
		_ = order.Observe(e)
	}
	events := order.Closing()
	if started == nil {
		started = p.startedEvent()
		events = []event.Event{started}
	}
	return p.write(ctx, append(events, ending.Event(started))...)
}
