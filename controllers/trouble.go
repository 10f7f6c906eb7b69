package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/controllers/podspec"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
)

const (
	// pullPatience gives the kubelet four tries at an image, for a registry that only stumbled.
	pullPatience = 90 * time.Second
	// maxStartFailures is how often a container of a pod that is not up yet may crash.
	maxStartFailures = 3
)

// trouble is why a run or a pod does not get on. With a code it is final; without, it may pass.
type trouble struct {
	reason, message string
	code            event.Code
}

func waiting(reason, format string, args ...any) *trouble {
	return &trouble{reason: reason, message: fmt.Sprintf(format, args...)}
}

func fatal(code event.Code, format string, args ...any) *trouble {
	return failed(event.Failf(code, format, args...))
}

func failed(failure *event.RunError) *trouble {
	return &trouble{reason: reasonOf(failure.Code), message: failure.Message, code: failure.Code}
}

func (t *trouble) isFatal() bool { return t != nil && t.code != "" }

func (t *trouble) failure() *event.RunError { return &event.RunError{Code: t.code, Message: t.message} }

// reasonOf turns setup_failed into SetupFailed.
func reasonOf(code event.Code) string {
	var reason strings.Builder
	for word := range strings.FieldsFuncSeq(string(code), func(r rune) bool { return r < 'a' || r > 'z' }) {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return cmp.Or(reason.String(), "Failed")
}

// troubleOf reads from a pod's status why it cannot serve, or returns nil.
func troubleOf(pod *corev1.Pod, now time.Time) *trouble {
	if t := endOf(pod); t != nil {
		return t
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return waiting(v1alpha1.ReasonUnschedulable, "No node can take pod %s yet: %s", pod.Name, c.Message)
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if t := startTroubleOf(pod, c, now); t != nil {
			return t
		}
	}
	return nil
}

// endOf says why a pod has stopped or is stopping.
func endOf(pod *corev1.Pod) *trouble {
	if pod.Status.Reason == "Evicted" {
		return fatal(event.CodeEvicted, "Pod %s was evicted: %s", pod.Name, pod.Status.Message)
	}
	for _, c := range pod.Status.Conditions {
		if c.Type != corev1.DisruptionTarget || c.Status != corev1.ConditionTrue {
			continue
		}
		if c.Reason == "DeletionByPodGC" || c.Reason == "DeletionByTaintManager" {
			return fatal(event.CodePodLost, "Pod %s was lost with its node %s: %s", pod.Name, pod.Spec.NodeName, c.Message)
		}
		// An eviction marks the pod first, and may then not go through.
		if pod.DeletionTimestamp != nil || hasStopped(pod) {
			return fatal(event.CodeEvicted, "Pod %s was evicted: %s", pod.Name, c.Message)
		}
	}
	if pod.DeletionTimestamp != nil {
		return fatal(event.CodePodLost, "Pod %s was deleted.", pod.Name)
	}
	for _, c := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		end := c.State.Terminated
		switch {
		case end == nil:
		case c.Name == podspec.AgentContainer && end.Reason == "OOMKilled":
			return failed(control.OutOfMemory())
		case c.Name == podspec.AgentContainer && end.Reason == "StartError":
			return fatal(event.CodeImageFailed, "The image %s did not start: %s", c.Image, end.Message)
		case c.Name == podspec.AgentContainer, c.Name == podspec.InstallContainer && end.ExitCode != 0:
			return fatal(event.CodePodLost, "Container %s of pod %s %s", c.Name, pod.Name, describeExit(end))
		}
	}
	if hasStopped(pod) {
		return fatal(event.CodePodLost, "Pod %s has stopped. %s %s", pod.Name, pod.Status.Reason, pod.Status.Message)
	}
	return nil
}

func hasStopped(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func startTroubleOf(pod *corev1.Pod, c corev1.ContainerStatus, now time.Time) *trouble {
	if crash := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); crash != nil &&
		c.Name != podspec.InstallContainer && c.State.Running == nil && pod.Status.Phase == corev1.PodPending {
		message := fmt.Sprintf("Container %s of pod %s does not stay up: it %s", c.Name, pod.Name, describeExit(crash))
		if c.RestartCount+1 >= maxStartFailures {
			return fatal(event.CodeInvalidSandbox, "%s", message)
		}
		return waiting(v1alpha1.ReasonStarting, "%s", message)
	}
	state := c.State.Waiting
	if state == nil {
		return nil
	}
	switch state.Reason {
	case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "InvalidImageName", "ErrImageNeverPull":
		message := fmt.Sprintf("The image %s cannot be pulled. Check its name and the Sandbox's pod.imagePullSecrets. %s", c.Image, state.Message)
		started := cmp.Or(pod.Status.StartTime, &pod.CreationTimestamp)
		if state.Reason == "InvalidImageName" || state.Reason == "ErrImageNeverPull" || now.Sub(started.Time) > pullPatience {
			return fatal(event.CodeImageFailed, "%s", message)
		}
		return waiting(v1alpha1.ReasonImagePull, "%s", message)
	case "CreateContainerConfigError", "CreateContainerError":
		return waiting(v1alpha1.ReasonPodRefused, "Container %s of pod %s cannot be created: %s", c.Name, pod.Name, state.Message)
	}
	return nil
}

func describeExit(end *corev1.ContainerStateTerminated) string {
	return strings.TrimSpace(fmt.Sprintf("exited with status %d (%s). %s", end.ExitCode, end.Reason, end.Message))
}
