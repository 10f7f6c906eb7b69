// Package runs finds runs wherever they are: in Kubernetes, in the log, or among the transcripts.
// It stores each one that has ended, and removes its log in time.
package runs

import (
	"context"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/tenant"
	"runwire.dev/runwire/streamer/internal/store"
)

const (
	recentRuns  = 2048
	storedRuns  = 1 << 16
	byThread    = "thread"
	byRunID     = "runId"
	bySandbox   = "sandbox"
	goneOptions = 1024
)

// Directory knows the runs of all namespaces. All that it holds in memory is a cache.
type Directory struct {
	log     *runlog.Log
	store   *store.Store
	kube    client.Client
	cache   cache.Cache
	tenants *tenant.Register
	// index is the cache's own. A List would copy each run of a long thread, to use none of them.
	index toolscache.Indexer

	// recent holds, by UID, runs that the cache may not have yet, or has no more.
	recent *lru.Cache[string, Run]
	// stored holds the UIDs of runs that are known to be in the store.
	stored *lru.Cache[string, struct{}]
	// lastOptions lets a deleted Sandbox's transcript settings bind its last runs.
	lastOptions *lru.Cache[client.ObjectKey, v1alpha1.Transcript]
	storing     singleflight.Group
}

// New returns a directory that is of use once [Directory.Watch] has called ready. With a
// namespace, it knows only that one.
func New(config *rest.Config, namespace string, log *runlog.Log, transcripts *store.Store) (*Directory, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	// With no discovery, the streamer can start before the CRDs are there.
	mapper := meta.NewDefaultRESTMapper(nil)
	for kind, plural := range map[string]string{"AgentRun": "agentruns", "Sandbox": "sandboxes"} {
		resource := v1alpha1.GroupVersion.WithResource(plural)
		mapper.AddSpecific(v1alpha1.GroupVersion.WithKind(kind), resource, resource, meta.RESTScopeNamespace)
	}
	d := &Directory{log: log, store: transcripts}
	var errs [6]error
	d.kube, errs[0] = client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
	options := cache.Options{Scheme: scheme, Mapper: mapper, DefaultTransform: slim, DefaultUnsafeDisableDeepCopy: new(true)}
	// A cache of chosen namespaces wraps its informers, so this is the way to the index.
	options.NewInformer = func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		informer := toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
		if _, ofRuns := kind.(*v1alpha1.AgentRun); ofRuns {
			d.index = informer.GetIndexer()
		}
		return informer
	}
	if namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	d.cache, errs[1] = cache.New(config, options)
	d.recent, errs[2] = lru.New[string, Run](recentRuns)
	d.stored, errs[3] = lru.New[string, struct{}](storedRuns)
	d.lastOptions, errs[4] = lru.New[client.ObjectKey, v1alpha1.Transcript](goneOptions)
	d.tenants, errs[5] = tenant.NewRegister(config)
	return d, errors.Join(errs[:]...)
}

// slim drops what the streamer never reads.
func slim(object any) (any, error) {
	switch o := object.(type) {
	case *v1alpha1.AgentRun:
		o.ManagedFields, o.Spec.Attachments, o.Status.Conditions, o.Status.Result = nil, nil, nil, ""
		o.Spec.Tools, o.Spec.OutputSchema, o.Spec.Answers, o.Status.Output, o.Status.Answers = nil, nil, nil, nil, nil
		delete(o.Annotations, "kubectl.kubernetes.io/last-applied-configuration")
		if o.Status.Phase.Finished() {
			o.Spec.Prompt = ""
		}
	case *v1alpha1.Sandbox:
		harness := v1alpha1.Harness{Name: o.Spec.Harness.Name, Model: o.Spec.Harness.Model}
		o.ManagedFields, o.Annotations = nil, nil
		o.Spec = v1alpha1.SandboxSpec{Harness: harness, Lifecycle: o.Spec.Lifecycle, Transcript: o.Spec.Transcript}
	}
	return object, nil
}

// Watch keeps the cache current until ctx ends, and calls deleted for each AgentRun that goes.
func (d *Directory) Watch(ctx context.Context, ready func(), deleted func(runlog.Run)) error {
	informer, err := d.cache.GetInformer(ctx, &v1alpha1.AgentRun{})
	if err != nil {
		return err
	}
	err = errors.Join(
		informer.AddIndexers(toolscache.Indexers{
			bySandbox: indexBy(func(*v1alpha1.AgentRun) string { return "" }),
			byThread:  indexBy((*v1alpha1.AgentRun).ThreadID),
			byRunID:   indexBy((*v1alpha1.AgentRun).RunID),
		}),
		onDelete(ctx, d.cache, &v1alpha1.AgentRun{}, func(r *v1alpha1.AgentRun) { deleted(d.remember(r).Run) }),
		onDelete(ctx, d.cache, &v1alpha1.Sandbox{}, func(s *v1alpha1.Sandbox) {
			d.lastOptions.Add(client.ObjectKeyFromObject(s), s.Spec.Transcript)
		}))
	if err != nil {
		return err
	}
	go func() {
		if d.cache.WaitForCacheSync(ctx) {
			ready()
		}
	}()
	return d.cache.Start(ctx)
}

func indexKey(namespace, sandbox, id string) string { return namespace + "/" + sandbox + "/" + id }

func indexBy(id func(*v1alpha1.AgentRun) string) toolscache.IndexFunc {
	return func(object any) ([]string, error) {
		run := object.(*v1alpha1.AgentRun)
		return []string{indexKey(run.Namespace, run.Spec.Sandbox, id(run))}, nil
	}
}

func onDelete[T client.Object](ctx context.Context, informers cache.Informers, kind T, handle func(T)) error {
	informer, err := informers.GetInformer(ctx, kind)
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(object any) {
		if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		if object, ok := object.(T); ok {
			handle(object)
		}
	}})
	return err
}

// sandbox returns nil if there is none. Only the API server's word counts for that.
func (d *Directory) sandbox(ctx context.Context, key client.ObjectKey) (*v1alpha1.Sandbox, error) {
	sandbox := new(v1alpha1.Sandbox)
	if d.cache.Get(ctx, key, sandbox) == nil {
		return sandbox, nil
	}
	if err := d.kube.Get(ctx, key, sandbox); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return sandbox, nil
}

// HasSandbox reports whether a Sandbox exists.
func (d *Directory) HasSandbox(ctx context.Context, namespace, name string) (bool, error) {
	sandbox, err := d.sandbox(ctx, client.ObjectKey{Namespace: namespace, Name: name})
	return sandbox != nil, err
}
