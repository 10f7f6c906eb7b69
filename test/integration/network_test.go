package integration

import (
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
)

func allow(cidr string) []networkingv1.NetworkPolicyEgressRule {
	return []networkingv1.NetworkPolicyEgressRule{{To: []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: cidr}}}}}
}

func TestTheNetworkPolicyFollowsTheSandboxAndComesBack(t *testing.T) {
	s := parallel(t)
	sandbox := s.Sandbox()
	s.AwaitSandbox(sandbox, v1alpha1.ReasonReady)
	s.Edit(sandbox, func() { sandbox.Spec.Network.Allow = allow("10.1.0.0/16") })
	policy := new(networkingv1.NetworkPolicy)
	for range 2 {
		s.Eventually("the policy to have the rule", func() bool {
			if s.Client.Get(t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: "runwire-app"}, policy) != nil {
				return false
			}
			return policy.Spec.Egress[len(policy.Spec.Egress)-1].To[0].IPBlock.CIDR == "10.1.0.0/16"
		})
		s.Must(s.Client.Delete(t.Context(), policy))
	}
}
