package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"syscall"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/sidecar/shim"
	"runwire.dev/runwire/sidecar/snapshot"
	"runwire.dev/runwire/sidecar/workspace"
)

const diskRetry = time.Second

// keepWork sends the patch, pushes it, and stores the checkpoint, however the run ended.
func (t *turn) keepWork(ctx context.Context) {
	p := t.pod
	if p.shim != nil {
		if err := p.shim.Sweep(ctx); err != nil && !errors.Is(err, shim.ErrLost) {
			slog.Warn("The agent's processes were not all ended", "error", err)
		}
	}
	t.ending.Left.Commit = p.workspace.Commit()
	patch, err := whenDiskHasRoom(ctx, t, func() (*workspace.Patch, error) { return p.workspace.Finish(ctx) })
	if err != nil {
		t.setOutcome(err)
		p.reporter.breakDown(p.failure(err))
		return
	}
	t.recorder.closeAll()
	t.ending.Left.Changes = &patch.Changes
	t.ending.Left.Omitted = slices.Clone(patch.Omitted[:min(len(patch.Omitted), event.MaxOmittedOnEnding)])
	if !t.patchSent {
		changed := event.NewCustom(event.FileChanged{Path: ".", Diff: patch.Diff})
		if len(patch.Omitted) > 0 {
			changed.Metadata = &event.Metadata{Runwire: &event.RunwireMetadata{Omitted: patch.Omitted}}
		}
		t.recorder.add(changed)
	}
	if t.ending.Failure == nil && !t.ending.Cancelled && t.job.Push != nil {
		t.setOutcome(t.push(ctx))
	}
	if err := t.saveCheckpoint(ctx); err != nil {
		p.workspace.ForgetSaved()
		p.thread.sessionFiles = snapshot.Saver{}
		if _, explained := errors.AsType[*event.RunError](err); !explained {
			err = event.Failf(event.CodeCheckpointFailed, "The thread's checkpoint cannot be stored: %v", err)
		}
		t.setOutcome(err)
	}
}

// whenDiskHasRoom repeats a step for as long as the pod's disk is full, as the agent's work is only there.
func whenDiskHasRoom[T any](ctx context.Context, t *turn, step func() (T, error)) (T, error) {
	for waited := false; ; waited = true {
		result, err := step()
		// The workspace's errors are texts for users, and wrap nothing.
		if err == nil || ctx.Err() != nil || !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
			if waited {
				t.stalled(nil)
			}
			return result, err
		}
		t.stalled(fmt.Errorf("the pod's disk cannot hold the run's work: %w", syscall.ENOSPC))
		select {
		case <-ctx.Done():
		case <-time.After(diskRetry):
		}
	}
}

func (t *turn) push(ctx context.Context) error {
	message := t.pod.redactor.Text(cmp.Or(t.job.Push.Message, abridge(t.started.Runwire().Prompt)))
	commit, err := t.pod.workspace.Push(ctx, t.job.Push.Branch, message)
	if commit != "" {
		t.ending.Left.Branch = t.job.Push.Branch
	}
	return err
}

func (t *turn) saveCheckpoint(ctx context.Context) error {
	p := t.pod
	manifest, err := whenDiskHasRoom(ctx, t, func() (*checkpoint.Manifest, error) { return p.workspace.Save(ctx, t.Turn, t.blobs) })
	if err != nil {
		return err
	}
	if manifest.Session, err = p.thread.sessionFiles.Save(ctx, p.home, p.driver.SessionPaths, t.blobs); err != nil {
		return err
	}
	// A CLI that was stopped before it wrote its session down could never resume it.
	if id := t.ending.Left.SessionID; id != "" && (len(manifest.Session) > 0 || len(p.driver.SessionPaths) == 0) {
		t.Session.ID = strings.TrimSuffix(id, t.Session.Suffix)
		t.Session.Instructions = p.instructionsHash()
	}
	p.thread.session = t.Session
	manifest.Ref, manifest.SessionID, manifest.SessionSuffix = cmp.Or(p.thread.ref, manifest.Ref), t.Session.ID, t.Session.Suffix
	manifest.SessionInstructions = t.Session.Instructions
	id, err := manifest.Save(ctx, t.blobs)
	if err = errors.Join(err, t.blobs.Flush()); err == nil {
		p.thread.checkpoint, t.ending.Left.Checkpoint, t.ending.Left.Turn = id, string(id), t.Turn
	}
	return err
}
