//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	runwire "runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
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

func TestAnUpgradeOfEveryPartDoesNotDisturbARun(t *testing.T) {
	podsNow := func() []string {
		return strings.Fields(system(t, "get", "pods", "--output=jsonpath={.items[*].metadata.uid}"))
	}
	before := podsNow()
	newNamespace(t).watchCounting(func() {
		upgrade(t, "--set", "sidecar.resources.requests.cpu=11m,nats.resources.requests.cpu=51m,streamer.logRetention=25h")
	})
	eventually(t, func() error {
		for _, uid := range podsNow() {
			if strings.Contains(strings.Join(before, " "), uid) {
				return fmt.Errorf("the pod %s was not replaced", uid)
			}
		}
		return nil
	})

	for name, metric := range map[string]string{"controller": `runwire_runs_finished_total{`, "streamer": "runwire_event_lag_seconds_count"} {
		port := map[string]int{"controller": 8080, "streamer": 9090}[name]
		response, err := http.Get("http://" + forward(t, systemNamespace, component(name), port) + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		page, err := io.ReadAll(response.Body)
		if response.Body.Close(); err != nil || !strings.Contains(string(page), metric) {
			t.Errorf("the %s does not serve %s (%v)", name, metric, err)
		}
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

	if !may("controller", n.name, "get secrets") || may("controller", other.name, "get secrets") || may("streamer", other.name, "list agentruns") {
		t.Error("runwire's rights are not those of one namespace")
	}
	if _, err := other.open(http.MethodGet, "/sandboxes/app/threads", "*/*", ""); err == nil || !strings.Contains(err.Error(), "serves only the namespace") {
		t.Errorf("a request for another namespace gave %v", err)
	}
}

func render(t *testing.T, flags ...string) string {
	t.Helper()
	return mustExecute(t, "", "helm", append([]string{"template", "runwire", chart, "--namespace", systemNamespace}, flags...)...)
}

func awaitRollout(t *testing.T) {
	t.Helper()
	system(t, "rollout", "status", "deployments,statefulsets", "--timeout="+patience.String())
}

// syncAsGitOps does what a GitOps tool does. It writes as Helm, so that Helm can take over afterwards.
func syncAsGitOps(t *testing.T, flags ...string) {
	t.Helper()
	mustExecute(t, render(t, flags...), "kubectl", "apply", "--server-side", "--force-conflicts", "--field-manager=helm", "--filename=-")
	awaitRollout(t)
}

func TestABackupRestoresAThreadInAnInstallMadeByGitOps(t *testing.T) {
	n := newNamespace(t)
	n.create(newSandbox("app", shell))
	n.start("before", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "kept", Prompt: "echo remember $((6 * 7)) | tee note"})
	n.awaitTranscript("app", "kept", "remember 42")
	n.phase("before", v1alpha1.PhaseSucceeded)
	backup := filepath.Join(t.TempDir(), "backup")
	mustExecute(t, "", "../../hack/backup.sh", "save", backup)
	rootKey := func() string {
		return system(t, "get", "secret/runwire-credentials", "--output=jsonpath={.metadata.uid}")
	}

	t.Cleanup(func() {
		if err := install("--take-ownership", "--force-conflicts"); err != nil {
			t.Error(err)
		}
	})
	n.kubectl("delete", "agentruns,sandboxes,pods", "--all", "--wait=false", "--grace-period=1")
	mustExecute(t, "", "helm", "uninstall", "runwire", "--namespace", systemNamespace, "--cascade=foreground", "--wait")
	system(t, "delete", "secret/runwire-credentials", "pvc/runwire-nats", "pvc/runwire-streamer")
	syncAsGitOps(t)
	mustExecute(t, "", "../../hack/backup.sh", "restore", backup)
	restored := rootKey()
	syncAsGitOps(t, "--set", "streamer.logRetention=25h")
	if rootKey() != restored {
		t.Error("an upgrade made a new root key")
	}

	n.create(newSandbox("app", shell))
	n.start("after", v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "kept", Prompt: "sed s/remember/recall/ note"})
	if got := n.resultOf("after"); got != "recall 42" {
		t.Errorf("the thread's file gave %q", got)
	}
	n.awaitTranscript("app", "kept", "remember 42", "recall 42")
	if events := n.events("before"); events[len(events)-1].Type() != event.TypeRunFinished {
		t.Errorf("the earlier run's log ends with %+v", events[len(events)-1])
	}
}

func TestWhatValuesRender(t *testing.T) {
	t.Parallel()
	if first := render(t); first != render(t) || strings.Contains(first, "\nkind: Secret\n") || strings.Contains(first, "helm.sh/hook") {
		t.Error("the chart renders differently each time, or has a Secret or a hook")
	}
	for values, c := range map[string]struct{ has, lacks []string }{
		"nats.external.url=tls://nats.corp:4222,nats.external.egress.to[0].ipBlock.cidr=10.1.0.0/28,nats.replicas=3": {
			has:   []string{"--nats-url=tls://nats.corp:4222", "--public-nats-url=tls://nats.corp:4222", "10.1.0.0/28", "--stream-replicas=3"},
			lacks: []string{"runwire-nats"},
		},
		"image.repository=registry.corp/runwire,nats.image.repository=registry.corp/nats,imagePullSecrets[0].name=corp": {
			has:   []string{"--image=registry.corp/runwire:", `--image-pull-secrets=[{\"name\":\"corp\"}]`, `imagePullSecrets: [{"name":"corp"}]`},
			lacks: []string{`image: "nats`, `image: "runwire`},
		},
		"streamer.replicas=2,streamer.postgres.secretName=db": {has: []string{"kind: PodDisruptionBudget", "preStop"}, lacks: []string{"transcripts.db"}},
		"monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.dashboard=true,monitoring.labels.release=x": {
			has: []string{"kind: ServiceMonitor", "alert: RunwireNATSIsDown", `"grafana_dashboard":"1"`, `"release":"x"`},
		},
	} {
		manifests := render(t, "--set", values)
		for _, text := range c.has {
			if !strings.Contains(manifests, text) {
				t.Errorf("with %s, %s is missing", values, text)
			}
		}
		for _, text := range c.lacks {
			if strings.Contains(manifests, text) {
				t.Errorf("with %s, %s is there", values, text)
			}
		}
	}
}
