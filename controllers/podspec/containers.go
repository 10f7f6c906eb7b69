package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
)

// The names of runwire's own containers.
const (
	InstallContainer = "install"
	SidecarContainer = "sidecar"
	AgentContainer   = "agent"
)

const (
	program = "runwire-pod"
	// serviceStartSeconds is how long a service may take to get ready before it is restarted.
	serviceStartSeconds = 300
)

func installContainer(spec *v1alpha1.SandboxSpec, settings Settings) corev1.Container {
	c := ownContainer(InstallContainer, settings, "install", sharedDir)
	if spec.Tools.CodeMode.Enabled {
		c.Command = append(c.Command, "runwire-code")
	}
	c.VolumeMounts = []corev1.VolumeMount{{Name: sharedVolume, MountPath: sharedDir}}
	return c
}

func sidecarContainer(settings Settings) corev1.Container {
	c := ownContainer(SidecarContainer, settings, "sidecar",
		"--config", configDir, "--state", stateDir, "--workspace", event.Workspace, "--home", homeDir, "--socket", socketPath)
	c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	c.VolumeMounts = append(sharedMounts(),
		corev1.VolumeMount{Name: configVolume, MountPath: configDir, ReadOnly: true},
		corev1.VolumeMount{Name: stateVolume, MountPath: stateDir})
	return c
}

func ownContainer(name string, settings Settings, args ...string) corev1.Container {
	c := corev1.Container{
		Name: name, Image: settings.Image, ImagePullPolicy: settings.PullPolicy,
		Command:   append([]string{program}, args...),
		Resources: settings.SidecarResources, SecurityContext: restricted(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	c.SecurityContext.ReadOnlyRootFilesystem = new(true)
	return c
}

func agentContainer(spec *v1alpha1.SandboxSpec, settings Settings) corev1.Container {
	env := withDefaults(spec.Env, outboundEnv(settings.OutboundOf(spec)), func(v corev1.EnvVar) string { return v.Name })
	return corev1.Container{
		Name: AgentContainer, Image: spec.Image, ImagePullPolicy: spec.Pod.ImagePullPolicy,
		Command:    []string{binDir + "/" + program, "shim", "--socket", socketPath, "--workspace", event.Workspace},
		WorkingDir: event.Workspace,
		Env:        slices.Concat([]corev1.EnvVar{{Name: "HOME", Value: homeDir}}, env),
		VolumeMounts: slices.Concat(sharedMounts(),
			[]corev1.VolumeMount{{Name: sharedVolume, SubPath: "bin", MountPath: binDir, ReadOnly: true}},
			spec.Pod.VolumeMounts),
		Resources: spec.Pod.Resources, SecurityContext: restricted(),
	}
}

// serviceContainers are native sidecars, as the kubelet starts the next container only once
// such a one has passed its startup probe.
func serviceContainers(services []v1alpha1.Service) []corev1.Container {
	containers := make([]corev1.Container, len(services))
	for i, service := range services {
		containers[i] = corev1.Container{
			Name: service.Name, Image: service.Image, Command: service.Command, Args: service.Args, Env: service.Env,
			Resources: service.Resources, VolumeMounts: service.VolumeMounts, StartupProbe: startupProbe(service),
			RestartPolicy: new(corev1.ContainerRestartPolicyAlways), SecurityContext: restricted(),
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		}
		containers[i].SecurityContext.RunAsUser = service.RunAsUser
	}
	return containers
}

func startupProbe(service v1alpha1.Service) *corev1.Probe {
	probe := service.ReadinessProbe.DeepCopy()
	if probe == nil {
		if service.Port == 0 {
			return nil
		}
		probe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(service.Port)}}}
	}
	// A readiness probe's thresholds would kill a slow service, or be refused, on a startup probe.
	probe.PeriodSeconds = max(probe.PeriodSeconds, 1)
	probe.SuccessThreshold = 1
	probe.FailureThreshold = max(probe.FailureThreshold, serviceStartSeconds/probe.PeriodSeconds)
	return probe
}

func restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}
