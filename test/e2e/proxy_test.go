//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/expect"
)

// newCertificate returns a host's chain and key, and the private CA that signed it.
func newCertificate(t *testing.T, host string) (chain, key, ca string) {
	t.Helper()
	chainPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	expect.NoError(t, err)
	chain = string(chainPEM)
	return chain, string(keyPEM), chain[strings.LastIndex(chain, "-----BEGIN"):]
}

func TestAProxyAndAPrivateCAReachEveryConnection(t *testing.T) {
	const password = "dummy-proxy-password"
	f := newNamespace(t).startFixtures()
	chain, key, ca := newCertificate(t, "corp.test")
	f.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "company"}, StringData: map[string]string{"tls.crt": chain, "tls.key": key}})
	f.kubectl("apply", "--filename=testdata/company.yaml")
	f.kubectl("wait", "pod/company", "--for=condition=Ready", "--timeout="+patience.String())
	address := f.kubectl("get", "pod/company", "--output=jsonpath={.status.podIP}")

	login := systemSecret(t, map[string]string{"username": "runwire", "password": password + "\n"})
	upgrade(t, "--set-literal", "caBundle="+ca, "--set-json", fmt.Sprintf(
		`proxy={"url": "http://%s:3128", "secretName": %q, "noProxy": ["fixtures"], "egress": {"to": [{"namespaceSelector": {}, "podSelector": {"matchLabels": {"app": "company"}}}], "ports": [{"port": 3128}]}}`,
		address, login))

	sandbox := f.sandbox("app", withModel(shell, "https://corp.test:8001"))
	sandbox.Spec.Workspace.Git.URL, sandbox.Spec.Network.Internet = "https://corp.test:8000/app.git", nil
	sandbox.Spec.Tools.MCP = []v1alpha1.MCPServer{{Name: "corp", URL: "https://corp.test:8002/mcp"}}
	f.create(sandbox)
	// git asks for a user name only once it has reached the server, and trusts it.
	f.start("a", v1alpha1.AgentRunSpec{Sandbox: "app", Push: &v1alpha1.Push{Branch: "agent/proxied"}, Prompt: holders + callModel + `
		ask() { GIT_TERMINAL_PROMPT=0 git ls-remote $1/app.git 2>&1 | grep -oE '407|could not read Username'; }
		cp README.md COPY.md; cat README.md
		call_model /v1/messages
		ask http://fixtures:8000
		ask https://corp.test:8000
		export https_proxy=http://agent:dummy-agent-password@${https_proxy#http://}
		ask https://corp.test:8000
		[ $(grep -c BEGIN $SSL_CERT_FILE) -gt 50 ] && echo public roots
		` + holdersOf(password)})
	if got, want := f.resultOf("a"), "# App\n200\ncould not read Username\n407\ncould not read Username\npublic roots"; got != want {
		t.Errorf("the agent printed:\n%s\nwant:\n%s", got, want)
	}
	if got := f.git(f.clone(), "show", "origin/agent/proxied:COPY.md"); got != "# App" {
		t.Errorf("the pushed file holds %q", got)
	}
	if asked := f.kubectl("logs", "company", "--container=servers"); !strings.Contains(asked, "tools/list") {
		t.Errorf("the MCP server was asked only:\n%s", asked)
	}
	if seen := f.kubectl("logs", "company", "--container=proxy"); !strings.Contains(seen, "corp.test:8001") || strings.Contains(seen, "fixtures") {
		t.Errorf("the proxy should have seen the model's calls, and none to a host of noProxy:\n%s", seen)
	}
}
