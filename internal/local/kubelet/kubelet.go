// Package kubelet stands in for a scheduler and a kubelet. It runs the containers of pods that
// never restart as local processes, with no image and no isolation.
package kubelet

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The one node.
const (
	nodeName = "local"
	nodeIP   = "127.0.0.1"
)

// Options configure a [Kubelet].
type Options struct {
	// Dir is emptied at the start, and then holds volumes and logs.
	Dir string
	// Programs maps a command to the local program that stands in for the image's.
	Programs map[string]string
	// Admit says why a pod must not run, if so. Nil admits all.
	Admit func(context.Context, *corev1.Pod) error
}

// Kubelet runs every pod of an API server.
type Kubelet struct {
	Options
	client     kubernetes.Interface
	informers  informers.SharedInformerFactory
	secrets    corelisters.SecretLister
	configMaps corelisters.ConfigMapLister
	// links has a short path, for the sake of sockets.
	links   string
	stop    context.CancelFunc
	running sync.WaitGroup

	mu            sync.Mutex // guards the fields below
	workers       map[types.UID]*worker
	configChanged chan struct{} // closed and replaced when a Secret or ConfigMap changes
}

// Start deletes the pods of an earlier start, whose processes are gone, and runs new ones.
func Start(ctx context.Context, client kubernetes.Interface, options Options) (*Kubelet, error) {
	if err := errors.Join(deleteAllPods(ctx, client), removeAll(options.Dir), os.MkdirAll(filepath.Join(options.Dir, "logs"), 0o700)); err != nil {
		return nil, err
	}
	links, err := os.MkdirTemp("/tmp", "runwire-")
	if err != nil {
		return nil, err
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	core := factory.Core().V1()
	k := &Kubelet{
		Options: options, client: client, informers: factory, links: links,
		secrets: core.Secrets().Lister(), configMaps: core.ConfigMaps().Lister(),
		workers: map[types.UID]*worker{}, configChanged: make(chan struct{}),
	}
	var life context.Context
	life, k.stop = context.WithCancel(context.Background())
	onConfig := onChange(func(any, bool) { k.announceConfig() })
	_, secretsErr := core.Secrets().Informer().AddEventHandler(onConfig)
	_, configMapsErr := core.ConfigMaps().Informer().AddEventHandler(onConfig)
	_, podsErr := core.Pods().Informer().AddEventHandler(onChange(func(pod any, gone bool) { k.observe(life, pod.(*corev1.Pod), gone) }))
	factory.Start(life.Done())
	factory.WaitForCacheSync(ctx.Done())
	if err := errors.Join(secretsErr, configMapsErr, podsErr, ctx.Err()); err != nil {
		return nil, errors.Join(err, k.Stop())
	}
	return k, nil
}

// Stop ends every pod's processes and removes its volumes. The logs stay.
func (k *Kubelet) Stop() error {
	k.stop()
	k.informers.Shutdown()
	k.running.Wait()
	return os.RemoveAll(k.links)
}

// PID returns the process of a running container, or 0.
func (k *Kubelet) PID(namespace, pod, container string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, w := range k.workers {
		if w.pod.Namespace == namespace && w.pod.Name == pod {
			return w.pid(container)
		}
	}
	return 0
}

// LogPath is the file that holds a container's output.
func (k *Kubelet) LogPath(namespace, pod, container string) string {
	return filepath.Join(k.Dir, "logs", namespace+"_"+pod+"_"+container+".log")
}

func (k *Kubelet) observe(ctx context.Context, pod *corev1.Pod, gone bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	w := k.workers[pod.UID]
	if w == nil {
		if gone {
			return
		}
		w = newWorker(ctx, k, pod)
		k.workers[pod.UID] = w
		k.running.Go(func() {
			w.run(ctx)
			k.mu.Lock()
			defer k.mu.Unlock()
			delete(k.workers, pod.UID)
		})
	}
	w.observe(pod, gone)
}

func (k *Kubelet) announceConfig() {
	k.mu.Lock()
	defer k.mu.Unlock()
	close(k.configChanged)
	k.configChanged = make(chan struct{})
}

func (k *Kubelet) nextConfigChange() <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.configChanged
}

func onChange(handle func(object any, gone bool)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { handle(object, false) },
		UpdateFunc: func(old, object any) {
			if old.(metav1.Object).GetUID() != object.(metav1.Object).GetUID() {
				handle(old, true)
			}
			handle(object, false)
		},
		DeleteFunc: func(object any) {
			if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			handle(object, true)
		},
	}
}

func deleteAllPods(ctx context.Context, api kubernetes.Interface) error {
	pods, err := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if err := deleteNow(ctx, api, &pod); err != nil {
			return err
		}
	}
	return nil
}

func deleteNow(ctx context.Context, api kubernetes.Interface, pod *corev1.Pod) error {
	return client.IgnoreNotFound(api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
	}))
}

// removeAll also removes read-only folders, such as Go's module cache in an agent's HOME.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
