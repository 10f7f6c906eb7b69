package controllers

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
)

const (
	runWorkers     = 32
	sandboxWorkers = 4
	// maxRetryDelay is short, as users wait on what a reconcile has to say.
	maxRetryDelay = 5 * time.Second
	// poolDelay gathers changes, and keeps a Sandbox's bookkeeping out of the way of runs that start.
	poolDelay = 200 * time.Millisecond
)

// waker lets any goroutine add to a controller's queue. It is a source of that controller.
type waker[Key comparable] struct {
	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[Key]
	early []Key
}

func (w *waker[Key]) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[Key]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = queue
	for _, key := range w.early {
		queue.Add(key)
	}
	w.early = nil
	return nil
}

func (w *waker[Key]) wake(key Key) { w.wakeAfter(key, 0) }

func (w *waker[Key]) wakeAfter(key Key, delay time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue == nil {
		w.early = append(w.early, key)
		return
	}
	w.queue.AddAfter(key, delay)
}

// onChange calls changed for each create, update and delete.
func onChange[Key comparable](changed func(ctx context.Context, object client.Object, deleted bool)) handler.TypedEventHandler[client.Object, Key] {
	type queue = workqueue.TypedRateLimitingInterface[Key]
	return handler.TypedFuncs[client.Object, Key]{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, _ queue) { changed(ctx, e.Object, false) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, _ queue) {
			// After a break in the watch, a name that was used again shows as an update.
			if e.ObjectOld.GetUID() != e.ObjectNew.GetUID() {
				changed(ctx, e.ObjectOld, true)
			}
			changed(ctx, e.ObjectNew, false)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, _ queue) { changed(ctx, e.Object, true) },
	}
}

func queueOptions[Key comparable](workers int) controller.TypedOptions[Key] {
	return controller.TypedOptions[Key]{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[Key](10*time.Millisecond, maxRetryDelay),
	}
}

// watchRuns keys the queue by UID too, so that a deleted run is ended apart from its name's heir.
func watchRuns(mgr manager.Manager, r *runReconciler) error {
	return builder.TypedControllerManagedBy[runlog.Run](mgr).Named("agentrun").
		WithOptions(queueOptions[runlog.Run](runWorkers)).
		WatchesRawSource(&r.runs).
		Watches(&v1alpha1.AgentRun{}, onChange[runlog.Run](r.runChanged)).
		Watches(&corev1.Pod{}, onChange[runlog.Run](r.podChanged)).
		Watches(&v1alpha1.Sandbox{}, onChange[runlog.Run](r.sandboxChanged), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesMetadata(&corev1.Secret{}, onChange[runlog.Run](r.secretChanged)).
		Complete(r)
}

// watchSandboxes adds only what watchRuns lacks, as its handlers wake both controllers.
func watchSandboxes(mgr manager.Manager, r *sandboxReconciler) error {
	return builder.TypedControllerManagedBy[client.ObjectKey](mgr).Named("sandbox").
		WithOptions(queueOptions[client.ObjectKey](sandboxWorkers)).
		WatchesRawSource(&r.sandboxes).
		Watches(&networkingv1.NetworkPolicy{}, onChange[client.ObjectKey](func(_ context.Context, policy client.Object, _ bool) {
			r.sandboxes.wake(sandboxOfPod(policy))
		})).
		Complete(r)
}

func (o *operator) runChanged(ctx context.Context, object client.Object, deleted bool) {
	o.firstLook.Do(func() { o.noteWaitingRuns(ctx) })
	run := object.(*v1alpha1.AgentRun)
	switch {
	case run.Status.Phase.Finished():
		o.forget(run)
		if deleted || run.Spec.TTLSecondsAfterFinished == nil {
			return
		}
	case deleted:
		o.memory.noteDeleted(run)
	default:
		o.noteRun(run)
	}
	o.runs.wake(idOf(run))
}

func (o *operator) noteRun(run *v1alpha1.AgentRun) {
	if o.memory.noteSeen(run) && run.Status.Pod == "" {
		o.fleet.join(sandboxOf(run), o.memory.ticket(run))
	}
	if next, ok := o.memory.unacceptedAfter(idOf(run)); ok {
		o.runs.wake(next)
	}
}

// noteWaitingRuns takes the runs that were created while no controller ran in the order of their
// versions. A watch starts with them in any order, and their times of creation have only seconds.
func (o *operator) noteWaitingRuns(ctx context.Context) {
	var runs v1alpha1.AgentRunList
	_ = o.client.List(ctx, &runs, client.UnsafeDisableDeepCopy)
	waiting := slices.DeleteFunc(runs.Items, func(run v1alpha1.AgentRun) bool { return run.Status.Phase != "" })
	slices.SortFunc(waiting, func(a, b v1alpha1.AgentRun) int {
		order, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
		return order
	})
	for i := range waiting {
		o.noteRun(&waiting[i])
	}
}

// forget is for a run that has finished. It wakes those that may have waited for that.
func (o *operator) forget(run *v1alpha1.AgentRun) {
	o.fleet.leave(sandboxOf(run), o.memory.ticket(run))
	o.memory.forget(idOf(run))
	o.wakeThread(threadOf(run))
	o.fleet.wakeLine(sandboxOf(run))
	o.sandboxes.wakeAfter(sandboxOf(run), poolDelay)
}

func (o *operator) podChanged(_ context.Context, object client.Object, deleted bool) {
	m := o.fleet.observe(object.(*corev1.Pod), deleted)
	thread := runlog.Thread{Namespace: object.GetNamespace(), Key: m.thread()}
	if m.is(control.StateBusy) {
		o.memory.update(m.report.Run.Run, func(n *notes) { n.podEnd = endOf(m.pod) })
		o.runs.wake(m.report.Run.Run)
	}
	o.wakeEnded(thread)
	o.wakeThread(thread)
	o.fleet.wakeLine(sandboxOfPod(object))
	o.sandboxes.wakeAfter(sandboxOfPod(object), poolDelay)
}

func (o *operator) sandboxChanged(ctx context.Context, sandbox client.Object, _ bool) {
	o.sandboxes.wake(client.ObjectKeyFromObject(sandbox))
	o.wakeRuns(o.unfinishedRuns(ctx, sandbox.GetNamespace(), indexSandbox, sandbox.GetName()))
}

func (o *operator) secretChanged(ctx context.Context, secret client.Object, _ bool) {
	var users v1alpha1.SandboxList
	_ = o.client.List(ctx, &users, client.InNamespace(secret.GetNamespace()), client.MatchingFields{indexSecret: secret.GetName()}, client.UnsafeDisableDeepCopy)
	for i := range users.Items {
		o.sandboxChanged(ctx, &users.Items[i], false)
	}
}

// wakeThread wakes the run whose turn it is. Those behind it are woken when it ends.
func (o *operator) wakeThread(thread runlog.Thread) {
	if first, ok := o.memory.first(thread, o.Log.Now()); ok {
		o.runs.wake(first)
	}
}

// wakeEnded wakes the thread's runs that may wait for their pod's word that they are durable.
func (o *operator) wakeEnded(thread runlog.Thread) {
	for _, run := range o.memory.ended(thread) {
		o.runs.wake(run)
	}
}

func (o *operator) wakeRuns(runs []v1alpha1.AgentRun) {
	for i := range runs {
		o.runs.wake(idOf(&runs[i]))
	}
}
