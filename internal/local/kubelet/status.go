package kubelet

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// update changes the pod's state, and has it reported. No container waits for the API server.
func (w *worker) update(change func()) {
	w.state.Lock()
	defer w.state.Unlock()
	change()
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// report writes the newest status until it has written the last one.
func (w *worker) report(ctx context.Context) {
	started := metav1.Now()
	var last corev1.PodStatus
	for {
		select {
		case <-w.changed:
		case <-ctx.Done():
			return
		}
		status, finished := w.status(last.Conditions)
		status.StartTime, last = &started, status
		err := w.patchStatus(ctx, status)
		if podIsGone(err) || err == nil && finished {
			return
		}
		if err != nil {
			w.warn(ctx, "report on", err)
			time.AfterFunc(time.Second, func() { w.update(func() {}) })
		}
	}
}

// podIsGone also covers a pod that is being deleted, or whose name another has taken.
func podIsGone(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsInvalid(err)
}

func (w *worker) patchStatus(ctx context.Context, status corev1.PodStatus) error {
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   corev1.PodStatus  `json:"status"`
	}{metav1.ObjectMeta{UID: w.pod.UID}, status})
	if err == nil {
		_, err = w.client.CoreV1().Pods(w.pod.Namespace).Patch(ctx, w.pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}

func (w *worker) status(before []corev1.PodCondition) (status corev1.PodStatus, finished bool) {
	w.state.Lock()
	defer w.state.Unlock()
	status = corev1.PodStatus{Phase: w.phase(), HostIP: nodeIP, PodIP: nodeIP, InitContainerStatuses: statuses(w.init), ContainerStatuses: statuses(w.main)}
	ready := !slices.ContainsFunc(w.containers(), func(c *container) bool {
		return !c.status.Ready && (c.isSidecar() || slices.Contains(w.main, c))
	})
	for i, kind := range []corev1.PodConditionType{corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
		if ready || kind == corev1.PodInitialized && w.initialized {
			condition.Status = corev1.ConditionTrue
		}
		if before != nil && before[i].Status == condition.Status {
			condition = before[i]
		}
		status.Conditions = append(status.Conditions, condition)
	}
	return status, w.finished
}

func (w *worker) phase() corev1.PodPhase {
	switch {
	case w.finished && slices.ContainsFunc(w.main, func(c *container) bool {
		return c.status.State.Terminated == nil || c.status.State.Terminated.ExitCode != 0
	}):
		return corev1.PodFailed
	case w.finished:
		return corev1.PodSucceeded
	case slices.ContainsFunc(w.main, func(c *container) bool { return c.status.State.Waiting != nil }):
		return corev1.PodPending
	}
	return corev1.PodRunning
}

func statuses(containers []*container) (all []corev1.ContainerStatus) {
	for _, c := range containers {
		all = append(all, c.status)
	}
	return all
}
