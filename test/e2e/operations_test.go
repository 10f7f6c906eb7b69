//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	runwire "runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

// count prints numbers until the file ~/stop exists.
const count = `i=0; until [ -e ~/stop ]; do i=$((i + 1)); echo $i; sleep 0.2; done`

// watchCounting starts count, calls disturb while one client reads it, and checks that no number is lost.
func (n *namespace) watchCounting(disturb func()) {
	n.t.Helper()
	n.create(newSandbox("app", shell))
	n.start("count", v1alpha1.AgentRunSpec{Sandbox: "app", Prompt: count})
	var text strings.Builder
	for e, err := range (&runwire.Client{URL: n.server, Token: n.token, Namespace: n.name}).Run("count").Events(n.t.Context()) {
		if err != nil {
			n.t.Fatal(err)
		}
		if content, ok := e.(*event.TextMessageContent); ok {
			if text.Len() == 0 {
				pod := n.phase("count", v1alpha1.PhaseRunning).Status.Pod
				disturb()
				n.kubectl("exec", pod, "--", "touch", "/home/agent/stop")
			}
			text.WriteString(content.Delta)
		}
	}
	n.phase("count", v1alpha1.PhaseSucceeded)
	numbers := strings.Fields(text.String())
	if len(numbers) < 2 {
		n.t.Fatalf("the client read only %q", numbers)
	}
	for i, number := range numbers {
		if number != fmt.Sprint(i+1) {
			n.t.Fatalf("line %d is %s", i+1, number)
		}
	}
}

// The new image names are other ways to write the default ones, so any cluster has them.
func TestAnUpgradeOfEveryPartToAPrivateRegistryDoesNotDisturbARun(t *testing.T) {
	n := newNamespace(t)
	n.watchCounting(func() {
		upgrade(t, "--set", "image.repository=library/runwire,nats.image.repository=library/nats,imagePullSecrets[0].name=corp")
	})

	n.start("after", v1alpha1.AgentRunSpec{Sandbox: "app", Prompt: "true"})
	var (
		pods   corev1.PodList
		agents corev1.Pod
	)
	expect.NoError(t, kube.List(t.Context(), &pods, client.InNamespace(systemNamespace)))
	expect.NoError(t, kube.Get(t.Context(), n.key(n.phase("after", v1alpha1.PhaseSucceeded).Status.Pod), &agents))
	repositories := map[string]string{}
	for _, pod := range append(pods.Items, agents) {
		expect.Same(t, "the pull secrets of "+pod.Name, pod.Spec.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "corp"}})
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			repositories[container.Name], _, _ = strings.Cut(container.Image, ":")
		}
	}
	expect.Same(t, "the images", repositories, map[string]string{
		"controller": "library/runwire", "streamer": "library/runwire", "nats": "library/nats",
		"install": "library/runwire", "sidecar": "library/runwire", "agent": strings.Split(agentImage, ":")[0],
	})
}

func TestSIGTERMEndsEachPartCleanly(t *testing.T) {
	newNamespace(t).watchCounting(func() {
		leases := expect.Must(kube.Watch(t.Context(), &coordinationv1.LeaseList{}, client.InNamespace(systemNamespace)))
		defer leases.Stop()
		for _, name := range []string{"controller", "streamer"} {
			pod := readyPod(t, name)
			restarts := pod.Status.ContainerStatuses[0].RestartCount
			// The shell may end with its container, before it can answer.
			_, _ = execute("", "kubectl", "--namespace", systemNamespace, "exec", pod.Name, "--", "sh", "-c", "kill 1")
			expect.Eventually(t, "the "+name+" to start again", func() bool {
				pod = readyPod(t, name)
				return pod.Status.ContainerStatuses[0].RestartCount > restarts
			})
			expect.Same(t, "the "+name+"'s exit code", pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.ExitCode, 0)
		}
		expect.Eventually(t, "the lead to be given up", func() bool {
			select {
			case change := <-leases.ResultChan():
				lease, ok := change.Object.(*coordinationv1.Lease)
				return ok && *lease.Spec.HolderIdentity == ""
			default:
				return false
			}
		})
	})
}

func readyPod(t *testing.T, name string) (pod corev1.Pod) {
	t.Helper()
	expect.Eventually(t, "one "+name+" to be ready", func() bool {
		pods, err := readyPods(t.Context(), systemNamespace, component(name))
		if len(pods) > 0 {
			pod = pods[0]
		}
		return err == nil && len(pods) == 1
	})
	return pod
}

func TestEachPartServesItsOwnMetricsAndLogsJSON(t *testing.T) {
	t.Parallel()
	own := map[string]string{"controller": "\nrunwire_nats_up ", "streamer": "\nrunwire_readers "}
	for name := range own {
		expect.Succeeds(t, func() error {
			page, err := execute("", "kubectl", "get", "--raw", "/api/v1/namespaces/"+systemNamespace+"/services/runwire-"+name+"-metrics:metrics/proxy/metrics")
			for owner, metric := range own {
				if err == nil && strings.Contains(page, metric) != (owner == name) {
					err = fmt.Errorf("only the %s should serve %q, and the %s has:\n%s", owner, metric, name, page)
				}
			}
			return err
		})
		for line := range strings.Lines(logsOf(t, name)) {
			var record struct{ Time, Level string }
			if json.Unmarshal([]byte(line), &record) != nil || record.Time == "" || record.Level == "" {
				t.Errorf("the %s logged a line that is not structured: %s", name, line)
			}
		}
	}
}

// Several streamers have their test in replicas_test.go.
func TestOneNamespaceOnThreeNATSServersOutlivesAServerAndTheLeader(t *testing.T) {
	n, other := newNamespace(t), newNamespace(t)
	t.Cleanup(func() {
		system(t, "delete", "persistentvolumeclaims", "--ignore-not-found",
			"data-runwire-nats-cluster-0", "data-runwire-nats-cluster-1", "data-runwire-nats-cluster-2")
	})
	upgrade(t, "--set", "nats.replicas=3,controller.replicas=2,watchNamespace="+n.name)
	n.watchCounting(func() {
		leader, _, _ := strings.Cut(system(t, "get", "lease/runwire-controller", "--output=jsonpath={.spec.holderIdentity}"), "_")
		system(t, "delete", "pods", leader, "runwire-nats-cluster-0")
	})

	if !may(t, "controller", n.name, "get secrets") || may(t, "controller", other.name, "get secrets") || may(t, "streamer", other.name, "list agentruns") {
		t.Error("runwire's rights are not those of one namespace")
	}
	if _, err := other.open(http.MethodGet, "/sandboxes/app/threads", "*/*", ""); err == nil || !strings.Contains(err.Error(), "serves only the namespace") {
		t.Errorf("a request for another namespace gave %v", err)
	}
}
