// Package scene lets a test act as a user of runwire in local mode. Its agent is sh, so a
// prompt is a script.
package scene

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	runwire "runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/test/expect"
)

// SandboxName is that of a scene's Sandbox.
const SandboxName = "app"

// Scene is one test's namespace.
type Scene struct {
	*localtest.Runwire
	T         testing.TB
	Namespace string
}

// New returns a scene with a namespace of its own.
func New(t testing.TB, instance *localtest.Runwire) *Scene {
	t.Helper()
	return &Scene{Runwire: instance, T: t, Namespace: instance.Namespace(t)}
}

// Must fails the test on an error.
func (s *Scene) Must(err error) {
	s.T.Helper()
	expect.NoError(s.T, err)
}

// API returns a client of the HTTP API for the scene's namespace.
func (s *Scene) API() *runwire.Client {
	return &runwire.Client{URL: s.URL, Token: s.Token, Namespace: s.Namespace}
}

func (s *Scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: name}
}

// Sandbox creates the scene's Sandbox.
func (s *Scene) Sandbox(edits ...func(*v1alpha1.SandboxSpec)) *v1alpha1.Sandbox {
	s.T.Helper()
	sandbox := &v1alpha1.Sandbox{ObjectMeta: s.meta(SandboxName), Spec: v1alpha1.SandboxSpec{
		Image: "any", Harness: v1alpha1.Harness{Name: "command", Command: []string{"sh"}},
	}}
	for _, edit := range edits {
		edit(&sandbox.Spec)
	}
	s.Must(s.Client.Create(s.T.Context(), sandbox))
	return sandbox
}

// Secret creates a Secret with one key.
func (s *Scene) Secret(name, key, value string) *corev1.Secret {
	s.T.Helper()
	secret := &corev1.Secret{ObjectMeta: s.meta(name), Data: map[string][]byte{key: []byte(value)}}
	s.Must(s.Client.Create(s.T.Context(), secret))
	return secret
}

// Edit changes an object by a merge patch.
func (s *Scene) Edit(object client.Object, edit func()) {
	s.T.Helper()
	before := object.DeepCopyObject().(client.Object)
	edit()
	s.Must(s.Client.Patch(s.T.Context(), object, client.MergeFrom(before)))
}

// Pods lists the scene's pods.
func (s *Scene) Pods() []corev1.Pod {
	s.T.Helper()
	var pods corev1.PodList
	s.Must(s.Client.List(s.T.Context(), &pods, client.InNamespace(s.Namespace)))
	return pods.Items
}

// DeletePod deletes a pod gracefully, and does not wait.
func (s *Scene) DeletePod(name string) {
	s.T.Helper()
	s.Must(client.IgnoreNotFound(s.Client.Delete(s.T.Context(), &corev1.Pod{ObjectMeta: s.meta(name)})))
}

// Eventually waits until done is true. If it never is, the test fails with the state of the shown objects.
func (s *Scene) Eventually(what string, done func() bool, shown ...any) {
	s.T.Helper()
	expect.Eventually(s.T, what, done, shown...)
}

// AwaitSandbox waits for a reason of the Ready condition about the Sandbox's latest spec, and returns its message.
func (s *Scene) AwaitSandbox(sandbox *v1alpha1.Sandbox, reason string) (message string) {
	s.T.Helper()
	s.Eventually("the Sandbox to be "+reason, func() bool {
		s.Must(s.Client.Get(s.T.Context(), client.ObjectKeyFromObject(sandbox), sandbox))
		ready := meta.FindStatusCondition(sandbox.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != sandbox.Generation {
			return false
		}
		message = ready.Message
		return ready.Reason == reason
	}, &sandbox.Status)
	return message
}
