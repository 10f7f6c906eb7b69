package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
)

// listen takes pods' reports while this controller leads, and makes up for those that it missed.
func (o *operator) listen(ctx context.Context) error {
	stop, err := o.Log.OnReport(func(pod runlog.Pod, data []byte) { o.takeReport(ctx, pod, data) })
	if err != nil {
		return err
	}
	defer stop() //nolint:errcheck // it fails only on a closed connection
	for {
		connection := o.Log.NextConnection()
		var again <-chan time.Time
		if err := o.catchUp(ctx); err != nil {
			log.FromContext(ctx).Info("Waiting for NATS", "error", err.Error())
			again = time.After(time.Second)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-connection:
		case <-again:
		}
	}
}

// catchUp also finds the runs that were deleted while no controller watched.
func (o *operator) catchUp(ctx context.Context) error {
	open, err := o.Log.OpenRuns(ctx)
	open = slices.DeleteFunc(open, func(id runlog.Run) bool { return o.Namespace != "" && id.Namespace != o.Namespace })
	for _, id := range open {
		if run, _ := getRun(ctx, o.client, id); run != nil && run.Status.Phase.Finished() {
			err = errors.Join(err, o.Log.Unmark(ctx, id)) // NATS has lost the first removal
		}
	}
	for _, run := range append(open, o.memory.all()...) {
		o.runs.wake(run)
	}
	for _, pod := range o.fleet.addresses() {
		o.askForReport(pod)
	}
	return err
}

func (o *operator) takeReport(ctx context.Context, pod runlog.Pod, data []byte) {
	var report control.Report
	if err := json.Unmarshal(data, &report); err != nil {
		log.FromContext(ctx).Error(err, "A pod's report cannot be read", "namespace", pod.Namespace, "pod", pod.Name)
		return
	}
	if report.Run.Namespace != pod.Namespace {
		report.Run = control.RunReport{} // a pod has no say in another namespace
	}
	sandbox, thread, known := o.fleet.noteReport(pod, report)
	if !known {
		return
	}
	if o.memory.knows(report.Run.Run) {
		o.memory.update(report.Run.Run, func(n *notes) { n.reportedBy = pod.Name })
		o.runs.wake(report.Run.Run)
	}
	key := runlog.Thread{Namespace: pod.Namespace, Key: thread}
	o.wakeEnded(key)
	o.wakeThread(key)
	o.fleet.wakeLine(sandbox)
	o.sandboxes.wakeAfter(sandbox, poolDelay)
}

func (o *operator) command(pod runlog.Pod, command control.Command) error {
	return o.Log.SendCommand(pod, event.JSON(command))
}

// askForReport ignores an error: it means that NATS is away, and catchUp asks again on its return.
func (o *operator) askForReport(pod runlog.Pod) { _ = o.command(pod, control.Command{}) }
