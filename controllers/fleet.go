package controllers

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/metrics"
	"runwire.dev/runwire/internal/runlog"
)

// cachePatience is how long a pod that was created may be missing from the cache and still count.
const cachePatience = time.Minute

// fleet is the pods of all Sandboxes: what the cache has, overlaid with their reports and with
// decisions that the cache cannot show yet. Decisions are made under its lock, and carried out after.
type fleet struct {
	*operator
	mu      sync.Mutex
	members map[runlog.Pod]*member
	// unseen holds the pods that are being created.
	unseen map[runlog.Pod]*member
	// lines holds, in order, the runs of each Sandbox that may need a new pod.
	lines map[client.ObjectKey][]ticket
}

// member is one pod. Outside the fleet's lock, only copies are used.
type member struct {
	pod      *corev1.Pod // shared with the cache
	added    time.Time
	report   *control.Report // nil until the pod's containers are up
	reported runlog.Moment
	// idleSince is when its last run ended.
	idleSince time.Time
	// promised is the key of the thread that the pod was picked for, for the run takenBy.
	promised string
	takenBy  runlog.Run
	takenAt  time.Time
	retiring bool
}

func newFleet(o *operator) *fleet {
	return &fleet{operator: o, members: map[runlog.Pod]*member{}, unseen: map[runlog.Pod]*member{}, lines: map[client.ObjectKey][]ticket{}}
}

// thread is the key of the pod's thread, or "" for a pod in the pool.
func (m *member) thread() string {
	if m.report != nil && m.report.Thread != "" {
		return m.report.Thread
	}
	return cmp.Or(m.promised, m.pod.Labels[v1alpha1.LabelThread])
}

func (m *member) is(state control.State) bool { return m.report != nil && m.report.State == state }
func (m *member) leaving() bool               { return m.retiring || m.pod.DeletionTimestamp != nil }
func (m *member) hasServed() bool             { return m.report != nil && m.report.Run.UID != "" }

// fits reports whether the pod is one that the blueprint's next run may use.
func (m *member) fits(b *blueprint) bool {
	return m.pod.Labels[v1alpha1.LabelRevision] == b.revision &&
		(b.sandbox.Spec.Lifecycle.Reuse != v1alpha1.ReuseNone || !m.hasServed())
}

func (m *member) trouble() *trouble {
	if t := troubleOf(m.pod, time.Now()); t != nil || !m.is(control.StateBroken) {
		return t
	}
	return failed(cmp.Or(m.report.Failure, event.Failf(event.CodePodLost, "Pod %s cannot take another run.", m.pod.Name)))
}

// list returns a Sandbox's pods, oldest first. The caller holds the lock.
func (f *fleet) list(ctx context.Context, sandbox client.ObjectKey) []*member {
	var pods corev1.PodList
	_ = f.client.List(ctx, &pods, client.InNamespace(sandbox.Namespace), client.MatchingFields{indexSandbox: sandbox.Name}, client.UnsafeDisableDeepCopy)
	members := make([]*member, len(pods.Items))
	for i := range pods.Items {
		members[i] = f.member(&pods.Items[i])
	}
	for address, m := range f.unseen {
		if time.Since(m.added) > cachePatience {
			f.remove(address)
		} else if sandboxOfPod(m.pod) == sandbox {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b *member) int { return cmp.Or(a.added.Compare(b.added), cmp.Compare(a.pod.Name, b.pod.Name)) })
	return members
}

// member returns the record of a pod from the cache. The caller holds the lock.
func (f *fleet) member(pod *corev1.Pod) *member {
	address := addressOf(pod)
	m := f.members[address]
	if m == nil {
		m = &member{added: pod.CreationTimestamp.Time}
		f.members[address] = m
		f.askForReport(address)
	}
	m.pod = pod
	delete(f.unseen, address)
	return m
}

func (f *fleet) remove(address runlog.Pod) {
	delete(f.members, address)
	delete(f.unseen, address)
}

// observe takes a watch's news of a pod, and returns a copy of its record.
func (f *fleet) observe(pod *corev1.Pod, deleted bool) member {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := *f.member(pod)
	if deleted {
		f.remove(addressOf(pod))
	}
	return m
}

func (f *fleet) noteReport(address runlog.Pod, report control.Report) (sandbox client.ObjectKey, thread string, known bool) {
	now := f.Log.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[address]
	if m == nil {
		return sandbox, "", false
	}
	// A first report may be of a run that started under another controller.
	if before := m.report; before != nil && report.Run.Prompted && (!before.Run.Prompted || before.Run.Run != report.Run.Run) {
		f.rush.note()
		f.memory.update(report.Run.Run, func(n *notes) { metrics.Started(sandboxOfPod(m.pod), n.seen) })
	}
	m.report, m.reported, m.idleSince = &report, now, time.Now().Add(-report.IdleFor)
	return sandboxOfPod(m.pod), m.thread(), true
}

// get returns a copy of a pod's record, or nil if it is gone.
func (f *fleet) get(ctx context.Context, address runlog.Pod) *member {
	f.mu.Lock()
	defer f.mu.Unlock()
	pod := new(corev1.Pod)
	if f.client.Get(ctx, client.ObjectKey{Namespace: address.Namespace, Name: address.Name}, pod, client.UnsafeDisableDeepCopy) == nil {
		return new(*f.member(pod))
	}
	if m := f.unseen[address]; m != nil {
		return new(*m)
	}
	return nil
}

// find returns a copy of the first of a Sandbox's pods that matches, or nil.
func (f *fleet) find(ctx context.Context, sandbox client.ObjectKey, matches func(*member) bool) *member {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.list(ctx, sandbox) {
		if matches(m) {
			return new(*m)
		}
	}
	return nil
}

func (f *fleet) addresses() []runlog.Pod {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := make([]runlog.Pod, 0, len(f.members))
	for address := range f.members {
		all = append(all, address)
	}
	return all
}

// join puts a run in its Sandbox's line, if it is not there, and returns how many are ahead of it.
func (f *fleet) join(sandbox client.ObjectKey, t ticket) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.joinLocked(sandbox, t)
}

func (f *fleet) joinLocked(sandbox client.ObjectKey, t ticket) int {
	at, found := slices.BinarySearchFunc(f.lines[sandbox], t, ticket.compare)
	if !found {
		f.lines[sandbox] = slices.Insert(f.lines[sandbox], at, t)
	}
	return at
}

func (f *fleet) leave(sandbox client.ObjectKey, t ticket) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.leaveLocked(sandbox, t)
}

func (f *fleet) leaveLocked(sandbox client.ObjectKey, t ticket) {
	at, found := slices.BinarySearchFunc(f.lines[sandbox], t, ticket.compare)
	if !found {
		return
	}
	if f.lines[sandbox] = slices.Delete(f.lines[sandbox], at, at+1); len(f.lines[sandbox]) == 0 {
		delete(f.lines, sandbox)
		f.sandboxes.wakeAfter(sandbox, poolDelay)
	} else if at < len(f.lines[sandbox]) {
		f.runs.wake(f.lines[sandbox][at].run)
	}
}

// wakeLine wakes the first run in line. Each that leaves wakes the one behind it.
func (f *fleet) wakeLine(sandbox client.ObjectKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if line := f.lines[sandbox]; len(line) > 0 {
		f.runs.wake(line[0].run)
	}
}
