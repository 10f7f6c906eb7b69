package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/tenant"
)

const (
	defaultTimeout = time.Hour
	// recheck is how often a run is looked at unasked, since a pod's report can be lost.
	recheck = 10 * time.Second
	// queueRecheck is for a run behind others, which is woken when its turn comes. Looking at
	// each of a long queue often would be work that grows with the square of its length.
	queueRecheck = 10 * time.Minute
)

type runReconciler struct {
	*operator
	events  events.EventRecorder
	tenants *tenant.Register
	// withStreams holds the namespaces whose streams are known to be set up.
	withStreams sync.Map
}

// pass is one reconcile of one unfinished run.
type pass struct {
	*runReconciler
	*notes
	id runlog.Run
	// run is a copy whose status the pass edits.
	run *v1alpha1.AgentRun
	// gone is set if the AgentRun is deleted, and only its log is left to end.
	gone  bool
	began runlog.Moment
	tail  runlog.Tail
	// inLine keeps the run's place among those that wait for a pod.
	inLine bool
	// behind is set if the run waits for others, which wake it.
	behind bool
	// quiet leaves the status for the next pass, which is moments away.
	quiet bool
	again time.Duration
}

// Reconcile takes a run one step on, and then makes its status agree with its log.
func (r *runReconciler) Reconcile(ctx context.Context, id runlog.Run) (reconcile.Result, error) {
	run, gone, err := r.load(ctx, id)
	if run == nil || err != nil {
		return reconcile.Result{}, err
	}
	if run.Status.Phase.Finished() {
		return r.expire(ctx, run)
	}
	n, _ := r.memory.of(id)
	if n == nil || n.finished && !gone {
		return reconcile.Result{}, nil // the watch has news of it on the way
	}
	p := &pass{runReconciler: r, notes: n, id: id, run: run.DeepCopy(), gone: gone, began: r.Log.Now(), again: queueRecheck}
	if !n.finished {
		err = p.advance(ctx)
	}
	if !p.inLine {
		r.fleet.leave(sandboxOf(run), r.memory.ticket(run))
	}
	if errors.Is(err, runlog.ErrFenced) {
		return reconcile.Result{RequeueAfter: time.Millisecond}, nil // a pod has just taken the log
	}
	if err = errors.Join(err, p.saveStatus(ctx, run)); err != nil {
		return reconcile.Result{}, err
	}
	if n.finished {
		if gone {
			r.forget(run)
		}
		return reconcile.Result{}, nil
	}
	if !p.behind {
		p.lookAgainIn(recheck)
	}
	return reconcile.Result{RequeueAfter: p.again}, nil
}

func (p *pass) advance(ctx context.Context) error {
	// The status, the notes and the pod itself remember a claim that a NATS server which lost writes does not.
	p.memory.update(p.id, func(n *notes) { p.owner = cmp.Or(p.owner, p.run.Status.Pod, n.reportedBy) })
	err := p.openLog(ctx)
	switch {
	case errors.Is(err, errEvicted):
		p.finished = true
		return p.Log.Unmark(ctx, p.id)
	case errors.Is(err, runlog.ErrFenced):
		return err
	case err != nil:
		p.showLogTrouble(err)
		return err
	}
	switch p.owner = cmp.Or(p.tail.Writer, p.owner); {
	case p.tail.Ended:
	case p.owner == "" && p.offerIsInDoubt(ctx):
	case p.owner != "":
		err = p.supervise(ctx)
	default:
		err = p.start(ctx)
	}
	if err != nil || !p.tail.Ended {
		return err
	}
	return p.finish(ctx)
}

// load returns the run, or for a deleted one as much as is known of it. It is nil if nothing is to do.
func (r *runReconciler) load(ctx context.Context, id runlog.Run) (run *v1alpha1.AgentRun, gone bool, err error) {
	n, deleted := r.memory.of(id)
	if deleted != nil {
		return deleted, true, nil
	}
	if run, err = getRun(ctx, r.client, id); run != nil || err != nil || n != nil {
		return run, false, err
	}
	// No watch has shown this run, so it comes from the list of open logs.
	if run, err = getRun(ctx, r.api, id); run != nil || err != nil {
		return nil, false, err
	}
	started, err := r.Log.Started(ctx, id)
	if err != nil {
		return nil, false, err
	} else if started == nil {
		return nil, false, r.Log.Unmark(ctx, id)
	}
	run = &v1alpha1.AgentRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name, UID: types.UID(id.UID)},
		Spec:       v1alpha1.AgentRunSpec{Sandbox: started.Runwire().Sandbox, ThreadID: started.ThreadID},
	}
	r.memory.noteDeleted(run)
	return run, true, nil
}

// getRun returns nil if the run does not exist, or another has its name.
func getRun(ctx context.Context, from client.Reader, id runlog.Run) (*v1alpha1.AgentRun, error) {
	run := new(v1alpha1.AgentRun)
	err := from.Get(ctx, client.ObjectKey{Namespace: id.Namespace, Name: id.Name}, run)
	if err != nil || string(run.UID) != id.UID {
		return nil, client.IgnoreNotFound(err)
	}
	return run, nil
}

func (r *runReconciler) expire(ctx context.Context, run *v1alpha1.AgentRun) (reconcile.Result, error) {
	ttl, finishedAt := run.Spec.TTLSecondsAfterFinished, run.Status.FinishedAt
	if ttl == nil || finishedAt == nil {
		return reconcile.Result{}, nil
	}
	if left := time.Until(finishedAt.Add(time.Duration(*ttl) * time.Second)); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	err := r.client.Delete(ctx, run, client.Preconditions{UID: &run.UID})
	if apierrors.IsConflict(err) {
		err = nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (p *pass) cancelled() bool { return p.gone || p.run.Spec.Cancel || p.run.DeletionTimestamp != nil }

// timeLeft also makes sure that the run is looked at again when it is up.
func (p *pass) timeLeft(sandbox *v1alpha1.Sandbox) time.Duration {
	// Once a pod has been told the timeout, a change of the Sandbox does not move it.
	if p.offeredTo == "" || p.timeout == 0 {
		p.timeout = defaultTimeout
		if p.run.Spec.Timeout != nil {
			p.timeout = p.run.Spec.Timeout.Duration
		} else if sandbox != nil && sandbox.Spec.Limits.Timeout != nil {
			p.timeout = sandbox.Spec.Limits.Timeout.Duration
		}
	}
	left := time.Until(p.seen.Add(p.timeout))
	if left > 0 {
		p.lookAgainIn(left)
	}
	return left
}

func (p *pass) lookAgainIn(d time.Duration) { p.again = min(p.again, d) }

// sandbox returns nil if the run's Sandbox does not exist.
func (p *pass) sandbox(ctx context.Context, from client.Reader) (*v1alpha1.Sandbox, error) {
	sandbox := new(v1alpha1.Sandbox)
	if err := from.Get(ctx, sandboxOf(p.run), sandbox); err != nil || sandbox.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return sandbox, nil
}
