//go:build e2e

package e2e

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"runwire.dev/runwire/test/expect"
)

// system is kubectl in runwire's own namespace.
func system(t *testing.T, args ...string) string {
	t.Helper()
	return mustExecute(t, "", "kubectl", append([]string{"--namespace", systemNamespace}, args...)...)
}

func logsOf(t *testing.T, name string) string {
	t.Helper()
	return system(t, "logs", "--tail=-1", "--selector=app.kubernetes.io/component="+name)
}

func awaitRollout(t *testing.T) {
	t.Helper()
	system(t, "rollout", "status", "deployments,statefulsets", "--timeout="+patience.String())
	expect.NoError(t, awaitReplacedPods())
}

// uninstall returns once every part has gone. Helm's own wait can end sooner, and what is applied to
// an object that is being deleted goes with it.
func uninstall(t *testing.T) {
	t.Helper()
	mustExecute(t, "", "helm", "uninstall", "runwire", "--namespace", systemNamespace, "--timeout", patience.String())
	expect.Eventually(t, "every part to go", func() bool {
		return system(t, "get", "deployments,replicasets,statefulsets,pods,services", "--output=name") == ""
	})
}

// systemSecret makes a Secret in runwire's own namespace until the test ends, and returns its name.
func systemSecret(t *testing.T, data map[string]string) string {
	t.Helper()
	secret := &corev1.Secret{StringData: data}
	secret.Namespace, secret.GenerateName = systemNamespace, "e2e-"
	expect.NoError(t, kube.Create(t.Context(), secret))
	t.Cleanup(func() { expect.NoError(t, kube.Delete(context.Background(), secret)) })
	return secret.Name
}

// may asks whether one of runwire's own accounts may do something, such as "get secrets".
func may(t testing.TB, account, namespace, request string) bool {
	t.Helper()
	return accountMay(t, systemNamespace+":runwire-"+account, namespace, request)
}

func accountMay(t testing.TB, account, namespace, request string) bool {
	t.Helper()
	answer, err := execute("", "kubectl", append([]string{"auth", "can-i", "--as=system:serviceaccount:" + account, "--namespace", namespace}, strings.Fields(request)...)...)
	if err != nil && !strings.HasPrefix(answer, "no") {
		t.Fatal(err)
	}
	return err == nil
}
