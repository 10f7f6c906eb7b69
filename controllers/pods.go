package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/controllers/podspec"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
)

// createPod creates a pod that the fleet has added, behind its NetworkPolicy.
func (o *operator) createPod(ctx context.Context, b *blueprint, planned *corev1.Pod) error {
	pod := planned.DeepCopy()
	err := o.ensureNetworkPolicy(ctx, b.sandbox)
	if err == nil {
		err = o.client.Create(ctx, pod)
	}
	if err != nil {
		o.fleet.mu.Lock()
		o.fleet.remove(addressOf(pod))
		o.fleet.mu.Unlock()
		return err
	}
	if err := o.createPodSecret(ctx, b, pod); err != nil {
		return errors.Join(err, o.deletePods(ctx, pod))
	}
	return nil
}

func (o *operator) createPodSecret(ctx context.Context, b *blueprint, pod *corev1.Pod) error {
	// These do not expire, as they allow only the pod's own two subjects.
	creds, err := o.Authority.Sign(runlog.PodRights(addressOf(pod)), time.Time{})
	if err != nil {
		return err
	}
	config, err := json.Marshal(control.PodConfig{
		Pod: addressOf(pod), NATSURL: o.Pods.NATSURL, Credentials: creds,
		Warm: pod.Labels[v1alpha1.LabelThread] == "", Sandbox: b.config, Outbound: o.Pods.OutboundOf(&b.sandbox.Spec),
	})
	if err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(o.client.Create(ctx, podspec.Secret(pod, control.ConfigFile, config)))
}

// refusal explains an API server's "no" to one of a Sandbox's objects. It is nil for other errors.
func refusal(err error) *trouble {
	switch {
	case apierrors.IsInvalid(err), apierrors.IsRequestEntityTooLargeError(err):
		return fatal(event.CodeInvalidSandbox, "Kubernetes refused what the Sandbox describes; correct the Sandbox. %v", err)
	case apierrors.IsForbidden(err):
		return waiting(v1alpha1.ReasonPodRefused, "Kubernetes does not allow a pod just now: %v", err)
	}
	return nil
}

func (o *operator) deletePods(ctx context.Context, pods ...*corev1.Pod) error {
	var errs []error
	for _, pod := range pods {
		err := client.IgnoreNotFound(o.client.Delete(ctx, pod.DeepCopy()))
		errs = append(errs, err)
		o.fleet.mu.Lock()
		if m := o.fleet.members[addressOf(pod)]; m != nil {
			m.retiring = err == nil
		}
		o.fleet.mu.Unlock()
	}
	return errors.Join(errs...)
}

func (o *operator) labelPod(ctx context.Context, pod *corev1.Pod, thread string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, v1alpha1.LabelThread, thread)
	return client.IgnoreNotFound(o.client.Patch(ctx, pod.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
}

func (o *operator) ensureNetworkPolicy(ctx context.Context, sandbox *v1alpha1.Sandbox) error {
	want, have := podspec.NetworkPolicy(sandbox, o.Pods), new(networkingv1.NetworkPolicy)
	key := client.ObjectKeyFromObject(want)
	err := o.client.Get(ctx, key, have)
	if apierrors.IsNotFound(err) {
		if err = o.client.Create(ctx, want.DeepCopy()); !apierrors.IsAlreadyExists(err) {
			return err
		}
		err = o.api.Get(ctx, key, have)
	}
	if err != nil || equality.Semantic.DeepEqual(have.Spec, want.Spec) && equality.Semantic.DeepEqual(have.OwnerReferences, want.OwnerReferences) {
		return err
	}
	have.Spec, have.OwnerReferences, have.Labels = want.Spec, want.OwnerReferences, want.Labels
	return o.client.Update(ctx, have)
}
