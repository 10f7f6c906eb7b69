package podspec_test

import (
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/controllers/podspec"
)

func sandbox() *v1alpha1.Sandbox {
	return &v1alpha1.Sandbox{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "app"}, Spec: v1alpha1.SandboxSpec{
		Image: "node:22",
		Pod: v1alpha1.Pod{Services: []v1alpha1.Service{
			{Name: "db", Image: "postgres", Port: 5432},
			{Name: "cache", Image: "valkey", ReadinessProbe: &corev1.Probe{PeriodSeconds: 5, SuccessThreshold: 2, FailureThreshold: 3}},
		}},
	}}
}

func TestOnlyTheSidecarMountsCredentials(t *testing.T) {
	pod := podspec.Pod(sandbox(), "app-1", podspec.Settings{Image: "runwire"})
	if *pod.Spec.AutomountServiceAccountToken || pod.Spec.ShareProcessNamespace != nil {
		t.Error("the agent can reach a service account token, or the sidecar's processes")
	}
	var mounted []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, m := range c.VolumeMounts {
			if m.Name != "runwire-shared" {
				mounted = append(mounted, c.Name+" "+m.Name)
			}
		}
	}
	if want := []string{"sidecar runwire-config", "sidecar runwire-state"}; !slices.Equal(mounted, want) {
		t.Errorf("got the mounts %v, want %v", mounted, want)
	}
}

func TestServicesHoldTheAgentBackUntilTheyAreReady(t *testing.T) {
	services := podspec.Pod(sandbox(), "app-1", podspec.Settings{}).Spec.InitContainers[2:]
	if services[0].StartupProbe.TCPSocket.Port.IntVal != 5432 {
		t.Errorf("the port gave the probe %v", services[0].StartupProbe)
	}
	for _, c := range services {
		if p := c.StartupProbe; *c.RestartPolicy != corev1.ContainerRestartPolicyAlways || p.SuccessThreshold != 1 || p.PeriodSeconds*p.FailureThreshold != 300 {
			t.Errorf("%s has the probe %v", c.Name, p)
		}
	}
}

// reaches reports whether a policy lets a pod open an HTTPS connection to an address outside the cluster.
func reaches(policy *networkingv1.NetworkPolicy, address string) bool {
	holds := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(netip.MustParseAddr(address)) }
	return slices.ContainsFunc(policy.Spec.Egress, func(rule networkingv1.NetworkPolicyEgressRule) bool {
		return len(rule.Ports) == 0 && (len(rule.To) == 0 || slices.ContainsFunc(rule.To, func(peer networkingv1.NetworkPolicyPeer) bool {
			return peer.IPBlock != nil && holds(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, holds)
		}))
	})
}

func TestTheInternetIsPublicAddressesOnly(t *testing.T) {
	open, shut := sandbox(), sandbox()
	shut.Spec.Network.Internet = new(false)
	for address, public := range map[string]bool{
		"203.0.113.7": true, "2001:db8::1": true,
		"10.1.2.3": false, "172.20.0.1": false, "192.168.1.1": false, "100.100.100.200": false, "169.254.169.254": false, "fd00:ec2::254": false, "fe80::1": false,
	} {
		if got := reaches(podspec.NetworkPolicy(open, podspec.Settings{}), address); got != public {
			t.Errorf("by default, %s is reachable: %v", address, got)
		}
		if reaches(podspec.NetworkPolicy(shut, podspec.Settings{}), address) {
			t.Errorf("%s is reachable without internet", address)
		}
	}
}
