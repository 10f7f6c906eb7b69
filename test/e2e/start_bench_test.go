//go:build e2e && bench

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	kubeclient "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/roundtrip"
)

// These benchmarks must run inside the cluster's network, as a port-forward costs more than a start.

// quiet is how long the node gets to finish with pods that have just started or gone.
const quiet = 5 * time.Second

func (n *namespace) directClient() *client.Client {
	n.t.Helper()
	service := new(corev1.Service)
	if err := kube.Get(n.t.Context(), kubeclient.ObjectKey{Namespace: systemNamespace, Name: "runwire-streamer"}, service); err != nil {
		n.t.Fatal(err)
	}
	return &client.Client{
		URL: "http://" + net.JoinHostPort(service.Spec.ClusterIP, "8080"), Token: n.token, Namespace: n.name,
		HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}},
	}
}

// warmUp creates a Sandbox, and waits for a pool that is not refilled.
func (n *namespace) warmUp(sandbox *v1alpha1.Sandbox, pods int32) {
	n.t.Helper()
	sandbox.Spec.Lifecycle.Warm, sandbox.Spec.Lifecycle.MaxPods = pods, max(pods, 1)
	n.create(sandbox)
	n.kubectl("wait", "sandbox/"+sandbox.Name, "--for=condition=Ready", "--timeout=10m")
	time.Sleep(quiet)
}

func (n *namespace) coolDown(sandbox *v1alpha1.Sandbox) {
	n.t.Helper()
	n.kubectl("delete", "sandbox/"+sandbox.Name)
	n.kubectl("wait", "pods", "--selector", v1alpha1.LabelSandbox+"="+sandbox.Name, "--for=delete", "--timeout=10m")
	time.Sleep(quiet)
}

// firstOutput times one run from its creation to its first text at an SSE client.
func (n *namespace) firstOutput(api *client.Client, sandbox, name, thread string) (elapsed time.Duration) {
	start := time.Now()
	n.start(name, v1alpha1.AgentRunSpec{Sandbox: sandbox, Prompt: "hello", ThreadID: thread})
	for e, err := range api.Run(name).Events(n.t.Context()) {
		if err != nil {
			n.t.Error(err)
		} else if e.Type() == event.TypeTextMessageContent && elapsed == 0 {
			elapsed = time.Since(start)
		}
	}
	if elapsed == 0 {
		n.t.Errorf("run %s printed nothing", name)
	}
	return elapsed
}

func BenchmarkStart(b *testing.B) {
	f := newNamespace(b).startFixtures()
	api, commit := f.directClient(), f.git(f.clone(), "rev-parse", "HEAD")
	pool := func(name string, pods int32) *v1alpha1.Sandbox {
		sandbox := f.sandbox(name, v1alpha1.Harness{Name: "command", Command: []string{"cat"}})
		sandbox.Spec.Workspace.Git.Ref = v1alpha1.GitRef(commit)
		f.warmUp(sandbox, pods)
		return sandbox
	}
	report := func(name string, percent int, ours, bare []time.Duration) {
		at, bareAt := roundtrip.Percentile(ours, percent), roundtrip.Percentile(bare, percent)
		b.ReportMetric(expect.Milliseconds(at), fmt.Sprintf("%s-p%d-ms", name, percent))
		b.ReportMetric(expect.Milliseconds(bareAt), fmt.Sprintf("%s-bare-p%d-ms", name, percent))
		b.ReportMetric(float64(at)/float64(bareAt), name+"-round-trips")
	}

	const alone, together = 20, 30
	sandbox := pool("alone", alone)
	bare := roundtrip.Measure(b, kube, f.name, alone, false)
	for _, turn := range []string{"first-turn", "next-turn"} {
		report(turn, 50, roundtrip.Time(alone, false, func(i int) time.Duration {
			return f.firstOutput(api, sandbox.Name, fmt.Sprint(turn, i), fmt.Sprint("thread-", i))
		}), bare)
		time.Sleep(quiet)
	}
	f.coolDown(sandbox)

	sandbox = pool("together", together)
	bare = roundtrip.Measure(b, kube, f.name, together, true)
	report("30-at-once", 90, roundtrip.Time(together, true, func(i int) time.Duration {
		return f.firstOutput(api, sandbox.Name, fmt.Sprint("together-", i), "")
	}), bare)
	var pods []string
	for i := range together {
		pods = append(pods, f.phase(fmt.Sprint("together-", i), v1alpha1.PhaseSucceeded).Status.Pod)
	}
	if slices.Sort(pods); len(slices.Compact(pods)) != together {
		b.Error("a pod was claimed twice")
	}
	f.coolDown(sandbox)
}

// BenchmarkFirstModelRequest times each CLI from the run's creation to its first call, which is refused.
func BenchmarkFirstModelRequest(b *testing.B) {
	ip := os.Getenv("RUNWIRE_NODE_IP")
	listener, err := net.Listen("tcp", net.JoinHostPort(ip, "0"))
	if ip == "" || err != nil {
		b.Fatalf("set RUNWIRE_NODE_IP to an address of this machine that pods can reach: %v", err)
	}
	called := make(chan time.Time, 100)
	model := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		called <- time.Now()
		w.WriteHeader(http.StatusUnauthorized)
	})}}
	model.Start()
	defer model.Close()

	f := newNamespace(b).startFixtures()
	for _, harness := range []v1alpha1.HarnessName{"claude-code", "codex", "opencode", "grok-build"} {
		for pods, state := range []string{"cold", "warm"} {
			name := string(harness) + "-" + state
			sandbox := f.sandbox(name, v1alpha1.Harness{Name: harness})
			sandbox.Spec.Harness.BaseURL = model.URL
			sandbox.Spec.Network.Allow = append(sandbox.Spec.Network.Allow,
				networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: ip + "/32"}}}})
			f.warmUp(sandbox, int32(pods))
			for len(called) > 0 {
				<-called
			}
			start := time.Now()
			f.start(name, v1alpha1.AgentRunSpec{Sandbox: name, Prompt: "Say hi."})
			select {
			case at := <-called:
				b.ReportMetric(expect.Milliseconds(at.Sub(start)), name+"-ms")
			case <-time.After(patience):
				b.Fatalf("%s called no model", name)
			}
			f.phase(name, v1alpha1.PhaseFailed)
			f.coolDown(sandbox)
		}
	}
}
