// Package collector stands in for Kubernetes's garbage collector: it deletes what has lost its owners.
package collector

import (
	"context"
	"log/slog"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"runwire.dev/runwire/api/v1alpha1"
)

// resources are the kinds that it knows. An owner of any other kind is taken to exist.
var resources = map[string]schema.GroupVersionResource{
	"Sandbox":       v1alpha1.GroupVersion.WithResource("sandboxes"),
	"AgentRun":      v1alpha1.GroupVersion.WithResource("agentruns"),
	"Pod":           {Version: "v1", Resource: "pods"},
	"Secret":        {Version: "v1", Resource: "secrets"},
	"ConfigMap":     {Version: "v1", Resource: "configmaps"},
	"NetworkPolicy": {Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies"},
}

const byOwner = "owner"

type key struct {
	kind string
	name cache.ObjectName
}

type collector struct {
	client metadata.Interface
	caches map[string]cache.Indexer
	queue  workqueue.TypedRateLimitingInterface[key]
}

// Run collects until ctx ends.
func Run(ctx context.Context, client metadata.Interface) error {
	c := &collector{client, map[string]cache.Indexer{}, workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[key]())}
	factory := metadatainformer.NewSharedInformerFactory(client, 0)
	for kind, resource := range resources {
		informer := factory.ForResource(resource).Informer()
		if err := informer.AddIndexers(cache.Indexers{byOwner: ownerUIDs}); err != nil {
			return err
		}
		c.caches[kind] = informer.GetIndexer()
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { c.enqueue(kind, object) },
			UpdateFunc: func(_, object any) { c.enqueue(kind, object) },
			DeleteFunc: c.enqueueDependents,
		}); err != nil {
			return err
		}
	}
	factory.Start(ctx.Done())
	defer factory.Shutdown()
	context.AfterFunc(ctx, c.queue.ShutDown)
	for {
		next, stopped := c.queue.Get()
		if stopped {
			return nil
		}
		if err := c.collect(ctx, next); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			slog.Warn("Could not collect garbage", "kind", next.kind, "name", next.name, "error", err)
			c.queue.AddRateLimited(next)
		} else {
			c.queue.Forget(next)
		}
		c.queue.Done(next)
	}
}

func ownerUIDs(object any) (uids []string, _ error) {
	for _, owner := range object.(metav1.Object).GetOwnerReferences() {
		uids = append(uids, string(owner.UID))
	}
	return uids, nil
}

func (c *collector) enqueue(kind string, object any) {
	c.queue.Add(key{kind, cache.MetaObjectToName(object.(metav1.Object))})
}

func (c *collector) enqueueDependents(owner any) {
	if missed, ok := owner.(cache.DeletedFinalStateUnknown); ok {
		owner = missed.Obj
	}
	for kind, objects := range c.caches {
		dependents, _ := objects.ByIndex(byOwner, string(owner.(metav1.Object).GetUID()))
		for _, dependent := range dependents {
			c.enqueue(kind, dependent)
		}
	}
}

func (c *collector) cached(k key) metav1.Object {
	object, _, _ := c.caches[k.kind].GetByKey(k.name.String())
	found, _ := object.(metav1.Object)
	return found
}

func (c *collector) collect(ctx context.Context, k key) error {
	object := c.cached(k)
	if object == nil || object.GetDeletionTimestamp() != nil || len(object.GetOwnerReferences()) == 0 {
		return nil
	}
	for _, owner := range object.GetOwnerReferences() {
		if exists, err := c.exists(ctx, key{owner.Kind, cache.NewObjectName(k.name.Namespace, owner.Name)}, owner.UID); exists || err != nil {
			return err
		}
	}
	return c.client.Resource(resources[k.kind]).Namespace(k.name.Namespace).Delete(ctx, k.name.Name, *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
}

// exists asks the API server before it says no, as a cache may not have seen a new owner yet.
func (c *collector) exists(ctx context.Context, k key, uid types.UID) (bool, error) {
	resource, known := resources[k.kind]
	if !known {
		return true, nil
	}
	if owner := c.cached(k); owner != nil && owner.GetUID() == uid {
		return true, nil
	}
	owner, err := c.client.Resource(resource).Namespace(k.name.Namespace).Get(ctx, k.name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil && owner.UID == uid, err
}
