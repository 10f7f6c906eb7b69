package local_test

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/demo"
	"runwire.dev/runwire/internal/local/localtest"
)

var runwire localtest.Runwire

func TestMain(m *testing.M) { localtest.Main(m, &runwire) }

func TestTheQuickStartRunsAndLeavesNothingOnceItsSandboxIsDeleted(t *testing.T) {
	namespace := runwire.Namespace(t)
	sandbox, run := demo.Sample()
	for _, object := range []client.Object{sandbox, run} {
		object.SetNamespace(namespace)
		if err := runwire.Client.Create(t.Context(), object); err != nil {
			t.Fatal(err)
		}
	}
	eventually(t, func(ctx context.Context) (bool, error) {
		err := runwire.Client.Get(ctx, client.ObjectKeyFromObject(run), run)
		return run.Status.Phase.Finished(), err
	})
	if run.Status.Phase != v1alpha1.PhaseSucceeded || run.Status.Changes.Files != 2 {
		t.Fatalf("the status is %+v, want success with two files changed", run.Status)
	}

	if err := runwire.Client.Delete(t.Context(), sandbox); err != nil {
		t.Fatal(err)
	}
	for _, list := range []client.ObjectList{&corev1.PodList{}, &corev1.SecretList{}, &networkingv1.NetworkPolicyList{}} {
		eventually(t, func(ctx context.Context) (bool, error) {
			err := runwire.Client.List(ctx, list, client.InNamespace(namespace))
			return meta.LenList(list) == 0, err
		})
	}
}

func eventually(t *testing.T, done wait.ConditionWithContextFunc) {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, done); err != nil {
		t.Fatal(err)
	}
}
