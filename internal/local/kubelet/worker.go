package kubelet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// shutdownGrace is the most that a pod gets to end when the kubelet stops.
	shutdownGrace = 5 * time.Second
	// A sidecar that exits is restarted at once, and from then on after a wait that doubles.
	firstBackOff, maxBackOff = time.Second, 5 * time.Minute
)

// worker takes one pod from its creation to its deletion.
type worker struct {
	*Kubelet
	pod *corev1.Pod
	dir string
	// live ends when the containers should; deleted closes when the pod is to go, too.
	live       context.Context
	terminate  context.CancelFunc
	deleted    chan struct{}
	markDelete func()
	// kill ends when the grace period is over.
	kill    context.Context
	killNow context.CancelFunc
	changed chan struct{}

	state       sync.Mutex // guards the fields below, and each container's status and process
	init, main  []*container
	initialized bool
	finished    bool
}

func newWorker(ctx context.Context, k *Kubelet, pod *corev1.Pod) *worker {
	w := &worker{Kubelet: k, pod: pod, dir: filepath.Join(k.Dir, "pods", string(pod.UID)), deleted: make(chan struct{}), changed: make(chan struct{}, 1)}
	w.live, w.terminate = context.WithCancel(ctx)
	w.kill, w.killNow = context.WithCancel(context.Background())
	w.markDelete = sync.OnceFunc(func() { close(w.deleted) })
	w.init, w.main = newContainers(pod.Spec.InitContainers), newContainers(pod.Spec.Containers)
	return w
}

func (w *worker) observe(pod *corev1.Pod, gone bool) {
	if !gone && pod.DeletionTimestamp == nil {
		return
	}
	// Like a real kubelet, it gives even a pod that is deleted by force two seconds.
	grace := int64(2)
	if !gone {
		grace = max(grace, *pod.DeletionGracePeriodSeconds)
	}
	time.AfterFunc(time.Duration(grace)*time.Second, w.killNow)
	w.markDelete()
	w.terminate()
}

func (w *worker) run(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, w.killNow) })()
	var reporter sync.WaitGroup
	if w.bind(ctx) {
		reporter.Go(func() { w.report(ctx) })
		w.runContainers()
	}
	w.update(func() { w.finished = true })
	reporter.Wait()

	select {
	case <-w.deleted:
		w.warn(ctx, "delete", deleteNow(ctx, w.client, w.pod))
	case <-ctx.Done():
	}
	w.warn(context.Background(), "clean up after", errors.Join(removeAll(w.dir), removeAll(w.linkDir())))
}

// bind matters for deletion: the API server gives a pod that has no node no grace period.
func (w *worker) bind(ctx context.Context) bool {
	if w.pod.Spec.NodeName != "" {
		return true
	}
	err := w.client.CoreV1().Pods(w.pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: w.pod.Name, UID: w.pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: nodeName},
	}, metav1.CreateOptions{})
	w.warn(ctx, "bind", err)
	return err == nil
}

func (w *worker) runContainers() {
	if w.Admit != nil {
		if err := w.Admit(w.live, w.pod); err != nil {
			w.update(func() { w.containers()[0].wait(reasonConfigError, err.Error()) })
			<-w.live.Done()
			return
		}
	}
	w.update(func() {})
	// A real kubelet reports a volume that it cannot mount only in an Event.
	if !w.whenConfigured(w.writeVolumes, func(error) {}) {
		return
	}
	var stopSidecars []func()
	defer func() {
		time.AfterFunc(time.Duration(*w.pod.Spec.TerminationGracePeriodSeconds)*time.Second, w.killNow)
		for _, stop := range slices.Backward(stopSidecars) {
			stop()
		}
	}()
	for _, c := range w.init {
		if c.isSidecar() {
			stopSidecars = append(stopSidecars, w.startSidecar(c))
		} else if !w.runOnce(w.live, c) {
			return
		}
		if w.live.Err() != nil {
			return
		}
	}
	w.update(func() { w.initialized = true })
	var main sync.WaitGroup
	for _, c := range w.main {
		main.Go(func() { w.runOnce(w.live, c) })
	}
	main.Wait()
}

// startSidecar returns once the sidecar has passed its startup probe, or the pod is ending.
func (w *worker) startSidecar(c *container) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() {
		for backOff := time.Duration(0); w.live.Err() == nil; backOff = min(max(2*backOff, firstBackOff), maxBackOff) {
			w.runOnce(ctx, c)
			if ctx.Err() != nil || w.live.Err() != nil {
				return
			}
			if backOff > 0 {
				w.update(func() {
					c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s", backOff, c.Name))
				})
			}
			select {
			case <-time.After(backOff):
			case <-ctx.Done():
				return
			}
		}
	})
	select {
	case <-c.started:
	case <-w.live.Done():
	}
	return func() {
		w.terminate()
		cancel()
		done.Wait()
	}
}

// whenConfigured calls try at each change of a Secret or ConfigMap, until it works or the pod ends.
func (w *worker) whenConfigured(try func() error, failed func(error)) bool {
	for w.live.Err() == nil {
		changed := w.nextConfigChange()
		err := try()
		if err == nil {
			return true
		}
		failed(err)
		select {
		case <-changed:
		case <-w.live.Done():
		}
	}
	return false
}

func (w *worker) containers() []*container { return slices.Concat(w.init, w.main) }

func (w *worker) pid(name string) int {
	w.state.Lock()
	defer w.state.Unlock()
	for _, c := range w.containers() {
		if c.Name == name {
			return c.pid
		}
	}
	return 0
}

func (w *worker) warn(ctx context.Context, verb string, err error) {
	if err != nil && ctx.Err() == nil && !podIsGone(err) {
		slog.Warn("Could not "+verb+" a pod", "namespace", w.pod.Namespace, "pod", w.pod.Name, "error", err)
	}
}
