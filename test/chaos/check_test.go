//go:build chaos && linux

package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
)

// evidence is all that was seen of one run.
type evidence struct {
	// log is what storage has in the end, and readers what each was given at the time.
	log     []runlog.Entry
	readers map[string][]runlog.Entry
	status  v1alpha1.AgentRunStatus
	// output is what the agent prints if it is left to finish, and starts how often it was started.
	output string
	starts int
	// hit is set if a fault was aimed at the run's pod or agent. No other run may fail.
	hit            bool
	transcript     httpapi.Run
	transcriptText string
}

func (e *evidence) check() error {
	text, ending, err := e.readLog()
	if err != nil {
		return err
	}
	var errs []error
	complain := func(wrong bool, format string, args ...any) {
		if wrong {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	for name, seen := range e.readers {
		at := 0
		for at < min(len(seen), len(e.log)) && seen[at].Number == e.log[at].Number && string(seen[at].Data) == string(e.log[at].Data) {
			at++
		}
		complain(at < max(len(seen), len(e.log)), "order: reader %s has %d events and the log %d, which differ from event %d", name, len(seen), len(e.log), at+1)
	}
	phase, reason := v1alpha1.PhaseSucceeded, v1alpha1.ReasonSucceeded
	if failure, ok := ending.(*event.RunError); ok {
		phase, reason = v1alpha1.PhaseFailed, strings.ReplaceAll(string(failure.Code), "_", "")
		complain(!e.hit, "survival: no fault hit its pod, and it failed: %s", failure.Message)
	}
	finished, succeeded := meta.FindStatusCondition(e.status.Conditions, v1alpha1.ConditionFinished), phase == v1alpha1.PhaseSucceeded
	complain(e.status.Phase != phase || finished == nil || finished.Status != metav1.ConditionTrue || !strings.EqualFold(finished.Reason, reason),
		"status: the log ends as %s (%s), and the status is %s %+v", phase, reason, e.status.Phase, finished)
	complain(e.starts > 1 || e.starts == 0 && (succeeded || text != ""), "starts: the agent started %d times", e.starts)
	complain(!strings.HasPrefix(e.output, text) || succeeded && text != e.output, "output: the log has %.200q, and the agent prints %.200q", text, e.output)
	complain(string(e.transcript.Status) != string(phase) || e.transcriptText != text,
		"transcript: it is %q with %d bytes of text, and the log %s with %d", e.transcript.Status, len(e.transcriptText), phase, len(text))
	return errors.Join(errs...)
}

func (e *evidence) readLog() (text string, ending event.Event, err error) {
	var order event.Order
	var joined strings.Builder
	for i, entry := range e.log {
		if entry.Number != uint64(i+1) {
			return "", nil, fmt.Errorf("order: event %d of the log has the number %d", i+1, entry.Number)
		}
		if ending, err = entry.Event(); err != nil {
			return "", nil, err
		}
		if (ending.Type() == event.TypeRunStarted) != (i == 0) || ending.Type().IsEnding() != (i == len(e.log)-1) {
			return "", nil, fmt.Errorf("ending: event %d of %d is %s", i+1, len(e.log), ending.Type())
		}
		if err := order.Observe(ending); err != nil {
			return "", nil, fmt.Errorf("order: %w", err)
		}
		if content, ok := ending.(*event.TextMessageContent); ok {
			joined.WriteString(content.Delta)
		}
	}
	if ending == nil || len(order.Closing()) > 0 {
		return "", nil, errors.New("ending: the log is empty, or leaves a message open")
	}
	return joined.String(), ending, nil
}

func TestTheCheckerCatchesEachBrokenPromise(t *testing.T) {
	entries := func(events ...event.Event) (all []runlog.Entry) {
		for i, e := range events {
			data, err := event.Marshal(e)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, runlog.Entry{Number: uint64(i + 1), Data: data})
		}
		return all
	}
	start, end := &event.RunStarted{ThreadID: "t", RunID: "r"}, &event.RunFinished{ThreadID: "t", RunID: "r"}
	logOf := func(text string, endings ...event.Event) []runlog.Entry {
		return entries(append([]event.Event{
			start, &event.TextMessageStart{MessageID: "m"}, &event.TextMessageContent{MessageID: "m", Delta: text}, &event.TextMessageEnd{MessageID: "m"},
		}, endings...)...)
	}
	sound := func() *evidence {
		return &evidence{
			log: logOf("0\n1\n", end), readers: map[string][]runlog.Entry{"a": logOf("0\n1\n", end)}, output: "0\n1\n", starts: 1,
			status: v1alpha1.AgentRunStatus{Phase: v1alpha1.PhaseSucceeded, Conditions: []metav1.Condition{
				{Type: v1alpha1.ConditionFinished, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonSucceeded},
			}},
			transcript: httpapi.Run{Status: httpapi.StatusSucceeded}, transcriptText: "0\n1\n",
		}
	}
	if err := sound().check(); err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct {
		want  string
		spoil func(*evidence)
	}{
		{"order", func(e *evidence) { e.log = slices.Delete(e.log, 2, 3) }},
		{"order", func(e *evidence) { e.readers["a"] = slices.Delete(e.readers["a"], 2, 3) }},
		{"order", func(e *evidence) { e.readers["a"] = slices.Insert(e.readers["a"], 2, e.log[2]) }},
		{"order", func(e *evidence) { e.readers["a"] = logOf("other", end) }},
		{"order", func(e *evidence) { e.readers["a"] = e.log[:4] }},
		{"ending", func(e *evidence) { e.log = nil }},
		{"ending", func(e *evidence) { e.log = logOf("0\n1\n") }},
		{"ending", func(e *evidence) { e.log = logOf("0\n1\n", end, end) }},
		{"status", func(e *evidence) { e.status.Phase = v1alpha1.PhaseRunning }},
		{"status", func(e *evidence) { e.status.Conditions[0].Reason = "PodLost" }},
		{"starts", func(e *evidence) { e.starts = 2 }},
		{"starts", func(e *evidence) { e.starts = 0 }},
		{"output", func(e *evidence) { e.output += "2\n" }},
		{"output", func(e *evidence) { e.log = logOf("0\n0\n1\n", end) }},
		{"transcript", func(e *evidence) { e.transcriptText = "0\n" }},
		{"transcript", func(e *evidence) { e.transcript.Status = httpapi.StatusRunning }},
		{"survival", func(e *evidence) { e.log = logOf("0\n", event.Failf(event.CodePodLost, "lost")) }},
	} {
		e := sound()
		c.spoil(e)
		if err := e.check(); err == nil || !strings.Contains(err.Error(), c.want+":") {
			t.Errorf("case %d: got %v, want a complaint about %s", i, err, c.want)
		}
	}
}
