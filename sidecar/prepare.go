package sidecar

import (
	"context"
	"fmt"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/sidecar/snapshot"
)

// maxWarmUpTime bounds a clone and a setup that no run's timeout does.
const maxWarmUpTime = time.Hour

// warmUp readies a pod of the pool for a thread that starts on the Sandbox's own ref.
func (p *pod) warmUp(ctx context.Context) {
	defer close(p.warmed)
	rehearse()
	if !p.config.Warm {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxWarmUpTime,
		event.Failf(event.CodeSetupFailed, "The clone and workspace.setup did not end within %s.", maxWarmUpTime))
	defer cancel()
	commit, err := p.workspace.Resolve(ctx, p.defaultRef())
	if err == nil {
		err = p.prepare(ctx, p.defaultRef(), commit, nil, nil)
	}
	if err == nil {
		err = p.readyAgent(ctx, "", nil)
	}
	if p.warmErr = causeOr(ctx, err); p.warmErr != nil {
		p.reporter.breakDown(p.failure(p.warmErr))
	}
	p.reporter.update(func(s *status) { s.warming = false })
}

// causeOr returns why ctx ended if it has, and err if not.
func causeOr(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

func (p *pod) defaultRef() string {
	if git := p.config.Sandbox.Git; git != nil {
		return git.Ref
	}
	return ""
}

// prepare brings the workspace to a commit, and to a checkpoint if there is one, and sets it up.
func (p *pod) prepare(ctx context.Context, ref, commit string, from *checkpoint.Manifest, blobs checkpoint.Source) error {
	p.closeAgent()
	if err := p.shim.Reset(ctx); err != nil {
		return err
	}
	if from != nil {
		p.progress(event.PhaseRestoring, "Restoring the thread's files and session.")
	} else if git := p.config.Sandbox.Git; git != nil {
		p.progress(event.PhaseCloning, fmt.Sprintf("Cloning %s at %.12s.", git.URL, commit))
	}
	if err := p.workspace.Prepare(ctx, ref, commit, from, blobs); err != nil {
		return err
	}
	lines := p.config.Sandbox.Setup
	for i, line := range lines {
		p.progress(event.PhaseSetup, fmt.Sprintf("Running setup line %d of %d: %s", i+1, len(lines), abridge(line)))
		if err := p.runSetup(ctx, i+1, line, from != nil); err != nil {
			return err
		}
	}
	if from != nil {
		if err := p.restoreSession(ctx, from.Session, blobs); err != nil {
			return err
		}
	}
	if err := p.shim.Keep(ctx); err != nil {
		return err
	}
	p.thread.ref = ref
	return p.workspace.Seal(ctx)
}

// restoreSession first removes what an agent that waited on this pod has left: a database's
// journal, for one, would corrupt the restored database.
func (p *pod) restoreSession(ctx context.Context, files []checkpoint.File, blobs checkpoint.Source) error {
	for _, path := range p.driver.SessionPaths {
		if err := p.home.RemoveAll(path); err != nil {
			return err
		}
	}
	return snapshot.Restore(ctx, p.home, files, blobs)
}

// progress tells the run that waits for the pod, if there is one, what the pod is doing.
func (p *pod) progress(phase event.SandboxPhase, message string) {
	step := event.SandboxStatus{Phase: phase, Message: p.redactor.Text(message)}
	p.tellRun(step)
	p.reporter.update(func(s *status) { s.progress, s.run.Progress = step, step.Message })
}

func (p *pod) tellRun(value event.Value) {
	if t := p.current.Load(); t != nil && t.claimed.Load() {
		t.add(event.NewCustom(value))
	}
}
