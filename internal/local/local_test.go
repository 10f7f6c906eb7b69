package local_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/demo"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/test/expect"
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
	expect.Eventually(t, "the run to finish", func() bool {
		return runwire.Client.Get(t.Context(), client.ObjectKeyFromObject(run), run) == nil && run.Status.Phase.Finished()
	})
	if run.Status.Phase != v1alpha1.PhaseSucceeded || run.Status.Changes.Files != 2 {
		t.Fatalf("the status is %+v, want success with two files changed", run.Status)
	}

	if err := runwire.Client.Delete(t.Context(), sandbox); err != nil {
		t.Fatal(err)
	}
	for _, list := range []client.ObjectList{&corev1.PodList{}, &corev1.SecretList{}, &networkingv1.NetworkPolicyList{}} {
		expect.Eventually(t, fmt.Sprintf("an empty %T", list), func() bool {
			return runwire.Client.List(t.Context(), list, client.InNamespace(namespace)) == nil && meta.LenList(list) == 0
		})
	}
}
