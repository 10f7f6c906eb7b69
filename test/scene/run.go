package scene

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
)

// Run is an AgentRun, and what its log has shown so far.
type Run struct {
	*v1alpha1.AgentRun
	Events []event.Event
	scene  *Scene
}

// InThread is an edit for [Scene.Run].
func InThread(id string) func(*v1alpha1.AgentRunSpec) {
	return func(spec *v1alpha1.AgentRunSpec) { spec.ThreadID = id }
}

// Run creates an AgentRun in the scene's Sandbox.
func (s *Scene) Run(name, prompt string, edits ...func(*v1alpha1.AgentRunSpec)) *Run {
	s.T.Helper()
	run := &v1alpha1.AgentRun{ObjectMeta: s.meta(name), Spec: v1alpha1.AgentRunSpec{Sandbox: SandboxName, Prompt: prompt}}
	for _, edit := range edits {
		edit(&run.Spec)
	}
	s.Must(s.Client.Create(s.T.Context(), run))
	return &Run{AgentRun: run, scene: s}
}

// ID is the run's identity in the log.
func (r *Run) ID() runlog.Run {
	return runlog.Run{Namespace: r.Namespace, Name: r.Name, UID: string(r.UID)}
}

// Condition is the Succeeded condition as last read.
func (r *Run) Condition() metav1.Condition {
	if c := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionSucceeded); c != nil {
		return *c
	}
	return metav1.Condition{}
}

func (r *Run) awaitStatus(what string, done func() bool) {
	s := r.scene
	s.T.Helper()
	s.Eventually("run "+r.Name+" to be "+what, func() bool {
		s.Must(s.Client.Get(s.T.Context(), client.ObjectKeyFromObject(r), r.AgentRun))
		return done() || r.Status.Phase.Finished()
	}, &r.Status)
	if !done() {
		s.T.Fatalf("run %s was to be %s, and has ended with %+v", r.Name, what, r.Condition())
	}
}

// Shows waits until the status has the reason, with words in its message.
func (r *Run) Shows(reason, words string) *Run {
	r.scene.T.Helper()
	r.awaitStatus(reason+" with "+words, func() bool {
		return r.Condition().Reason == reason && strings.Contains(r.Condition().Message, words)
	})
	return r
}

// ReadUntil reads the log on until done is true, or to its ending. It reports which.
func (r *Run) ReadUntil(done func() bool) bool {
	s := r.scene
	s.T.Helper()
	if done() {
		return true
	}
	ctx, cancel := context.WithTimeout(s.T.Context(), expect.Patience)
	defer cancel()
	for entry, err := range s.Log.Follow(ctx, r.ID(), uint64(len(r.Events))) {
		if err != nil {
			s.T.Fatalf("run %s, after the text %q and the progress %q: %v", r.Name, r.Text(), r.Progress(), err)
		}
		e, err := entry.Event()
		s.Must(err)
		if r.Events = append(r.Events, e); done() {
			return true
		}
	}
	return false
}

// Says waits until the agent's text or the run's progress holds words.
func (r *Run) Says(words string) *Run {
	r.scene.T.Helper()
	if !r.ReadUntil(func() bool { return strings.Contains(r.Text()+r.Progress(), words) }) {
		r.scene.T.Fatalf("run %s ended with %+v and never said %q: %q", r.Name, r.Events[len(r.Events)-1], words, r.Text()+r.Progress())
	}
	return r
}

// Ending reads the log to its end, holds it to the order that clients expect, and returns its last event.
func (r *Run) Ending() event.Event {
	t := r.scene.T
	t.Helper()
	r.ReadUntil(func() bool { return false })
	var order event.Order
	for i, e := range r.Events {
		if err := order.Observe(e); err != nil {
			t.Fatalf("run %s, event %d: %v", r.Name, i+1, err)
		}
		if (e.Type() == event.TypeRunStarted) != (i == 0) || e.Type().IsEnding() != (i == len(r.Events)-1) {
			t.Fatalf("run %s has %s as event %d of %d", r.Name, e.Type(), i+1, len(r.Events))
		}
	}
	if open := order.Closing(); len(open) > 0 || len(Values[event.FileChanged](r)) > 1 {
		t.Fatalf("run %s ended with %d events missing, or has two patches", r.Name, len(open))
	}
	return r.Events[len(r.Events)-1]
}

func (r *Run) endsAs(phase v1alpha1.Phase) event.Event {
	t := r.scene.T
	t.Helper()
	ending := r.Ending()
	r.awaitStatus(string(phase), func() bool { return r.Status.Phase == phase })
	finished, ok := ending.(*event.RunFinished)
	if ok == (phase == v1alpha1.PhaseFailed) || ok && finished.Cancelled() != (phase == v1alpha1.PhaseCancelled) ||
		!meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionFinished) ||
		(r.Condition().Status == metav1.ConditionTrue) != (phase == v1alpha1.PhaseSucceeded) {
		t.Fatalf("run %s: the ending %+v disagrees with the status %+v", r.Name, ending, r.Status)
	}
	return ending
}

// Succeeds waits until the log and the status both say so.
func (r *Run) Succeeds() *Run {
	r.scene.T.Helper()
	r.endsAs(v1alpha1.PhaseSucceeded)
	return r
}

// Prints is Succeeds with exactly the given text.
func (r *Run) Prints(text string) *Run {
	r.scene.T.Helper()
	if got := r.Succeeds().Text(); got != text {
		r.scene.T.Fatalf("run %s printed %q, want %q", r.Name, got, text)
	}
	return r
}

// IsCancelled waits until the log and the status both say so.
func (r *Run) IsCancelled() *Run {
	r.scene.T.Helper()
	r.endsAs(v1alpha1.PhaseCancelled)
	return r
}

// Fails waits until the log and the status both give the code, with all of words in the message.
func (r *Run) Fails(code event.Code, words ...string) *Run {
	t := r.scene.T
	t.Helper()
	failure, shown := r.endsAs(v1alpha1.PhaseFailed).(*event.RunError), r.Condition()
	if failure.Code != code || !strings.EqualFold(shown.Reason, strings.ReplaceAll(string(code), "_", "")) {
		t.Fatalf("run %s failed with %s and the reason %s, want %s: %s", r.Name, failure.Code, shown.Reason, code, failure.Message)
	}
	for _, word := range words {
		if !strings.Contains(failure.Message, word) || !strings.Contains(shown.Message, word) {
			t.Fatalf("run %s: %q is missing from the stream's %q or the status's %q", r.Name, word, failure.Message, shown.Message)
		}
	}
	return r
}

// Cancel sets spec.cancel.
func (r *Run) Cancel() *Run {
	r.scene.T.Helper()
	r.scene.Edit(r.AgentRun, func() { r.Spec.Cancel = true })
	return r
}

// Text joins the agent's text so far.
func (r *Run) Text() string {
	var text strings.Builder
	for _, e := range r.Events {
		if content, ok := e.(*event.TextMessageContent); ok {
			text.WriteString(content.Delta)
		}
	}
	return text.String()
}

// Progress joins the sandbox.status messages, and then the output of setup.
func (r *Run) Progress() string {
	var text strings.Builder
	for _, status := range Values[event.SandboxStatus](r) {
		text.WriteString(string(status.Phase) + ": " + status.Message + "\n")
	}
	for _, setup := range Values[event.SandboxSetup](r) {
		text.WriteString(setup.Output)
	}
	return text.String()
}

// Patch is the diff of file.changed, which must be there.
func (r *Run) Patch() string {
	r.scene.T.Helper()
	patches := Values[event.FileChanged](r)
	if len(patches) != 1 {
		r.scene.T.Fatalf("run %s has %d file.changed events", r.Name, len(patches))
	}
	return patches[0].Diff
}

// Values returns the values of one kind of CUSTOM event so far.
func Values[V event.Value](r *Run) (values []V) {
	for _, e := range r.Events {
		if custom, ok := e.(*event.Custom); ok {
			if v, ok := custom.Value.(V); ok {
				values = append(values, v)
			}
		}
	}
	return values
}
