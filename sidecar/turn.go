package sidecar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/sidecar/bridge"
)

const (
	// maxOutputBytes caps a run's events before its patch.
	maxOutputBytes = 512 << 20
	// storeTime is how long past its timeout a run may try to store its work. Its credentials then expire.
	storeTime = time.Hour
	// jobPatience bounds the reading of a job that was too large for its offer. The offer is repeated.
	jobPatience = 10 * time.Second
	// nextAgentDelay lets a run's readers have the node first. A turn that comes sooner would
	// have had to wait for its agent's start anyway.
	nextAgentDelay = 500 * time.Millisecond
)

var errCancelled = errors.New("the run was cancelled")

// turnRecord is what a sidecar that is restarted needs to end a run. It is on disk before the claim.
type turnRecord struct {
	Run         runlog.Run         `json:"run"`
	Thread      runlog.Thread      `json:"thread"`
	Credentials runlog.Credentials `json:"credentials"`
	Turn        int                `json:"turn"`
	HandedOver  uint64             `json:"handedOver"`
	Session     session            `json:"session"`
}

// turn is one run in this pod.
type turn struct {
	turnRecord
	pod      *pod
	job      *control.Job
	log      *runlog.Log
	blobs    *runlog.Blobs
	recorder *recorder
	claimed  atomic.Bool
	stop     context.CancelCauseFunc
	started  *event.RunStarted
	// commit is what the run's ref stands for at the remote.
	commit func() (string, error)
	calls  atomic.Pointer[bridge.Turn]

	// prompted is set from the moment that the agent may have the prompt.
	prompted  bool
	patchSent bool
	ending    control.Ending
}

func (p *pod) runsDir() string { return filepath.Join(p.paths.State, "runs") }

func (t *turn) file(extension string) string {
	return filepath.Join(t.pod.runsDir(), t.Run.UID+extension)
}

func (p *pod) newTurn(record turnRecord) (*turn, error) {
	log, err := p.reporter.log.ConnectBeside(p.config.NATSURL, record.Credentials, record.Run.UID)
	if err != nil {
		return nil, err
	}
	return &turn{turnRecord: record, pod: p, log: log, blobs: log.Blobs(record.Thread, &p.thread.chunks), recorder: newRecorder(p.redactor)}, nil
}

// take serves the run that is offered, if this pod may and wins its log.
func (p *pod) take(ctx context.Context, offer *control.Assignment) {
	if p.thread.served[offer.Run.UID] || p.thread.key != "" && p.thread.key != offer.Thread.Key || p.reporter.broken() {
		p.reporter.send()
		return
	}
	t, err := p.newTurn(turnRecord{Run: offer.Run, Thread: offer.Thread, Credentials: offer.Credentials})
	if err != nil {
		slog.Error("A run's credentials do not work", "run", offer.Run.Name, "error", err)
		return
	}
	running, stop := context.WithCancelCause(p.life)
	t.stop = stop
	defer stop(nil)
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(reasonPatience, func() { t.stop(p.shutDown()) })
	})()
	p.current.Store(t)
	defer p.current.Store(nil)

	storing, release, err := t.claim(running, offer)
	if err != nil {
		slog.Info("A run was not taken", "run", offer.Run.Name, "reason", err)
		t.discard()
		return
	}
	p.thread.key, p.thread.served[t.Run.UID] = t.Thread.Key, true
	defer time.AfterFunc(t.job.TimeLeft, func() { t.stop(control.TimedOut(t.job.Timeout)) }).Stop()
	go func() {
		<-t.recorder.writer.Ended()
		t.stop(t.recorder.writer.Err())
	}()

	t.conclude(storing, t.work(running), release)
	if t.job.MoreTurns && p.thread.entered {
		p.model, p.tools.callers, p.nextAgent = t.job.Model, t.job.Tools, time.After(nextAgentDelay)
	}
}

// claim wins the run's log. storing lasts for as long as the run may write, or until release.
func (t *turn) claim(ctx context.Context, offer *control.Assignment) (storing context.Context, release context.CancelFunc, err error) {
	p := t.pod
	if err := t.readJob(ctx, offer); err != nil {
		return nil, nil, err
	}
	if p.thread.entered && t.job.Checkpoint != p.thread.checkpoint {
		failure := event.Failf(event.CodePodLost, "Pod %s no longer holds the latest state of its thread.", p.config.Pod.Name)
		p.reporter.breakDown(failure)
		return nil, nil, failure
	}
	t.commit = sync.OnceValues(func() (string, error) { return p.workspace.Resolve(ctx, t.ref()) })
	if !p.thread.entered && t.job.Checkpoint == "" {
		go t.commit() //nolint:errcheck // the remote is asked while the log is claimed; startThread gets the answer
	}
	t.HandedOver, t.Turn = t.job.Log.Tail.Number, t.job.Turn
	if err := t.saveRecord(); err != nil {
		p.reporter.breakDown(p.failure(err))
		return nil, nil, err
	}
	first := event.SandboxStatus{Phase: event.PhaseStarting, Message: fmt.Sprintf("Pod %s has taken the run.", p.config.Pod.Name)}
	storing, release = context.WithTimeout(p.life, t.job.TimeLeft+storeTime)
	if t.recorder.writer, err = t.log.Claim(storing, t.writerConfig(), t.job.Log, event.NewCustom(first)); err != nil {
		release()
		return nil, nil, err
	}
	t.blobs = t.recorder.writer.Blobs(&p.thread.chunks)
	t.claimed.Store(true)
	p.reporter.note(func(s *status) {
		s.unsynced = append(s.unsynced, t.Run.UID)
		s.busy, s.thread, s.run = true, t.Thread.Key, control.RunReport{Run: t.Run, Progress: first.Message}
	})
	return storing, release, nil
}

func (t *turn) readJob(ctx context.Context, offer *control.Assignment) error {
	if t.job = offer.Job; t.job == nil {
		ctx, cancel := context.WithTimeout(ctx, jobPatience)
		defer cancel()
		r, err := t.blobs.Open(ctx, offer.JobBlob)
		if err == nil {
			err = json.NewDecoder(r).Decode(&t.job)
		}
		if err != nil {
			return err
		}
	}
	if len(t.job.Log.Events) == 0 {
		return errors.New("its log is empty")
	}
	t.started = new(event.RunStarted)
	return json.Unmarshal(t.job.Log.Events[0], t.started)
}

func (t *turn) saveRecord() error {
	t.Session = t.pod.thread.session
	data, err := json.Marshal(t.turnRecord)
	if err != nil {
		return err
	}
	if err := os.WriteFile(t.file(".new"), data, 0o600); err != nil {
		return err
	}
	return os.Rename(t.file(".new"), t.file(".json"))
}

func (t *turn) writerConfig() runlog.WriterConfig {
	return runlog.WriterConfig{Run: t.Run, Thread: t.Thread, Pod: t.pod.config.Pod.Name, Spool: t.file(".spool"), Stalled: t.stalled}
}

// stalled reports why the run cannot be stored just now, or with nil that it can again.
func (t *turn) stalled(err error) {
	t.pod.reporter.update(func(s *status) {
		if s.run.Stalled = ""; err != nil && s.run.Run == t.Run {
			s.run.Stalled = err.Error()
		}
	})
}

func (t *turn) discard() {
	t.log.Close()
	_ = os.Remove(t.file(".json"))
	t.pod.reporter.update(func(s *status) {
		s.unsynced = slices.DeleteFunc(s.unsynced, func(uid string) bool { return uid == t.Run.UID })
	})
}

// stopFor ends the run with failure, or without one as cancelled. The first reason stands.
func (t *turn) stopFor(failure *event.RunError) {
	if failure == nil {
		t.stop(errCancelled)
	} else {
		t.stop(failure)
	}
}

// add records an event of the agent, its setup or its files.
func (t *turn) add(e event.Event) {
	if t.recorder.writer.Size() > maxOutputBytes {
		t.stop(event.Failf(event.CodeOutputLimit, "The run's events passed the limit of %d MiB. Have the agent print less, or list noisy files in fileEvents.ignore.", maxOutputBytes>>20))
		return
	}
	t.recorder.add(e)
}

// conclude writes the run's ending, and frees the pod once that is stored.
func (t *turn) conclude(ctx context.Context, outcome error, release context.CancelFunc) {
	p, writer := t.pod, t.recorder.writer
	t.setOutcome(outcome)
	if t.prompted {
		t.keepWork(ctx)
	}
	t.ending.Left.Result = t.recorder.closeAll()
	t.recorder.add(t.ending.Event(t.started))
	<-writer.Ended()
	if err := writer.Err(); err != nil {
		p.reporter.breakDown(event.Failf(event.CodePodLost, "Pod %s could not end run %s: %v", p.config.Pod.Name, t.Run.Name, err))
	}
	slog.Info("A run has ended", "run", t.Run.Name, "code", cmp.Or(t.ending.Failure, &event.RunError{}).Code)
	p.reporter.update(func(s *status) { s.busy, s.idleSince = false, time.Now() })
	earlier, synced := p.lastSynced, make(chan struct{})
	p.lastSynced = synced
	p.lingering.Go(func() {
		defer close(synced)
		if <-writer.Done(); earlier != nil {
			<-earlier // this run's checkpoint uses the chunks of the one before
		}
		release()
		t.discard()
	})
}

// setOutcome keeps the first failure, as later ones tend to follow from it.
func (t *turn) setOutcome(err error) {
	switch {
	case err == nil || t.ending.Failure != nil:
	case errors.Is(err, errCancelled):
		t.ending.Cancelled = true
	default:
		t.ending.Failure = t.pod.failure(err)
	}
}
