package sidecar

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/sidecar/harness"
)

const (
	// reasonPatience is how long the sidecar waits to hear why its pod is stopping.
	// Only the controller can see an eviction or an OOM kill.
	reasonPatience = 5 * time.Second
	// reportDelay keeps the status write that a report causes from competing with the first output.
	reportDelay = 20 * time.Millisecond
	// maxSessionIDBytes is what an AgentRun's sessionId can hold, less a fork's suffix.
	maxSessionIDBytes = 480
	idLength          = 8
)

// work takes the run from its claim to the agent's exit, and returns why it did not succeed.
func (t *turn) work(ctx context.Context) error {
	p := t.pod
	err := t.enterThread(ctx)
	if err == nil {
		err = t.runAgent(ctx)
	}
	select {
	case <-p.shim.Lost():
		p.reporter.breakDown(p.containerLost())
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(reasonPatience):
			}
			err = p.containerLost()
		}
	default:
	}
	if err == nil {
		return nil
	}
	return causeOr(ctx, err)
}

// enterThread makes the workspace that of the run's thread, unless an earlier run has.
func (t *turn) enterThread(ctx context.Context) error {
	p := t.pod
	if s := p.reporter.get(); s.warming {
		p.progress(cmp.Or(s.progress.Phase, event.PhaseStarting), cmp.Or(s.progress.Message, s.run.Progress))
	}
	select {
	case <-p.warmed:
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.warmErr != nil {
		return p.warmErr
	}
	if !p.thread.entered {
		enter := t.startThread
		if t.job.Checkpoint != "" {
			enter = t.resumeThread
		}
		if err := enter(ctx); err != nil {
			return err
		}
		p.thread.entered = true
	}
	if ref := t.job.Ref; ref != "" && ref != p.thread.ref && !strings.EqualFold(ref, p.workspace.Commit()) {
		return event.Failf(event.CodeInvalidRun, "A thread keeps its baseline, and this one started on %s. Use a new threadId for ref %q.",
			cmp.Or(p.thread.ref, p.workspace.Commit()), ref)
	}
	return nil
}

func (t *turn) ref() string { return cmp.Or(t.job.Ref, t.pod.defaultRef()) }

func (t *turn) startThread(ctx context.Context) error {
	p := t.pod
	ref := t.ref()
	commit, err := t.commit()
	if err != nil {
		return err
	}
	if p.workspace.Sealed() && commit == p.workspace.Commit() {
		p.thread.ref = ref
		return nil
	}
	return t.prepare(ctx, ref, commit, nil)
}

func (t *turn) resumeThread(ctx context.Context) error {
	p := t.pod
	source := t.log.Blobs(t.job.Source, nil)
	from, err := checkpoint.Load(ctx, source, t.job.Checkpoint)
	forked := t.job.Source != t.Thread
	if err == nil && forked {
		// A fork has all of its own, so that either thread can be deleted.
		err = t.copyBlobs(ctx, source, from.Blobs())
		from.SessionSuffix = "~" + t.Thread.Key[:idLength]
	}
	if err != nil {
		return event.Failf(event.CodeCheckpointFailed, "The thread's checkpoint cannot be read: %v. Restore NATS's volume, or use another threadId.", err)
	}
	if err := t.prepare(ctx, from.Ref, from.Commit, from); err != nil {
		return err
	}
	if !forked {
		p.thread.checkpoint = t.job.Checkpoint
	}
	p.thread.session = session{ID: from.SessionID, Suffix: from.SessionSuffix, Instructions: from.SessionInstructions}
	return t.saveRecord()
}

func (t *turn) copyBlobs(ctx context.Context, from checkpoint.Source, ids []checkpoint.BlobID) error {
	for _, id := range ids {
		content, err := from.Open(ctx, id)
		if err == nil {
			_, err = t.blobs.Put(ctx, content)
		}
		if err != nil {
			return err
		}
	}
	return t.blobs.Flush()
}

// prepare gives up the pod if it fails, as the workspace is then half made.
func (t *turn) prepare(ctx context.Context, ref, commit string, from *checkpoint.Manifest) error {
	err := t.pod.prepare(ctx, ref, commit, from, t.blobs)
	if err != nil {
		t.pod.reporter.breakDown(t.pod.failure(err))
	}
	return err
}

func (t *turn) runAgent(ctx context.Context) error {
	p := t.pod
	turn := harness.Turn{ID: strings.ReplaceAll(t.Run.UID, "-", "")[:2*idLength], Prompt: p.instructionsNotice() + t.started.Runwire().Prompt}
	var err error
	if turn.Attachments, err = t.readAttachments(ctx); err != nil {
		return err
	}
	if err := errors.Join(ctx.Err(), p.readyAgent(ctx, t.job.Model, t.job.Tools)); err != nil {
		return err
	}
	defer p.closeAgent()
	for _, problem := range p.tools.offered.Problems {
		p.progress(event.PhaseStarting, problem)
	}
	serving, stopServing := context.WithCancel(p.life)
	go func() {
		<-t.recorder.writer.Ended()
		stopServing()
	}()
	if err := t.log.ServeFiles(serving, t.Run, t.Thread, p.workspace.Read); err != nil {
		return err
	}
	counted := func() []event.Usage { return nil }
	if p.proxy != nil {
		counted = p.proxy.Begin(t.job.MaxTokens, t.stopFor, p.tellRun)
	}

	t.prompted = true
	t.recorder.add(event.NewCustom(event.SandboxStatus{Phase: event.PhaseReady, Message: "The agent has the prompt."}))
	p.workspace.Begin(t.add)
	p.reporter.note(func(s *status) { s.run.Prompted, s.run.Commit = true, p.workspace.Commit() })
	defer time.AfterFunc(reportDelay, p.reporter.send).Stop()
	result, err := t.converse(ctx, turn)

	t.noteSession(result.SessionID)
	t.ending.Usage, t.ending.CostUSD, t.ending.Model, t.ending.FinishReason = counted(), result.CostUSD, result.Model, result.FinishReason
	if event.SumUsage(result.Usage).TotalTokens > 0 && (err == nil || len(t.ending.Usage) == 0) {
		t.ending.Usage = result.Usage
	}
	if limit, ok := errors.AsType[*event.RunError](context.Cause(ctx)); ok && limit.Code == event.CodeTokenLimit {
		return limit // the call that passed it may have been the agent's last
	}
	return err
}

func (t *turn) readAttachments(ctx context.Context) ([]harness.Attachment, error) {
	attachments := make([]harness.Attachment, len(t.job.Attachments))
	for i, a := range t.job.Attachments {
		attachments[i] = harness.Attachment{MIMEType: a.MIMEType, Data: a.Data}
		if a.Blob == "" {
			continue
		}
		content, err := t.blobs.Open(ctx, a.Blob)
		if err == nil {
			attachments[i].Data, err = io.ReadAll(content)
		}
		if err != nil {
			return nil, event.Failf(event.CodeInvalidRun, "Attachment %d cannot be read: %v.", i+1, err)
		}
	}
	return attachments, nil
}

func (t *turn) fromAgent(e event.Event) {
	switch e := e.(type) {
	case *event.ToolCallResult:
		t.pod.workspace.Sync() // a file's events come before the result of the call that wrote it
	case *event.Custom:
		if id, ok := e.Value.(event.SessionID); ok {
			if id.SessionID = t.noteSession(id.SessionID); id.SessionID == "" {
				return
			}
			e.Value = id
		}
	}
	t.add(e)
}

// noteSession returns the id as users see it.
func (t *turn) noteSession(id string) string {
	if id == "" || len(id) > maxSessionIDBytes || event.Printable(t.pod.redactor.Text(id)) != id {
		return ""
	}
	if shown := id + t.Session.Suffix; shown != t.ending.Left.SessionID {
		t.ending.Left.SessionID = shown
		t.pod.reporter.note(func(s *status) { s.run.SessionID = shown })
		time.AfterFunc(reportDelay, t.pod.reporter.send)
	}
	return t.ending.Left.SessionID
}
