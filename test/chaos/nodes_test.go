//go:build chaos && linux

package chaos

import (
	"syscall"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
)

// report writes what a kubelet or a node's controller would.
func (s *stack) report(pod, status string) {
	s.T.Helper()
	s.Must(s.Client.Status().Patch(s.T.Context(), s.pod(pod), kube.RawPatch(types.StrategicMergePatchType, []byte(`{"status":`+status+`}`))))
}

func TestAPodsEndIsTheRunsReason(t *testing.T) {
	s := newStack(t, 1)
	s.Sandbox()
	cases := []struct {
		name  string
		fault func(pod string)
		code  event.Code
		words string
	}{
		{"oom", func(pod string) {
			s.report(pod, `{"containerStatuses":[{"name":"agent","image":"any","state":{"terminated":{"exitCode":137,"reason":"OOMKilled"}}}]}`)
		}, event.CodeOutOfMemory, "limits.memory"},
		{"drain", func(pod string) {
			s.Must(s.Client.SubResource("eviction").Create(t.Context(), s.pod(pod), &policyv1.Eviction{}))
		}, event.CodeEvicted, "was evicted"},
		{"pressure", func(pod string) {
			s.signal(pod, "sidecar", syscall.SIGSTOP)
			s.report(pod, `{"phase":"Failed","reason":"Evicted","message":"The node was low on resource: ephemeral-storage."}`)
		}, event.CodeEvicted, "low on resource"},
		{"vanished", func(pod string) {
			s.signal(pod, "sidecar", syscall.SIGSTOP)
			s.report(pod, `{"phase":"Failed","conditions":[{"type":"DisruptionTarget","status":"True","reason":"DeletionByPodGC","message":"PodGC: node no longer exists"}]}`)
			s.destroyPod(pod)
		}, event.CodePodLost, "node no longer exists"},
	}
	var runs []*witnessed
	for _, c := range cases {
		runs = append(runs, s.start(c.name, c.name, "seq 9; exec tail -f /dev/null", numbers(9)))
	}
	for i, c := range cases {
		pod := runs[i].Says("9\n").Shows(v1alpha1.ReasonRunning, "").Status.Pod
		// The kubelet has no more to report, so it will not overwrite the fault.
		s.Eventually("the pod to be ready", func() bool {
			current := s.pod(pod)
			s.Must(s.Client.Get(t.Context(), kube.ObjectKeyFromObject(current), current))
			return len(current.Status.ContainerStatuses) > 0 && current.Status.ContainerStatuses[0].Ready
		})
		c.fault(pod)
	}
	for i, c := range cases {
		runs[i].verifyHit().Fails(c.code, c.words)
	}
	s.destroyPod(runs[2].Status.Pod)
}
