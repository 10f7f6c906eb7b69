package sidecar

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/shim"
)

// shimPatience is how long a restarted sidecar waits for the shim, which first kills the agent.
const shimPatience = 10 * time.Second

// recover is all that a restarted sidecar does: it completes the logs of the one before it,
// with the agent's work so far. It starts no agent, so no prompt is given twice.
func (p *pod) recover(ctx context.Context) {
	failure := event.Failf(event.CodePodLost, "The sidecar of pod %s was restarted, which ended the agent. Its work so far is kept.", p.config.Pod.Name)
	defer p.reporter.breakDown(failure)
	waiting, cancel := context.WithTimeout(ctx, shimPatience)
	defer cancel()
	p.shim, _ = shim.Accept(waiting, p.paths.Socket)
	openErr := p.open()

	files, _ := filepath.Glob(filepath.Join(p.runsDir(), "*.json"))
	for _, file := range files {
		p.reporter.note(func(s *status) { s.unsynced = append(s.unsynced, strings.TrimSuffix(filepath.Base(file), ".json")) })
	}
	for _, file := range files {
		if err := p.recoverTurn(file, failure, openErr == nil && p.workspace.Sealed()); err != nil {
			slog.Warn("A run's log was left as it is", "record", filepath.Base(file), "error", err)
		}
	}
}

func (p *pod) recoverTurn(file string, failure *event.RunError, hasWorkspace bool) error {
	var record turnRecord
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		return err
	}
	t, err := p.newTurn(record)
	if err != nil {
		return err
	}
	ctx, release := context.WithTimeout(p.life, storeTime)
	ended := false
	t.recorder.writer, err = t.log.Reclaim(ctx, t.writerConfig(), t.HandedOver, func(e event.Event) {
		ended = e.Type().IsEnding()
		t.remember(e)
	})
	if err != nil {
		release()
		t.discard()
		return err
	}
	t.blobs = t.recorder.writer.Blobs(&p.thread.chunks)
	t.prompted = t.prompted && hasWorkspace && !ended
	p.reporter.update(func(s *status) {
		s.up, s.busy, s.failure, s.thread = true, true, failure, t.Thread.Key
		s.run = control.RunReport{Run: t.Run, Prompted: t.prompted, SessionID: t.ending.Left.SessionID}
	})
	t.conclude(ctx, failure, release)
	return nil
}

// remember takes in an event that the earlier sidecar recorded.
func (t *turn) remember(e event.Event) {
	_ = t.recorder.observe(e)
	switch e := e.(type) {
	case *event.RunStarted:
		t.started = e
	case *event.Custom:
		switch value := e.Value.(type) {
		case event.SandboxStatus:
			t.prompted = t.prompted || value.Phase == event.PhaseReady
		case event.SessionID:
			t.ending.Left.SessionID = value.SessionID
		case event.FileChanged:
			t.patchSent = true
		}
	}
}
