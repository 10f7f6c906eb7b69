package controllers

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/metrics"
)

// The API server's limits on a condition's message and an Event's note.
const (
	maxMessageBytes = 32 << 10
	maxNoteBytes    = 1 << 10
)

func (p *pass) show(phase v1alpha1.Phase, reason, message string) {
	finished, succeeded := metav1.ConditionFalse, metav1.ConditionUnknown
	if phase == v1alpha1.PhaseSucceeded {
		finished, succeeded = metav1.ConditionTrue, metav1.ConditionTrue
	} else if phase.Finished() {
		finished, succeeded = metav1.ConditionTrue, metav1.ConditionFalse
	}
	status := &p.run.Status
	status.Phase, status.Subject, status.AcceptedAt = phase, p.id.Subject(), &metav1.MicroTime{Time: p.seen}
	condition := metav1.Condition{Reason: reason, Message: printable(message, maxMessageBytes), ObservedGeneration: p.run.Generation}
	condition.Type, condition.Status = v1alpha1.ConditionFinished, finished
	meta.SetStatusCondition(&status.Conditions, condition)
	condition.Type, condition.Status = v1alpha1.ConditionSucceeded, succeeded
	meta.SetStatusCondition(&status.Conditions, condition)
}

func (p *pass) shownMessage() string { return conditionOf(p.run).Message }

func conditionOf(run *v1alpha1.AgentRun) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionSucceeded), &metav1.Condition{})
}

func (p *pass) showLogTrouble(err error) {
	p.show(cmp.Or(p.run.Status.Phase, v1alpha1.PhasePending), v1alpha1.ReasonLogUnavailable, "The run's log cannot be used just now: "+err.Error())
}

func (p *pass) showProgress(report control.RunReport) {
	p.run.Status.Commit, p.run.Status.SessionID = report.Commit, report.SessionID
	phase, reason, message := v1alpha1.PhasePending, v1alpha1.ReasonPreparing, report.Progress
	if report.Prompted {
		phase, reason, message = v1alpha1.PhaseRunning, v1alpha1.ReasonRunning, "The agent is at work in pod "+p.owner+"."
	}
	if p.showQuestions(report.Questions, report.Answers); len(report.Questions) > 0 {
		phase, reason, message = v1alpha1.PhaseWaiting, v1alpha1.ReasonWaiting, waitingFor(report.Questions[0])
	}
	if report.Stalled != "" {
		reason, message = v1alpha1.ReasonLogUnavailable, "The run's events cannot be stored just now: "+report.Stalled
	}
	p.show(phase, reason, message)
}

func (p *pass) showEnding(ending event.Event) {
	var usage []event.Usage
	switch e := ending.(type) {
	case *event.RunError:
		usage = e.Usage
		p.show(v1alpha1.PhaseFailed, reasonOf(e.Code), e.Message)
	case *event.RunFinished:
		if len(e.Result) > 0 && len(e.Result) <= v1alpha1.MaxOutputBytes {
			p.run.Status.Output = &runtime.RawExtension{Raw: e.Result}
		}
		if usage = e.Usage; e.Cancelled() {
			p.show(v1alpha1.PhaseCancelled, v1alpha1.ReasonCancelled, "The run was cancelled.")
		} else {
			p.show(v1alpha1.PhaseSucceeded, v1alpha1.ReasonSucceeded, "The agent has finished."+describeOmitted(e.Runwire().Omitted))
		}
	}
	status, left := &p.run.Status, ending.Common().Runwire()
	status.Pod, status.FinishedAt = p.owner, &metav1.Time{Time: time.UnixMilli(ending.Common().Timestamp)}
	status.SessionID, status.Commit, status.Branch = left.SessionID, left.Commit, left.Branch
	status.Checkpoint, status.Result = left.Checkpoint, printable(left.Result, event.MaxResultBytes)
	// An ending that the controller wrote knows of no answers.
	if status.Questions = nil; left.Answers != nil {
		p.showQuestions(nil, left.Answers)
	}
	if c := left.Changes; c != nil {
		status.Changes = &v1alpha1.Changes{Files: int64(c.Files), Insertions: int64(c.Insertions), Deletions: int64(c.Deletions)}
	}
	if len(usage) > 0 {
		sum := event.SumUsage(usage)
		status.Usage = &v1alpha1.Usage{InputTokens: sum.InputTokens, OutputTokens: sum.OutputTokens, TotalTokens: sum.TotalTokens, CachedInputTokens: sum.CachedInputTokens}
	}
	p.quiet = false
}

func describeOmitted(files []event.OmittedFile) string {
	if len(files) == 0 {
		return ""
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = fmt.Sprintf("%.200q (%s)", file.Path, file.Reason)
	}
	if len(files) == event.MaxOmittedOnEnding {
		names = append(names, "and any more that file.changed names")
	}
	return " Its patch leaves out " + strings.Join(names, ", ") + "."
}

// saveStatus writes under an optimistic lock, so a stale cache cannot overwrite a finished run.
func (p *pass) saveStatus(ctx context.Context, before *v1alpha1.AgentRun) error {
	final := p.run.Status.Phase.Finished()
	if p.gone {
		p.finished = p.finished || final
		return nil
	}
	if p.quiet || equality.Semantic.DeepEqual(before.Status, p.run.Status) {
		return nil
	}
	if !final && p.memory.isAheadOfItsTurn(p.id, p.began) {
		p.lookAgainIn(recheck)
		return nil
	}
	if reason := conditionOf(p.run).Reason; reason == v1alpha1.ReasonPreparing || reason == v1alpha1.ReasonRunning {
		if wait := p.rush.wait(p.offeredAt.Add(longestStatusWait)); wait > 0 {
			p.lookAgainIn(wait)
			return nil
		}
	}
	var err error
	if p.run.Status.Output != nil {
		err = p.client.Status().Update(ctx, p.run) // a merge patch would drop the output's nulls
	} else {
		err = p.client.Status().Patch(ctx, p.run, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // the watch brings the newer object
	} else if err != nil {
		return err
	}
	if p.finished = final; final {
		metrics.Finished(p.run)
		slog.Info("A run has finished", "namespace", p.id.Namespace, "run", p.id.Name, "uid", p.id.UID,
			"sandbox", p.run.Spec.Sandbox, "pod", p.run.Status.Pod, "reason", conditionOf(p.run).Reason)
	}
	if now := conditionOf(p.run); now.Reason != conditionOf(before).Reason {
		record(p.events, p.run, now)
	}
	return nil
}

// record tells of a condition's new reason in a Kubernetes Event.
func record(recorder events.EventRecorder, object runtime.Object, c metav1.Condition) {
	kind := corev1.EventTypeWarning
	switch c.Reason {
	case v1alpha1.ReasonQueued, v1alpha1.ReasonStarting, v1alpha1.ReasonPreparing, v1alpha1.ReasonRunning, v1alpha1.ReasonWaiting,
		v1alpha1.ReasonSucceeded, v1alpha1.ReasonCancelled, v1alpha1.ReasonReady, v1alpha1.ReasonWarming:
		kind = corev1.EventTypeNormal
	}
	recorder.Eventf(object, nil, kind, c.Reason, "Reconcile", "%s", printable(c.Message, maxNoteBytes))
}

// printable cuts text to size and drops control characters, as kubectl prints a status as it is.
func printable(text string, maxBytes int) string {
	text = event.Printable(text)
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}
