//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/manual"
)

func TestYourOwnNATSAsTheManualSetsItUp(t *testing.T) {
	n := newNamespace(t)
	host := "nats." + n.name + ".svc"
	chain, key, ca := newCertificate(t, host)
	values := filepath.Join(t.TempDir(), "values.yaml")
	expect.NoError(t, os.WriteFile(values, []byte(manual.Example(t, "operations.md", "Your own NATS", "yaml")), 0o600))
	upgrade(t, "--wait=hookOnly", "--values", values, "--set", "nats.replicas=1,nats.external.url=tls://"+host+":4222", "--set-literal", "caBundle="+ca,
		"--set-json", `nats.external.egress.to=[{"namespaceSelector": {}, "podSelector": {"matchLabels": {"app": "nats"}}}]`)

	// The command must work with the new streamer, which has never reached NATS.
	expect.Eventually(t, "the old streamer to go", func() bool {
		commands := system(t, "get", "pods", "--selector=app.kubernetes.io/component=streamer", "--output=jsonpath={.items[*].spec.containers[0].args}")
		return commands != "" && !strings.Contains(commands, "runwire-nats")
	})
	var config string
	expect.Succeeds(t, func() (err error) {
		config, err = execute("", "sh", "-c", manual.Example(t, "operations.md", "Your own NATS", "sh"))
		return err
	})
	n.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "nats"}, StringData: map[string]string{
		"tls.crt": chain, "tls.key": key, "server.conf": config + `tls: {cert_file: "/config/tls.crt", key_file: "/config/tls.key", timeout: 60}`,
	}})
	n.apply(strings.ReplaceAll(string(expect.Must(os.ReadFile("testdata/nats.yaml"))), "VERSION", server.VERSION))
	awaitRollout(t)

	n.create(newSandbox("app", shell))
	n.start("a", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "t", Prompt: "echo over TLS $((6 * 7)) | tee note"})
	expect.Same(t, "the result", n.resultOf("a"), "over TLS 42")
	n.events("a")
	n.awaitTranscript("app", "t", "over TLS 42")
	expect.Same(t, "the chart's own NATS", system(t, "get", "statefulsets", "--output=name"), "")
}
