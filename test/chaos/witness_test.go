//go:build chaos && linux

package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

// witnessed is a run that three readers follow from its start.
type witnessed struct {
	*scene.Run
	stack *stack
	evidence
	// read is closed when they have all stopped.
	read    chan struct{}
	readErr error
}

// start creates a run in a thread. Its agent counts its own starts, and then runs script.
func (s *stack) start(name, thread, script, output string, edits ...func(*v1alpha1.AgentRunSpec)) *witnessed {
	s.T.Helper()
	w := &witnessed{stack: s, read: make(chan struct{}), evidence: evidence{output: output, readers: map[string][]runlog.Entry{}}}
	w.Run = s.Run(name, fmt.Sprintf("echo >> %s\n%s", s.file(name, "starts"), script), append(edits, scene.InThread(thread))...)
	ctx, handle := s.T.Context(), s.caller().Run(name)
	var readers sync.WaitGroup
	var mu sync.Mutex
	for name, entries := range map[string]iter.Seq2[runlog.Entry, error]{
		"log":  s.Log.Follow(ctx, w.ID(), 0),
		"SSE":  asLog(handle.Entries(ctx, 0)),
		"NATS": asLog(handle.EntriesOverNATS(ctx, s.app, 0)),
	} {
		readers.Go(func() {
			seen, err := collect(entries)
			mu.Lock()
			defer mu.Unlock()
			if w.readers[name] = seen; err != nil {
				w.readErr = errors.Join(w.readErr, fmt.Errorf("reader %s: %w", name, err))
			}
		})
	}
	go func() { readers.Wait(); close(w.read) }()
	return w
}

func (s *stack) file(run, kind string) string {
	return filepath.Join(s.dir, s.Namespace+"."+run+"."+kind)
}

func (w *witnessed) countStarts() int {
	starts, _ := os.ReadFile(w.stack.file(w.Name, "starts"))
	return bytes.Count(starts, []byte("\n"))
}

func asLog(entries iter.Seq2[client.Entry, error]) iter.Seq2[runlog.Entry, error] {
	return func(yield func(runlog.Entry, error) bool) {
		entries(func(e client.Entry, err error) bool { return yield(runlog.Entry{Number: e.Number, Data: e.JSON}, err) })
	}
}

func collect(entries iter.Seq2[runlog.Entry, error]) (all []runlog.Entry, _ error) {
	for entry, err := range entries {
		if err != nil {
			return all, err
		}
		all = append(all, entry)
	}
	return all, nil
}

func (w *witnessed) hasBeenRead() bool {
	select {
	case <-w.read:
		return true
	default:
		return false
	}
}

func (w *witnessed) isFinished() bool {
	w.stack.Must(w.stack.Client.Get(w.stack.T.Context(), kube.ObjectKeyFromObject(w.AgentRun), w.AgentRun))
	return w.Status.Phase.Finished()
}

// gather waits for the run to finish, and completes its evidence. No fault may be under way.
func (w *witnessed) gather() {
	s := w.stack
	s.T.Helper()
	s.Eventually("run "+w.Name+" to finish", w.isFinished, w.AgentRun)
	s.Eventually("the readers of "+w.Name, w.hasBeenRead)
	ctx, cancel := context.WithTimeout(s.T.Context(), expect.Patience)
	defer cancel()
	var errs [2]error
	w.status, w.starts = w.Status, w.countStarts()
	w.log, errs[0] = collect(s.Log.Follow(ctx, w.ID(), 0))
	w.readers["late"], errs[1] = collect(asLog(s.caller().Run(w.Name).Entries(ctx, 0)))
	if err := errors.Join(w.readErr, errs[0], errs[1]); err != nil {
		s.T.Errorf("run %s: %v", w.Name, err)
	}
	var err error
	s.Eventually("the transcript of "+w.Name, func() bool { err = w.readTranscript(ctx); return err == nil }, &err)
}

func (w *witnessed) readTranscript(ctx context.Context) error {
	caller := w.stack.caller()
	runs, err := caller.Runs(ctx, scene.SandboxName, w.Spec.ThreadID, client.Paging{})
	if err != nil {
		return err
	}
	for _, run := range runs.Runs {
		if run.UID == string(w.UID) {
			w.transcript = run
		}
	}
	transcript, err := caller.Messages(ctx, scene.SandboxName, w.Spec.ThreadID, client.Paging{})
	if err != nil {
		return err
	}
	var text strings.Builder
	own := false
	for _, message := range transcript.Messages {
		if message.Role == event.RoleUser {
			own = message.Content == w.Spec.Prompt
		} else if own {
			text.WriteString(message.Content)
		}
	}
	w.transcriptText = text.String()
	return nil
}

// verify holds the run to every promise.
func (w *witnessed) verify() *witnessed {
	w.stack.T.Helper()
	w.gather()
	if err := w.check(); err != nil {
		w.stack.T.Errorf("run %s: %v", w.Name, err)
	}
	return w
}

// verifyHit is verify for a run that may fail.
func (w *witnessed) verifyHit() *witnessed {
	w.stack.T.Helper()
	w.hit = true
	return w.verify()
}

func numbers(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintln(&text, i+1)
	}
	return text.String()
}
