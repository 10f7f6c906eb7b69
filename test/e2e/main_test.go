//go:build e2e

// Package e2e installs the chart in the cluster that KUBECONFIG names, and uses it as people do.
// README.md says what the cluster needs.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/expect"
)

const (
	systemNamespace = "runwire-system"
	chart           = "../../charts/runwire"
	// agentImage has sh, git, node, claude, codex, opencode and grok.
	agentImage = "runwire-e2e-agent:dev"
	// patience bounds every wait.
	patience = expect.Patience
)

// The cluster's administrator.
var (
	cluster *rest.Config
	kube    client.WithWatch
)

func TestMain(m *testing.M) {
	if err := setUp(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func setUp() (err error) {
	if os.Getenv("KUBECONFIG") == "" {
		return errors.New("set KUBECONFIG to a cluster that these tests may install runwire in; see test/e2e/README.md")
	}
	ctrllog.SetLogger(logr.Discard())
	if cluster, err = config.GetConfig(); err != nil {
		return err
	}
	if err := v1alpha1.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	if kube, err = client.NewWithWatch(cluster, client.Options{}); err != nil {
		return err
	}
	if err := client.IgnoreAlreadyExists(kube.Create(context.Background(), restrictedNamespace(systemNamespace))); err != nil {
		return err
	}
	return install()
}

// install installs or upgrades the chart, with no values but those in flags.
func install(flags ...string) error {
	_, err := execute("", "helm", append([]string{
		"upgrade", "--install", "runwire", chart, "--namespace", systemNamespace, "--reset-values", "--wait", "--timeout", patience.String(),
	}, flags...)...)
	if err == nil {
		err = awaitReplacedPods()
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, describe(systemNamespace))
	}
	return nil
}

// awaitReplacedPods waits until they are gone. Helm does not, and until then one may still lead or serve.
func awaitReplacedPods() error {
	return wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		var pods corev1.PodList
		err := kube.List(ctx, &pods, client.InNamespace(systemNamespace))
		return err == nil && !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), nil
	})
}

// upgrade changes the chart's values until the test ends. The test must not be parallel.
func upgrade(t *testing.T, flags ...string) {
	t.Helper()
	t.Cleanup(func() {
		if err := install(); err != nil {
			t.Error(err)
		}
	})
	if err := install(flags...); err != nil {
		t.Fatal(err)
	}
}

// execute returns a program's standard output. Its error holds the standard error.
func execute(stdin, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String())
	}
	return string(output), err
}

func mustExecute(t testing.TB, stdin, program string, args ...string) string {
	t.Helper()
	output, err := execute(stdin, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// describe gathers what explains a failure in a namespace.
func describe(namespace string) string {
	var report strings.Builder
	for _, args := range [][]string{
		{"get", "sandboxes,agentruns,pods", "--output=wide"},
		{"events", "--types=Warning"},
		{"logs", "--selector=!none", "--all-containers", "--prefix", "--ignore-errors", "--tail=8"},
	} {
		output, err := execute("", "kubectl", append(args, "--namespace", namespace)...)
		report.WriteString(output)
		if err != nil {
			fmt.Fprintln(&report, err)
		}
	}
	return report.String()
}
