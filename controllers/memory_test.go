package controllers

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
)

func TestAThreadKeepsItsOrderAndIsForgottenWithItsRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		memory := newRunMemory()
		var runs []*v1alpha1.AgentRun
		for i := range rapid.IntRange(1, 8).Draw(t, "runs") {
			runs = append(runs, &v1alpha1.AgentRun{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), UID: types.UID(fmt.Sprint(-i))}, Spec: v1alpha1.AgentRunSpec{ThreadID: "t"},
			})
			memory.noteSeen(runs[i])
		}
		at := rapid.IntRange(0, len(runs)-1).Draw(t, "has a pod")
		withPod := runs[at]
		withPod.Status.Pod = "pod"
		memory.noteDeleted(withPod) // it holds its thread all the same
		runs = slices.Insert(slices.Delete(runs, at, at+1), 0, withPod)

		for len(runs) > 0 {
			if first, _ := memory.first(threadOf(withPod), runlog.Moment{}); first != idOf(runs[0]) {
				t.Fatalf("%s is first, want %s", first.Name, runs[0].Name)
			}
			at := rapid.IntRange(0, len(runs)-1).Draw(t, "finishes")
			if before, waits := memory.before(idOf(runs[at]), runlog.Moment{}); waits != (at > 0) || waits && before != idOf(runs[at-1]) {
				t.Fatalf("the run at %d waits for %q", at, before.Name)
			}
			memory.forget(idOf(runs[at]))
			runs = slices.Delete(runs, at, at+1)
		}
		if len(memory.runs)+len(memory.threads) > 0 {
			t.Errorf("%d runs and %d threads are left", len(memory.runs), len(memory.threads))
		}
	})
}
