package controllers

import (
	"cmp"
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/internal/control"
)

// plan returns what a pod has to do for the run, or why the run cannot go ahead.
func (p *pass) plan(ctx context.Context, sandbox *v1alpha1.Sandbox) (*control.Job, *trouble, error) {
	spec := &p.run.Spec
	if t := checkAgainst(sandbox, spec); t != nil {
		return nil, t, nil
	}
	if t, err := p.checkSession(ctx); t != nil || err != nil {
		return nil, t, err
	}
	if t := p.checkTurn(); t != nil {
		return nil, t, nil
	}
	job := &control.Job{
		Ref: string(spec.Ref), Model: string(spec.Model), MaxTokens: cmp.Or(spec.MaxTokens, sandbox.Spec.Limits.MaxTokens),
		MoreTurns: p.run.ThreadID() != p.id.UID && sandbox.Spec.Lifecycle.Reuse != v1alpha1.ReuseNone,
	}
	for _, a := range spec.Attachments {
		job.Attachments = append(job.Attachments, control.Attachment{MIMEType: a.MIMEType, Data: a.Data, Blob: checkpoint.BlobID(a.Blob)})
	}
	if spec.Push != nil {
		job.Push = &control.Push{Branch: string(spec.Push.Branch), Message: spec.Push.Message}
	}
	if t := planTools(spec, job); t != nil {
		return nil, t, nil
	}
	t, err := p.findCheckpoint(ctx, job)
	return job, t, err
}

// checkAgainst refuses a run that asks for more than its Sandbox offers.
func checkAgainst(sandbox *v1alpha1.Sandbox, run *v1alpha1.AgentRunSpec) *trouble {
	limits, git := sandbox.Spec.Limits, sandbox.Spec.Workspace.Git
	switch {
	case run.Timeout != nil && limits.Timeout != nil && run.Timeout.Duration > limits.Timeout.Duration:
		return fatal(event.CodeInvalidRun, "spec.timeout is %s, and Sandbox %q allows at most %s.", run.Timeout.Duration, sandbox.Name, limits.Timeout.Duration)
	case limits.MaxTokens > 0 && run.MaxTokens > limits.MaxTokens:
		return fatal(event.CodeInvalidRun, "spec.maxTokens is %d, and Sandbox %q allows at most %d.", run.MaxTokens, sandbox.Name, limits.MaxTokens)
	case run.Ref != "" && git == nil:
		return fatal(event.CodeInvalidRun, "spec.ref needs a repository, and Sandbox %q has no workspace.git.", sandbox.Name)
	case run.Push == nil:
		return nil
	case git == nil || git.PushPrefix == "":
		return fatal(event.CodeInvalidRun, "spec.push is not allowed, as Sandbox %q has no workspace.git.pushPrefix.", sandbox.Name)
	case !strings.HasPrefix(string(run.Push.Branch), git.PushPrefix):
		return fatal(event.CodeInvalidRun, "spec.push.branch must start with %q, the pushPrefix of Sandbox %q.", git.PushPrefix, sandbox.Name)
	}
	return nil
}

func (p *pass) checkSession(ctx context.Context) (*trouble, error) {
	session := p.run.Spec.SessionID
	if session == "" {
		return nil, nil
	}
	holder, err := p.Log.ThreadOfSession(ctx, p.id.Namespace, p.run.Spec.Sandbox, session)
	switch {
	case err != nil:
		return nil, err
	case holder == "":
		return p.unknownSession(), nil
	case holder != p.run.ThreadID():
		return fatal(event.CodeInvalidRun, "Session %q belongs to another thread than %q. Give only one of sessionId and threadId.", session, p.run.ThreadID()), nil
	}
	return nil, nil
}

func (p *pass) unknownSession() *trouble {
	return fatal(event.CodeUnknownSession, "No thread of Sandbox %q holds session %q. Take the id from an earlier run's status.sessionId.",
		p.run.Spec.Sandbox, p.run.Spec.SessionID)
}

func (p *pass) checkTurn() *trouble {
	p.memory.file(p.run) // a run that came by its sessionId has only now been given its thread
	before, ok := p.memory.before(p.id, p.Log.Now())
	if p.behind = ok; !ok {
		return nil
	}
	return waiting(v1alpha1.ReasonQueued, "Waiting for run %s of the same thread.", before.Name)
}

// findCheckpoint sets where the job goes on from.
func (p *pass) findCheckpoint(ctx context.Context, job *control.Job) (*trouble, error) {
	job.Source = threadOf(p.run)
	head, err := p.Log.Head(ctx, job.Source)
	job.Checkpoint, job.Turn = head.Checkpoint, head.Turn+1
	switch {
	case err != nil:
		return nil, err
	case head.Checkpoint != "" && p.run.Spec.ForkFrom != "":
		return fatal(event.CodeInvalidRun, "forkFrom starts a new thread, and thread %q has had runs. Give another threadId, or none.", p.run.ThreadID()), nil
	case head.Checkpoint != "":
		return nil, nil
	case p.run.Spec.ForkFrom != "":
		return p.findFork(ctx, job)
	case p.run.Spec.SessionID != "":
		return p.unknownSession(), nil // its thread was deleted
	}
	var earlier v1alpha1.AgentRunList
	err = p.client.List(ctx, &earlier, client.InNamespace(p.id.Namespace), client.MatchingFields{indexCheckpoint: job.Source.Key}, client.Limit(1))
	if err != nil || len(earlier.Items) == 0 {
		return nil, err
	}
	// Deleting a thread deletes its AgentRuns first, which the cache may not show yet.
	if run, err := getRun(ctx, p.api, idOf(&earlier.Items[0])); run == nil {
		return nil, err
	}
	return fatal(event.CodeCheckpointFailed, "The checkpoint that run %s left for thread %q is missing from NATS. Restore NATS's volume, or use another threadId.",
		earlier.Items[0].Name, p.run.ThreadID()), nil
}

func (p *pass) findFork(ctx context.Context, job *control.Job) (*trouble, error) {
	name, source := p.run.Spec.ForkFrom, new(v1alpha1.AgentRun)
	switch err := p.api.Get(ctx, client.ObjectKey{Namespace: p.id.Namespace, Name: name}, source); {
	case apierrors.IsNotFound(err):
		return fatal(event.CodeInvalidRun, "forkFrom names AgentRun %q, which does not exist in this namespace.", name), nil
	case err != nil:
		return nil, err
	case source.Spec.Sandbox != p.run.Spec.Sandbox:
		return fatal(event.CodeInvalidRun, "forkFrom names a run of Sandbox %q, and this run is for %q.", source.Spec.Sandbox, p.run.Spec.Sandbox), nil
	case !source.Status.Phase.Finished() && (source.UID == p.run.UID || threadOf(source) == job.Source):
		return fatal(event.CodeInvalidRun, "forkFrom must name a run of another thread."), nil
	case !source.Status.Phase.Finished():
		p.lookAgainIn(offerInterval)
		p.memory.update(idOf(source), func(n *notes) {
			if !n.ended.IsZero() {
				p.lookAgainIn(poolDelay) // it is about to be durable
			}
		})
		return waiting(v1alpha1.ReasonQueued, "Waiting for run %s to finish, to fork from it.", name), nil
	case source.Status.Checkpoint == "":
		return fatal(event.CodeCheckpointFailed, "Run %s ended before it left a checkpoint, so there is nothing to fork from.", name), nil
	}
	job.Source, job.Checkpoint = threadOf(source), checkpoint.BlobID(source.Status.Checkpoint)
	return nil, nil
}
