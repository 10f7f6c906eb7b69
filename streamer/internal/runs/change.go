package runs

import (
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go/jetstream"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
)

// statusLag is how long a run's status may trail the ending in its log.
const statusLag = 5 * time.Second

func (r *Run) reference() *v1alpha1.AgentRun {
	return &v1alpha1.AgentRun{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}
}

type patch struct {
	Metadata struct {
		// UID cannot change, so the patch is refused if the name is another run's by now.
		UID         string            `json:"uid"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Answers map[string]v1alpha1.Answer `json:"answers,omitempty"`
		Cancel  bool                       `json:"cancel,omitempty"`
	} `json:"spec,omitzero"`
}

func (d *Directory) patch(ctx context.Context, run *Run, change patch) error {
	change.Metadata.UID = run.UID
	return d.kube.Patch(ctx, run.reference(), client.RawPatch(types.MergePatchType, event.JSON(change)))
}

// Cancel asks the controller to stop a run. For one that has ended or is gone, it does nothing.
func (d *Directory) Cancel(ctx context.Context, run *Run) error {
	if run.Finished {
		return nil
	}
	var change patch
	change.Spec.Cancel = true
	err := d.patch(ctx, run, change)
	if cause, ok := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid); ok && cause.Field == "metadata.uid" {
		return nil
	}
	return ignoreGone(err)
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

func ignoreMissingStream(err error) error {
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}

// DeleteThread removes a thread's AgentRuns, logs, checkpoints and transcript. The transcript goes
// last, so that a call which fails half way can be repeated.
func (d *Directory) DeleteThread(ctx context.Context, thread Thread) error {
	existing, err := backoff.Retry(ctx, func() ([]*Run, error) { return d.finishedRuns(ctx, thread) },
		backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(statusLag))
	if err != nil {
		return err
	}
	for _, run := range existing {
		if err := ignoreGone(d.kube.Delete(ctx, run.reference(), client.Preconditions{UID: new(types.UID(run.UID))})); err != nil {
			return err
		}
	}
	records, err := d.store.Runs(ctx, thread.key(), math.MaxInt64, math.MaxInt32)
	if err != nil {
		return err
	}
	for _, record := range records {
		if err := ignoreMissingStream(d.log.Purge(ctx, record.Log())); err != nil {
			return err
		}
	}
	if err := ignoreMissingStream(d.log.PurgeThread(ctx, thread.key())); err != nil {
		return err
	}
	return d.store.DeleteThread(ctx, thread.key())
}

// finishedRuns returns a thread's AgentRuns once all are stored, and the controller is done with them.
func (d *Directory) finishedRuns(ctx context.Context, thread Thread) ([]*Run, error) {
	busy := func(run *Run) error {
		return httpapi.Problemf(http.StatusConflict, "Run %s of this thread has not finished. Cancel it or wait for it, then delete the thread.", run.Name)
	}
	all, err := d.live(ctx, thread.Namespace, thread.Sandbox)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	open, err := d.unended(ctx, all, thread.holds)
	if err != nil {
		return nil, backoff.Permanent(err)
	} else if len(open) > 0 {
		return nil, backoff.Permanent(busy(open[0].run))
	}
	var existing []*Run
	for _, run := range all {
		if run.ThreadID != thread.ID {
			continue
		} else if !run.Finished {
			return nil, busy(run)
		}
		existing = append(existing, run)
	}
	return existing, nil
}
