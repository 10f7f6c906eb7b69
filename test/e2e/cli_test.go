//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/manual"
)

// kubeconfigFor writes one whose context has the namespace.
func (n *namespace) kubeconfigFor(user *clientcmdapi.AuthInfo) string {
	n.t.Helper()
	path := filepath.Join(n.t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"it": {Server: cluster.Host, CertificateAuthority: cluster.CAFile, CertificateAuthorityData: cluster.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"it": user},
		Contexts:       map[string]*clientcmdapi.Context{"it": {Cluster: "it", AuthInfo: "it", Namespace: n.name}},
		CurrentContext: "it",
	}, path); err != nil {
		n.t.Fatal(err)
	}
	return path
}

func TestTheCommandLineNeedsOnlyAKubeconfig(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.create(newSandbox("app", shell))
	program := filepath.Join(t.TempDir(), "runwire")
	mustExecute(t, "", "go", "build", "-ldflags=-s", "-o", program, "../../cmd/runwire")
	// says runs the program, and returns its output.
	says := func(words string, succeeds bool, args ...string) string {
		t.Helper()
		output, err := execute("", program, args...)
		if (err == nil) != succeeds || !strings.Contains(output+fmt.Sprint(err), words) {
			t.Fatalf("%v gave %v, and should say %q:\n%s", args, err, words, output)
		}
		return output
	}
	credential := fmt.Sprintf(`{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":%q}}`, n.token)
	var (
		admin  = "--namespace=" + n.name // on kind, this user has only a client certificate
		viewer = "--kubeconfig=" + n.kubeconfigFor(&clientcmdapi.AuthInfo{Token: n.tokenOf("runwire-viewer")})
		runner = "--kubeconfig=" + n.kubeconfigFor(&clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "echo", Args: []string{credential}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}})
	)

	const thread = "owner/../app#1 100%"
	says("✓ Succeeded", true, "run", admin, "app", "--thread", thread, "echo one > a")
	run := strings.TrimSpace(says("", true, "run", runner, "app", "--thread", thread, "--detach", "echo two > b; echo at work $((1 + 1)); sleep 600"))
	expect.Succeeds(t, func() error {
		if output := says("", true, "logs", viewer, run); !strings.Contains(output, "at work 2") {
			return errors.New(output)
		}
		return nil
	})
	says("runwire-viewer may not patch", false, "cancel", viewer, run)
	says("runwire-viewer may not list", false, "threads", viewer, "app", "--namespace=default")
	says("", true, "cancel", runner, run)
	says("exit status 3", false, "logs", viewer, "--follow", run)
	says("+two\n", true, "diff", viewer, run)
	says("> echo one > a", true, "transcript", viewer, "app", thread)
	says("✓ Pod runwire-nats-0", true, "doctor", admin)
	says("you may not list them", true, "doctor", viewer)

	// The way in opens no other Service, and lends no identity.
	const services = "/api/v1/namespaces/" + systemNamespace + "/services/"
	for path, words := range map[string]string{
		"http:runwire-nats:nats/proxy/":                                              "Forbidden",
		"http:runwire-streamer:api/proxy/v1/namespaces/" + n.name + "/runs/a/events": "logged in",
	} {
		if _, err := execute("", "kubectl", viewer, "get", "--raw", services+path); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s gave %v, want %q", path, err, words)
		}
	}
}

func TestTheNightlyRecipe(t *testing.T) {
	t.Parallel()
	f := newNamespace(t).startFixtures()
	f.create(f.sandbox("app", v1alpha1.Harness{Name: "command", Command: []string{"tee", "task.txt"}}))
	f.apply(manual.Example(t, "recipes.md", "A nightly job", "yaml"))
	f.kubectl("create", "job", "try", "--from=cronjob/nightly")
	f.kubectl("wait", "job/try", "--for=jsonpath={.status.conditions[0].status}=True", "--timeout="+patience.String())
	if log := f.kubectl("logs", "job/try"); !strings.Contains(log, "pushed to agent/try") {
		t.Fatalf("the Job's log is:\n%s", log)
	}
	if task := f.git(f.clone(), "show", "origin/agent/try:task.txt"); !strings.HasPrefix(task, "Update the dependencies") {
		t.Errorf("the branch has %q", task)
	}
}
