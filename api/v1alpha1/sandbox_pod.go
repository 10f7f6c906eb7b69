package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Pod holds what a Sandbox may set on its pods. Each field means what it does on a Pod.
type Pod struct {
	// labels are added to each pod.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('runwire.dev/'))",message="labels under runwire.dev/ are runwire's own"
	Labels map[string]string `json:"labels,omitempty"`

	// annotations are added to each pod.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// resources are the requests and limits of the agent's container.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// imagePullPolicy is that of the agent's container.
	// +optional
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`

	// imagePullSecrets name the Secrets for pulling the pod's images.
	// +optional
	// +listType=atomic
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// runtimeClassName picks a container runtime, such as gVisor or Kata.
	// +optional
	RuntimeClassName ObjectName `json:"runtimeClassName,omitempty"`

	// priorityClassName sets the pod's priority.
	// +optional
	PriorityClassName ObjectName `json:"priorityClassName,omitempty"`

	// nodeSelector limits the pod to nodes with these labels.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// affinity holds the pod's other scheduling rules.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// tolerations let the pod onto tainted nodes.
	// +optional
	// +listType=atomic
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// volumes are added to the pod, for volumeMounts and services.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(v, !v.name.startsWith('runwire-'))",message="names that start with runwire- are runwire's own"
	Volumes []corev1.Volume `json:"volumes,omitempty"`

	// volumeMounts put those volumes into the agent's container, such as for a package cache.
	// +optional
	VolumeMounts VolumeMounts `json:"volumeMounts,omitempty"`

	// services run beside the agent, such as a test database, and are reached on localhost.
	// They start in order, and all are ready before setup runs.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	Services []Service `json:"services,omitempty"`
}

// VolumeMounts are mounts of a Sandbox's own volumes.
//
// +listType=atomic
// +kubebuilder:validation:MaxItems=32
// +kubebuilder:validation:XValidation:rule="self.all(m, !m.name.startsWith('runwire-'))",message="volumes whose names start with runwire- are runwire's own"
// +kubebuilder:validation:XValidation:rule="self.all(m, m.mountPath != '/workspace' && !m.mountPath.startsWith('/workspace/') && !m.mountPath.startsWith('/runwire'))",message="nothing can be mounted in /workspace, where its changes would be missed, or in /runwire"
type VolumeMounts []corev1.VolumeMount

// Service is a container beside the agent. It runs without root and without capabilities.
type Service struct {
	// name is the container's name.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="!(self in ['agent', 'sidecar', 'install'])",message="agent, sidecar and install are runwire's own containers"
	Name string `json:"name"`

	// image is the container's image.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image"`

	// command replaces the image's entrypoint.
	// +optional
	// +listType=atomic
	Command []string `json:"command,omitempty"`

	// args replace the image's arguments.
	// +optional
	// +listType=atomic
	Args []string `json:"args,omitempty"`

	// env is the container's environment.
	// +optional
	// +listType=map
	// +listMapKey=name
	Env []corev1.EnvVar `json:"env,omitempty"`

	// port is the TCP port that the service listens on. Without a readinessProbe, the service
	// is ready once this port takes connections on the pod's address.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`

	// readinessProbe says when the service is ready. Without it or port, that is once it starts.
	// +optional
	ReadinessProbe *corev1.Probe `json:"readinessProbe,omitempty"`

	// runAsUser is the container's user id. The default is 1000.
	// +optional
	// +kubebuilder:validation:Minimum=1
	RunAsUser *int64 `json:"runAsUser,omitempty"`

	// resources are the container's requests and limits.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// volumeMounts put volumes of pod.volumes into the container.
	// +optional
	VolumeMounts VolumeMounts `json:"volumeMounts,omitempty"`
}
