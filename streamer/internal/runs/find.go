package runs

import (
	"context"
	"errors"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/auth"
	"runwire.dev/runwire/streamer/internal/store"
)

// Run is a run that was found.
type Run struct {
	runlog.Run
	Sandbox, RunID string
	// ThreadID is empty only while a run that gave just a sessionId has not started.
	ThreadID string
	// Object is nil if the AgentRun is gone. It must not be changed.
	Object *v1alpha1.AgentRun
	// Finished may lag behind the log.
	Finished bool
	// Deleted is set if the run's thread was deleted. Only its name and UID are known then.
	Deleted bool

	// version orders the runs that have had one name, in whatever order they were heard of.
	version string
}

// Thread is the run's thread.
func (r *Run) Thread() runlog.Thread { return runlog.ThreadOf(r.Namespace, r.Sandbox, r.ThreadID) }

// Target is what a token has to reach.
func (r *Run) Target() auth.Target {
	return auth.Target{Sandbox: r.Sandbox, ThreadID: r.ThreadID, RunUID: r.UID}
}

func fromObject(o *v1alpha1.AgentRun) *Run {
	return &Run{
		Run:     runlog.Run{Namespace: o.Namespace, Name: o.Name, UID: string(o.UID)},
		Sandbox: o.Spec.Sandbox, RunID: o.RunID(), ThreadID: o.ThreadID(), Object: o, Finished: o.Status.Phase.Finished(),
		version: o.ResourceVersion,
	}
}

func fromRecord(r *store.Record) *Run {
	if r == nil {
		return nil
	}
	return &Run{Run: r.Log(), Sandbox: r.Sandbox, RunID: r.RunID, ThreadID: r.ThreadID, Finished: true, Deleted: r.State == store.Deleted}
}

func (d *Directory) remember(o *v1alpha1.AgentRun) *Run {
	run := fromObject(o)
	note := *run
	note.Object = nil
	d.recent.Add(run.UID, note)
	return run
}

// recently returns the remembered runs that match and may not be stored, the latest first.
func (d *Directory) recently(match func(*Run) bool) []*Run {
	var found []*Run
	for _, uid := range d.recent.Keys() {
		if run, ok := d.recent.Peek(uid); ok && match(&run) && !d.stored.Contains(uid) {
			found = append(found, new(run))
		}
	}
	slices.SortFunc(found, func(a, b *Run) int {
		order, _ := resourceversion.CompareResourceVersion(b.version, a.version)
		return order
	})
	return found
}

// Named returns the AgentRun with a name, or else the newest run that had it. A uid picks one of them.
func (d *Directory) Named(ctx context.Context, namespace, name, uid string) (*Run, error) {
	run, err := d.existing(ctx, namespace, name, uid)
	if run == nil && err == nil {
		run, err = d.former(ctx, namespace, name, uid)
	}
	if err != nil {
		return nil, err
	}
	if run == nil || run.Deleted {
		return nil, httpapi.Problemf(http.StatusNotFound, "Namespace %s has no run named %s.", namespace, name)
	}
	return run, d.resolveThread(ctx, run)
}

func (d *Directory) existing(ctx context.Context, namespace, name, uid string) (*Run, error) {
	key, object := client.ObjectKey{Namespace: namespace, Name: name}, new(v1alpha1.AgentRun)
	// A finished run in the cache may have just been replaced by a new one of its name.
	if d.cache.Get(ctx, key, object) == nil {
		if run := d.remember(object); uid == run.UID || uid == "" && !run.Finished && object.DeletionTimestamp == nil {
			return run, nil
		}
	}
	object = new(v1alpha1.AgentRun)
	if err := d.kube.Get(ctx, key, object); err != nil || (uid != "" && uid != string(object.UID)) {
		return nil, client.IgnoreNotFound(err)
	}
	return d.remember(object), nil
}

// Known is like [Directory.Named], but does not ask Kubernetes, and returns nil if it knows of no
// such run. It also returns a run whose thread was deleted.
func (d *Directory) Known(ctx context.Context, namespace, name string) (*Run, error) {
	object := new(v1alpha1.AgentRun)
	if d.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object) == nil && !object.Status.Phase.Finished() {
		return fromObject(object), nil
	}
	return d.former(ctx, namespace, name, "")
}

// former returns the newest run with a name that has a log or is in the store, or nil.
func (d *Directory) former(ctx context.Context, namespace, name, uid string) (*Run, error) {
	for _, run := range d.recently(func(r *Run) bool { return r.Namespace == namespace && r.Name == name && (uid == "" || uid == r.UID) }) {
		if started, err := d.hasLog(ctx, run); started || err != nil {
			return run, err
		}
	}
	if uid != "" {
		record, err := d.store.Get(ctx, runlog.Run{Namespace: namespace, Name: name, UID: uid})
		return fromRecord(record), err
	}
	record, err := d.store.Named(ctx, namespace, name)
	return fromRecord(record), err
}

func (d *Directory) hasLog(ctx context.Context, run *Run) (bool, error) {
	tail, err := d.log.Tail(ctx, run.Run)
	return tail.Position > 0, d.unlessUnstarted(run, err)
}

// unlessUnstarted passes over a missing stream, which is normal until a namespace's first run starts.
func (d *Directory) unlessUnstarted(run *Run, err error) error {
	if errors.Is(err, runlog.ErrNoStream) && !run.Finished && (run.Object == nil || !run.Object.Status.Phase.Underway()) {
		return nil
	}
	return err
}

// resolveThread reads from the log what the AgentRun's status does not say yet.
func (d *Directory) resolveThread(ctx context.Context, run *Run) error {
	if run.ThreadID != "" {
		return nil
	}
	started, err := d.log.Started(ctx, run.Run)
	if started != nil {
		run.ThreadID = started.ThreadID
	}
	return d.unlessUnstarted(run, err)
}

// WithRunID returns a Sandbox's newest run whose events have the given runId. An empty threadID means any thread,
// and is refused while several have such a run under way.
func (d *Directory) WithRunID(ctx context.Context, namespace, sandbox, threadID, runID string) (*Run, error) {
	newest := func(candidates []*Run) (found *Run, err error) {
		for _, run := range candidates {
			switch {
			case run.RunID != runID || threadID != "" && threadID != run.ThreadID:
			case found != nil && found.ThreadID != run.ThreadID:
				return nil, httpapi.Problemf(http.StatusConflict, "Several threads have a run with the runId %q. Give the threadId too.", runID)
			case found == nil || found.Object.CreationTimestamp.Before(&run.Object.CreationTimestamp):
				found = run
			}
		}
		return found, nil
	}
	if run, err := newest(d.unstored(byRunID, indexKey(namespace, sandbox, runID))); run != nil || err != nil {
		return run, err
	}
	if record, err := d.store.WithRunID(ctx, namespace, sandbox, threadID, runID); record != nil || err != nil {
		return fromRecord(record), err
	}
	live, err := d.live(ctx, namespace, sandbox)
	if err != nil {
		return nil, err
	}
	if run, err := newest(live); run != nil || err != nil {
		return run, err
	}
	return nil, httpapi.Problemf(http.StatusNotFound, "Sandbox %s has no run with the runId %q.", sandbox, runID)
}

// unstored returns the cached AgentRuns under a key of an index, but for those known to be stored.
func (d *Directory) unstored(index, key string) []*Run {
	var found []*Run
	objects, _ := d.index.ByIndex(index, key) // it fails only for an unknown index
	for _, object := range objects {
		if object := object.(*v1alpha1.AgentRun); !d.stored.Contains(string(object.UID)) {
			found = append(found, fromObject(object))
		}
	}
	return found
}

// live asks the API server for a Sandbox's AgentRuns.
func (d *Directory) live(ctx context.Context, namespace, sandbox string) ([]*Run, error) {
	var objects v1alpha1.AgentRunList
	err := d.kube.List(ctx, &objects, client.InNamespace(namespace), client.MatchingFields{"spec.sandbox": sandbox})
	found := make([]*Run, len(objects.Items))
	for i := range objects.Items {
		found[i] = fromObject(&objects.Items[i])
	}
	return found, err
}

// Create creates an AgentRun, or returns the one that has its name.
func (d *Directory) Create(ctx context.Context, object *v1alpha1.AgentRun) (*Run, error) {
	key := client.ObjectKeyFromObject(object)
	err := d.kube.Create(ctx, object)
	if apierrors.IsAlreadyExists(err) {
		object = new(v1alpha1.AgentRun)
		err = d.kube.Get(ctx, key, object)
	}
	if err != nil {
		return nil, err
	}
	return d.remember(object), nil
}
