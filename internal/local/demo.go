package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/demo"
)

var errNotDemo = errors.New("runwire dev would run this Sandbox's commands as you, with no isolation; start it with --host-agents to allow that")

// DemoRepository is the git repository of the demo's Sandbox.
func (i *Instance) DemoRepository() string { return i.path("data/demo") }

// installDemo keeps the demo current when runwire or the folder's path has changed. If the user has
// made the Sandbox their own, the two conflict, and the user's stays.
func (i *Instance) installDemo(ctx context.Context) error {
	if err := demo.CreateRepository(ctx, i.DemoRepository()); err != nil {
		return err
	}
	sandbox := demo.Sandbox(i.DemoRepository())
	sandbox.Namespace = Namespace
	manifest, err := json.Marshal(sandbox)
	if err != nil {
		return err
	}
	err = i.Client.Patch(ctx, sandbox, client.RawPatch(types.ApplyPatchType, manifest), client.FieldOwner("runwire-dev"))
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}

func (i *Instance) admitOnlyDemo(ctx context.Context, pod *corev1.Pod) error {
	name, sandbox := pod.Labels[v1alpha1.LabelSandbox], &v1alpha1.Sandbox{}
	if name == "" {
		return errNotDemo
	}
	if err := i.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, sandbox); err != nil {
		return fmt.Errorf("read the pod's Sandbox: %w", err)
	}
	if !demo.Is(sandbox.Spec, i.DemoRepository()) {
		return errNotDemo
	}
	return nil
}
