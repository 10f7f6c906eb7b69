package podspec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/control"
)

// caVariables name a CA file to OpenSSL and Go, Node, git, curl, Python's requests and pip, and cargo.
var caVariables = []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "CARGO_HTTP_CAINFO"}

// OutboundOf returns what a Sandbox's pods get. The proxy leads to the internet, so a Sandbox
// that has none gets no proxy.
func (s Settings) OutboundOf(spec *v1alpha1.SandboxSpec) control.Outbound {
	if ptr.Deref(spec.Network.Internet, true) {
		return s.Outbound
	}
	return control.Outbound{CABundle: s.Outbound.CABundle}
}

// outboundEnv is the agent's part. It has no login for the proxy.
func outboundEnv(outbound control.Outbound) (env []corev1.EnvVar) {
	for _, variable := range outbound.ProxyEnv() {
		env = append(env, corev1.EnvVar{Name: variable[0], Value: variable[1]})
	}
	if outbound.CABundle != "" {
		for _, name := range caVariables {
			env = append(env, corev1.EnvVar{Name: name, Value: runDir + "/" + control.CAFile})
		}
	}
	return env
}
