package runs

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/streamer/httpapi"
)

// Sandboxes returns a namespace's Sandboxes.
func (d *Directory) Sandboxes(ctx context.Context, namespace string) (httpapi.SandboxList, error) {
	var objects v1alpha1.SandboxList
	err := d.cache.List(ctx, &objects, client.InNamespace(namespace))
	list := httpapi.SandboxList{Sandboxes: []httpapi.Sandbox{}}
	for _, o := range objects.Items {
		sandbox := httpapi.Sandbox{
			Name: o.Name, Harness: string(o.Spec.Harness.Name), Model: string(o.Spec.Harness.Model),
			Pool: httpapi.Pool{Warm: o.Status.Warm, WantedWarm: o.Spec.Lifecycle.Warm, Pods: o.Status.Pods, MaxPods: o.Spec.Lifecycle.MaxPods},
		}
		if ready := meta.FindStatusCondition(o.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
			sandbox.Ready, sandbox.Reason, sandbox.Message = ready.Status == metav1.ConditionTrue, ready.Reason, ready.Message
		}
		list.Sandboxes = append(list.Sandboxes, sandbox)
	}
	slices.SortFunc(list.Sandboxes, func(a, b httpapi.Sandbox) int { return strings.Compare(a.Name, b.Name) })
	return list, err
}
