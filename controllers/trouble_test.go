package controllers

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTroubleOfAPod(t *testing.T) {
	agent := func(state corev1.ContainerState) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "agent", Image: "nope:1", State: state}}}
	}
	waits := func(reason string) corev1.PodStatus {
		return agent(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "kubelet's words"}})
	}
	condition := func(kind corev1.PodConditionType, status corev1.ConditionStatus, reason string) corev1.PodStatus {
		return corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: kind, Status: status, Reason: reason, Message: "the cluster's words"}}}
	}
	crashing := func(restarts int32) corev1.PodStatus {
		return corev1.PodStatus{Phase: corev1.PodPending, InitContainerStatuses: []corev1.ContainerStatus{{
			Name: "db", RestartCount: restarts,
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "no password"}},
		}}}
	}
	for name, c := range map[string]struct {
		status       corev1.PodStatus
		age          time.Duration
		deleted      bool
		reason, says string
		fatal        bool
	}{
		"starting":              {status: waits("PodInitializing")},
		"a pull that may pass":  {status: waits("ErrImagePull"), reason: "ImagePull", says: "nope:1"},
		"a pull that does not":  {status: waits("ImagePullBackOff"), age: 2 * time.Minute, reason: "ImageFailed", says: "imagePullSecrets", fatal: true},
		"a bad image name":      {status: waits("InvalidImageName"), reason: "ImageFailed", says: "kubelet's words", fatal: true},
		"a missing ConfigMap":   {status: waits("CreateContainerConfigError"), reason: "PodRefused", says: "kubelet's words"},
		"no room":               {status: condition(corev1.PodScheduled, corev1.ConditionFalse, "Unschedulable"), reason: "Unschedulable", says: "cluster's words"},
		"a service's crash":     {status: crashing(0), reason: "Starting", says: "no password"},
		"its third":             {status: crashing(2), reason: "InvalidSandbox", says: "no password", fatal: true},
		"out of memory":         {status: agent(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled"}}), reason: "OutOfMemory", says: "limits.memory", fatal: true},
		"pressure on the node":  {status: corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: "low on disk"}, reason: "Evicted", says: "low on disk", fatal: true},
		"a drain":               {status: condition(corev1.DisruptionTarget, corev1.ConditionTrue, "EvictionByEvictionAPI"), deleted: true, reason: "Evicted", says: "cluster's words", fatal: true},
		"a drain that gave up":  {status: condition(corev1.DisruptionTarget, corev1.ConditionTrue, "EvictionByEvictionAPI")},
		"a node that vanished":  {status: condition(corev1.DisruptionTarget, corev1.ConditionTrue, "DeletionByPodGC"), reason: "PodLost", says: "its node", fatal: true},
		"a pod that is deleted": {deleted: true, reason: "PodLost", says: "deleted", fatal: true},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.Now()}, Status: c.status}
		if c.deleted {
			pod.DeletionTimestamp = &pod.CreationTimestamp
		}
		got := troubleOf(pod, time.Now().Add(c.age))
		if got == nil {
			got = &trouble{}
		}
		if got.reason != c.reason || got.isFatal() != c.fatal || !strings.Contains(got.message, c.says) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
