//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
)

// The fixtures, as pods reach them. The Secrets "git" (token) and "model" (api-key) hold the two keys.
const (
	gitURL   = "http://fixtures:8000/app.git"
	gitToken = "dummy-git-token"
	modelURL = "http://fixtures:8001"
	modelKey = "dummy-key-for-the-model"
)

var fixtureLabels = client.MatchingLabels{"app": "fixtures"}

// fixtures are a git server and the scripted model of test/model, in a test's namespace.
type fixtures struct {
	*namespace
	// remote is the repository, as the test reaches it. Its main branch has a README.md.
	remote string
}

func (n *namespace) startFixtures() *fixtures {
	n.t.Helper()
	scripts := map[string]string{}
	for _, path := range []string{"../model/model-server.mjs", "../model/script.json", "testdata/git-server.mjs"} {
		content, err := os.ReadFile(path)
		if err != nil {
			n.t.Fatal(err)
		}
		scripts[filepath.Base(path)] = string(content)
	}
	n.create(
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "fixtures"}, Data: scripts},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "git"}, StringData: map[string]string{"token": gitToken}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "model"}, StringData: map[string]string{"api-key": modelKey + "\n"}},
	)
	n.kubectl("apply", "--filename=testdata/fixtures.yaml")
	n.kubectl("wait", "pod/fixtures", "--for=condition=Ready", "--timeout="+patience.String())

	f := &fixtures{n, "http://user:" + gitToken + "@" + forward(n.t, n.name, fixtureLabels, 8000) + "/app.git"}
	seed := n.t.TempDir()
	if err := os.WriteFile(filepath.Join(seed, "README.md"), []byte("# App\n"), 0o644); err != nil {
		n.t.Fatal(err)
	}
	f.git(seed, "init")
	f.git(seed, "add", ".")
	f.git(seed, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message=Start")
	f.git(seed, "push", f.remote, "HEAD:refs/heads/main")
	return f
}

func (f *fixtures) git(dir string, args ...string) string {
	f.t.Helper()
	return strings.TrimSpace(mustExecute(f.t, "", "git", append([]string{"-C", dir}, args...)...))
}

// clone returns a fresh clone of the repository.
func (f *fixtures) clone() string {
	f.t.Helper()
	dir := f.t.TempDir()
	f.git(dir, "clone", f.remote, ".")
	return dir
}

// modelLog has one JSON line for each request to the model, with its keys, rule and step.
func (f *fixtures) modelLog() string {
	f.t.Helper()
	return f.kubectl("logs", "fixtures", "--container=model")
}

// modelRequests returns the body of each request to the model, in order.
func (f *fixtures) modelRequests() []string {
	f.t.Helper()
	const each = `n=1; while [ -e /requests/$n.json ]; do cat /requests/$n.json; printf '\0'; n=$((n + 1)); done`
	return strings.FieldsFunc(f.kubectl("exec", "fixtures", "--container=model", "--", "sh", "-c", each), func(r rune) bool { return r == 0 })
}

// sandbox returns one, not yet created, that clones the repository and may reach only the fixtures.
// A harness with no command gets the model's address and key.
func (f *fixtures) sandbox(name string, harness v1alpha1.Harness) *v1alpha1.Sandbox {
	if harness.Command == nil {
		harness.BaseURL, harness.APIKey = modelURL, &v1alpha1.SecretKey{Name: "model", Key: "api-key"}
	}
	sandbox := newSandbox(name, harness)
	sandbox.Spec.Workspace.Git = &v1alpha1.Git{URL: gitURL, SecretName: "git", PushPrefix: "agent/"}
	sandbox.Spec.Network.Allow = []networkingv1.NetworkPolicyEgressRule{
		{To: []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{MatchLabels: fixtureLabels}}}},
	}
	return sandbox
}

// newSandbox returns one, not yet created, with an empty workspace and no network.
func newSandbox(name string, harness v1alpha1.Harness) *v1alpha1.Sandbox {
	return &v1alpha1.Sandbox{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1alpha1.SandboxSpec{Image: agentImage, Harness: harness, Network: v1alpha1.Network{Internet: new(false)}},
	}
}

// shell is an agent that runs its prompt as a script.
var shell = v1alpha1.Harness{Name: "command", Command: []string{"sh", "-e"}}
