package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"runwire.dev/runwire/api/v1alpha1"
)

// notPublic are the IPv4 ranges that belong to a cluster, its company or its cloud.
var notPublic = []string{
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
	"192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3",
	"168.63.129.16/32", // Azure's host agent
}

// NetworkPolicy returns the policy of a Sandbox's pods. It lets nothing in.
func NetworkPolicy(sandbox *v1alpha1.Sandbox, settings Settings) *networkingv1.NetworkPolicy {
	egress := []networkingv1.NetworkPolicyEgressRule{dnsRule(), settings.NATSEgress}
	if ptr.Deref(sandbox.Spec.Network.Internet, true) {
		egress = append(egress, settings.ProxyEgress, networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{
			{IPBlock: &networkingv1.IPBlock{CIDR: "0.0.0.0/0", Except: notPublic}},
			{IPBlock: &networkingv1.IPBlock{CIDR: "2000::/3"}},
		}})
	}
	// An empty rule would allow everything.
	egress = slices.DeleteFunc(egress, func(rule networkingv1.NetworkPolicyEgressRule) bool { return len(rule.To)+len(rule.Ports) == 0 })
	policy := &networkingv1.NetworkPolicy{
		ObjectMeta: ownedMeta(sandbox, "runwire-"+sandbox.Name),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelSandbox: sandbox.Name}},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
			Egress:      append(egress, sandbox.Spec.Network.Allow...),
		},
	}
	policy = policy.DeepCopy()
	// With the API server's one default filled in, a stored policy can be compared with this one.
	for _, rule := range policy.Spec.Egress {
		for i := range rule.Ports {
			rule.Ports[i].Protocol = new(ptr.Deref(rule.Ports[i].Protocol, corev1.ProtocolTCP))
		}
	}
	return policy
}

// dnsRule reaches the cluster's DNS pods, and the link-local address of a cache on the node.
func dnsRule() networkingv1.NetworkPolicyEgressRule {
	rule := networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{
		{NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{"kube-system", "openshift-dns"},
		}}}},
		{IPBlock: &networkingv1.IPBlock{CIDR: "169.254.0.0/16"}},
	}}
	const dnsPort, openShiftDNSPort = 53, 5353
	for _, port := range []int32{dnsPort, openShiftDNSPort} {
		for _, protocol := range []corev1.Protocol{corev1.ProtocolUDP, corev1.ProtocolTCP} {
			rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(port))})
		}
	}
	return rule
}
