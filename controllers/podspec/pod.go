// Package podspec builds a Sandbox's Kubernetes objects. It calls no API.
package podspec

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/control"
)

// Settings are what an install adds to every Sandbox.
type Settings struct {
	// Image holds runwire-pod, git and ssh.
	Image            string
	PullPolicy       corev1.PullPolicy
	PullSecrets      []corev1.LocalObjectReference
	SidecarResources corev1.ResourceRequirements
	// NATSURL is NATS as pods reach it, and NATSEgress the rule that lets them.
	NATSURL    string
	NATSEgress networkingv1.NetworkPolicyEgressRule
	// ProxyEgress is the rule that lets pods reach the proxy of Outbound.
	Outbound    control.Outbound
	ProxyEgress networkingv1.NetworkPolicyEgressRule
}

const (
	userID = 1000
	// graceSeconds is the sidecar's time to store the patch, the checkpoint and the ending.
	graceSeconds = 60
)

// Pod returns the pod with the given name. Its sidecar reads a Secret of the same name.
func Pod(sandbox *v1alpha1.Sandbox, name string, settings Settings) *corev1.Pod {
	options := sandbox.Spec.Pod
	pod := &corev1.Pod{
		ObjectMeta: ownedMeta(sandbox, name),
		Spec: corev1.PodSpec{
			InitContainers: slices.Concat(
				[]corev1.Container{installContainer(&sandbox.Spec, settings), sidecarContainer(settings)},
				serviceContainers(options.Services)),
			Containers: []corev1.Container{agentContainer(&sandbox.Spec, settings)},
			Volumes:    slices.Concat(volumes(name), options.Volumes),

			// A prompt is given once, so an agent's container that stops stays stopped.
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: new(int64(graceSeconds)),
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(userID)), RunAsGroup: new(int64(userID)), FSGroup: new(int64(userID)),
				FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
				SeccompProfile:      &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},

			ImagePullSecrets:  withDefaults(options.ImagePullSecrets, settings.PullSecrets, func(r corev1.LocalObjectReference) string { return r.Name }),
			PriorityClassName: string(options.PriorityClassName),
			NodeSelector:      options.NodeSelector,
			Affinity:          options.Affinity,
			Tolerations:       options.Tolerations,
		},
	}
	if options.RuntimeClassName != "" {
		pod.Spec.RuntimeClassName = new(string(options.RuntimeClassName))
	}
	maps.Copy(pod.Labels, options.Labels)
	pod.Annotations = map[string]string{"kubectl.kubernetes.io/default-container": AgentContainer}
	maps.Copy(pod.Annotations, options.Annotations)
	return pod.DeepCopy()
}

// withDefaults puts before own those defaults whose name it lacks.
func withDefaults[T any](own, defaults []T, name func(T) string) []T {
	return append(slices.DeleteFunc(slices.Clone(defaults), func(d T) bool {
		return slices.ContainsFunc(own, func(o T) bool { return name(o) == name(d) })
	}), own...)
}

// Secret returns the Secret that holds a pod's configuration, and goes when the pod does.
func Secret(pod *corev1.Pod, key string, config []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name,
			Labels:          map[string]string{v1alpha1.LabelSandbox: pod.Labels[v1alpha1.LabelSandbox]},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)}},
		},
		Immutable: new(true),
		Data:      map[string][]byte{key: config},
	}
}

func ownedMeta(sandbox *v1alpha1.Sandbox, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: sandbox.Namespace, Name: name,
		Labels: map[string]string{v1alpha1.LabelSandbox: sandbox.Name, "app.kubernetes.io/managed-by": "runwire"},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "Sandbox", Name: sandbox.Name, UID: sandbox.UID, Controller: new(true),
		}},
	}
}
