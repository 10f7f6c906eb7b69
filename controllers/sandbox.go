package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"runwire.dev/runwire/api/v1alpha1"
)

const (
	// The wait after a pod of the pool fails doubles from the first value to the second.
	minPoolBackoff = 2 * time.Second
	maxPoolBackoff = 5 * time.Minute
)

type sandboxReconciler struct {
	*operator
	events   events.EventRecorder
	setbacks sync.Map // client.ObjectKey to *setback
}

// setback counts the pods of one revision that have failed to get warm, one after the other.
type setback struct {
	revision string
	count    int
	why      *trouble
	at       time.Time
}

func (s *setback) note(why *trouble) { s.count, s.why, s.at = s.count+1, why, time.Now() }

func (s *setback) waitLeft() time.Duration {
	if s.count == 0 {
		return 0
	}
	return time.Until(s.at.Add(min(minPoolBackoff<<min(s.count-1, 16), maxPoolBackoff)))
}

// Reconcile keeps a Sandbox's NetworkPolicy and pool, and removes the pods that nothing needs.
func (r *sandboxReconciler) Reconcile(ctx context.Context, key client.ObjectKey) (reconcile.Result, error) {
	sandbox := new(v1alpha1.Sandbox)
	if err := r.client.Get(ctx, key, sandbox); apierrors.IsNotFound(err) || sandbox.DeletionTimestamp != nil {
		// Kubernetes collects its pods and its policy.
		r.blueprints.forget(key)
		r.setbacks.Delete(key)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	b, err := r.blueprints.of(ctx, sandbox)
	if err != nil {
		return reconcile.Result{}, err
	}
	policyErr := r.ensureNetworkPolicy(ctx, sandbox)
	refused := refusal(policyErr)
	if refused == nil && policyErr != nil {
		return reconcile.Result{}, policyErr
	}

	s := r.setbackOf(b)
	c := r.fleet.review(ctx, b, s, r.abandoned(ctx, b))
	err = r.carryOut(ctx, b, s, c)
	err = errors.Join(err, r.saveStatus(ctx, sandbox, c, cmp.Or(refused, b.missing, s.why, c.trouble)))
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: c.again}, nil
}

func (r *sandboxReconciler) setbackOf(b *blueprint) *setback {
	if s, ok := r.setbacks.Load(b.key()); ok && s.(*setback).revision == b.revision {
		return s.(*setback)
	}
	s := &setback{revision: b.revision}
	r.setbacks.Store(b.key(), s)
	return s
}

func (r *sandboxReconciler) carryOut(ctx context.Context, b *blueprint, s *setback, c *chores) error {
	errs := []error{r.deletePods(ctx, c.retire...)}
	for pod, thread := range c.label {
		errs = append(errs, r.labelPod(ctx, pod, thread))
	}
	var refused *trouble
	for _, pod := range c.create {
		err := r.createPod(ctx, b, pod)
		if why := refusal(err); why != nil {
			refused, err = why, nil
		}
		errs = append(errs, err)
	}
	if refused != nil {
		s.note(refused)
		c.lookAgainIn(s.waitLeft())
	}
	return errors.Join(append(errs, r.mendSecrets(ctx, b, c.silent))...)
}

// mendSecrets creates the Secrets of pods whose controller died between the two writes.
func (r *sandboxReconciler) mendSecrets(ctx context.Context, b *blueprint, pods []*corev1.Pod) error {
	for _, pod := range pods {
		_, err := r.secretMetadata(ctx, client.ObjectKeyFromObject(pod))
		if apierrors.IsNotFound(err) {
			err = r.createPodSecret(ctx, b, pod)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *sandboxReconciler) saveStatus(ctx context.Context, before *v1alpha1.Sandbox, c *chores, t *trouble) error {
	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: before.Generation}
	switch {
	case t != nil:
		ready.Reason, ready.Message = t.reason, printable(t.message, maxMessageBytes)
	case c.warm < c.wanted:
		ready.Reason, ready.Message = v1alpha1.ReasonWarming, fmt.Sprintf("%d of %d pods are warm. Runs can start meanwhile.", c.warm, c.wanted)
	default:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, v1alpha1.ReasonReady, "Runs can start."
	}
	sandbox := before.DeepCopy()
	status := &sandbox.Status
	status.ObservedGeneration, status.Warm, status.Pods = sandbox.Generation, int32(c.warm), int32(c.pods)
	status.Selector = fmt.Sprintf("%s=%s,!%s", v1alpha1.LabelSandbox, sandbox.Name, v1alpha1.LabelThread)
	meta.SetStatusCondition(&status.Conditions, ready)
	if equality.Semantic.DeepEqual(before.Status, *status) {
		return nil
	}
	if err := r.client.Status().Update(ctx, sandbox); apierrors.IsConflict(err) {
		c.lookAgainIn(poolDelay)
		return nil
	} else if err != nil {
		return client.IgnoreNotFound(err)
	}
	// The next pass may compare with a cache that lacks this write.
	c.lookAgainIn(time.Second)
	if old := meta.FindStatusCondition(before.Status.Conditions, ready.Type); t != nil && (old == nil || old.Reason != ready.Reason) {
		record(r.events, sandbox, ready)
	}
	return nil
}
