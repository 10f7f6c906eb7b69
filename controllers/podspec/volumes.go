package podspec

import (
	corev1 "k8s.io/api/core/v1"

	"runwire.dev/runwire/event"
)

// Only the sidecar mounts the last two, which hold credentials.
const (
	sharedVolume = "runwire-shared"
	configVolume = "runwire-config"
	stateVolume  = "runwire-state"
)

const (
	homeDir    = "/home/agent"
	sharedDir  = "/runwire/shared"
	binDir     = "/runwire/bin"
	runDir     = "/runwire/run"
	configDir  = "/runwire/config"
	stateDir   = "/runwire/state"
	socketPath = runDir + "/shim.sock"
)

func volumes(secretName string) []corev1.Volume {
	return []corev1.Volume{
		{Name: sharedVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{Name: stateVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{Name: configVolume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secretName, DefaultMode: new(int32(0o440))}}},
	}
}

// sharedMounts are folders that the install container made. An emptyDir itself belongs to root,
// and git refuses to work in a folder of another user.
func sharedMounts() []corev1.VolumeMount {
	return []corev1.VolumeMount{
		{Name: sharedVolume, SubPath: "workspace", MountPath: event.Workspace},
		{Name: sharedVolume, SubPath: "home", MountPath: homeDir},
		{Name: sharedVolume, SubPath: "run", MountPath: runDir},
	}
}
