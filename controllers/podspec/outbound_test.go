package podspec_test

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"runwire.dev/runwire/controllers/podspec"
	"runwire.dev/runwire/internal/control"
)

const proxyAddress = "10.9.9.9"

var company = podspec.Settings{
	Outbound: control.Outbound{
		Proxy: "http://proxy:3128", ProxyUser: "runwire", ProxyPassword: "dummy-password", NoProxy: []string{".corp"}, CABundle: "certificates",
	},
	ProxyEgress: networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: proxyAddress + "/32"}}}},
}

func agentEnv(t *testing.T, pod *corev1.Pod) map[string]string {
	t.Helper()
	env := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		if _, twice := env[variable.Name]; twice {
			t.Errorf("%s is set twice", variable.Name)
		}
		env[variable.Name] = variable.Value
	}
	return env
}

func TestTheAgentGetsTheProxyWithoutItsLogin(t *testing.T) {
	own := sandbox()
	own.Spec.Env = []corev1.EnvVar{{Name: "HTTP_PROXY", Value: "http://own"}}
	pod := podspec.Pod(own, "app-1", company)
	env := agentEnv(t, pod)
	for name, want := range map[string]string{
		"https_proxy": "http://proxy:3128", "HTTP_PROXY": "http://own",
		"NO_PROXY": "localhost,127.0.0.1,::1,.svc,.cluster.local,.corp", "NODE_EXTRA_CA_CERTS": "/runwire/run/ca.pem",
	} {
		if env[name] != want {
			t.Errorf("%s is %q, want %q", name, env[name], want)
		}
	}
	if all, err := json.Marshal(pod); err != nil || strings.Contains(string(all), "dummy-password") {
		t.Errorf("the pod holds the proxy's password (%v)", err)
	}
	if !reaches(podspec.NetworkPolicy(own, company), proxyAddress) {
		t.Error("the policy shuts out the proxy")
	}
}

func TestTheProxyIsNoWayOutOfASandboxWithoutInternet(t *testing.T) {
	shut := sandbox()
	shut.Spec.Network.Internet = new(false)
	if env := agentEnv(t, podspec.Pod(shut, "app-1", company)); env["HTTPS_PROXY"] != "" || env["SSL_CERT_FILE"] == "" {
		t.Errorf("the agent has %v, want the CA and no proxy", env)
	}
	if reaches(podspec.NetworkPolicy(shut, company), proxyAddress) || company.OutboundOf(&shut.Spec).ProxyPassword != "" {
		t.Error("the pod can use the proxy")
	}
}
