//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	runwire "runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

func TestTwoReplicasOnPostgreSQLSurviveLosingOne(t *testing.T) {
	n := newNamespace(t)
	addresses, pods := startReplicas(t, n)
	n.create(newSandbox("shell", shell))
	// The agent counts until it is cancelled.
	n.start("count", v1alpha1.AgentRunSpec{Sandbox: "shell", ThreadID: "t", Prompt: `i=0; while :; do echo $((i += 1)); sleep 0.02; done`})

	// Each reader starts on a replica of its own, and like any client of a Service, reconnects to one that is left.
	var streams [2][]string
	var deltas [2]atomic.Int64
	var said strings.Builder
	var readers sync.WaitGroup
	var dials [2]atomic.Int64
	for i := range streams {
		c := n.client()
		c.HTTP = &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			address := addresses[1]
			if dials[i].Add(1) == 1 {
				address = addresses[i]
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		}}}
		readers.Go(func() {
			for entry, err := range c.Run("count").Entries(t.Context(), 0) {
				streams[i] = append(streams[i], fmt.Sprint(entry.Number, " ", string(entry.JSON), " ", err))
				if content, ok := entry.Event.(*event.TextMessageContent); ok {
					if deltas[i].Add(1); i == 0 {
						said.WriteString(content.Delta)
					}
				}
			}
		})
	}
	expect.Eventually(t, "both readers have text", func() bool { return min(deltas[0].Load(), deltas[1].Load()) > 10 })
	system(t, "delete", "pod", pods[0].Name, "--force", "--grace-period=0")
	expect.Eventually(t, "the first reader has moved", func() bool { return dials[0].Load() > 1 })
	before := deltas[0].Load()
	expect.Eventually(t, "it has more text", func() bool { return deltas[0].Load() > before+10 })
	n.kubectl("patch", "agentrun", "count", "--type=merge", `--patch={"spec":{"cancel":true}}`)
	readers.Wait()
	if !slices.Equal(streams[0], streams[1]) || !strings.Contains(streams[0][len(streams[0])-1], `"cancelled"`) {
		t.Fatalf("the readers got %d and %d events that differ, or lack the ending:\n%.2000v\n%.2000v", len(streams[0]), len(streams[1]), streams[0], streams[1])
	}

	n.phase("count", v1alpha1.PhaseCancelled)
	n.kubectl("delete", "agentrun", "count")
	addresses, _ = awaitReplicas(t) // one of them never saw the run
	for _, address := range addresses {
		c := n.client()
		c.URL = "http://" + address
		expect.Succeeds(t, func() error {
			transcript, err := c.Messages(t.Context(), "shell", "t", runwire.Paging{})
			if err == nil && (len(transcript.Messages) != 2 || transcript.Messages[1].Content != said.String()) {
				err = fmt.Errorf("got %+v, want the prompt and %q", transcript, said.String())
			}
			return err
		})
	}
	stored := n.kubectl("exec", "postgres", "--", "psql", "--username=postgres", "--tuples-only", "--command=SELECT COUNT(*) FROM runs WHERE name = 'count'")
	if strings.TrimSpace(stored) != "1" {
		t.Errorf("PostgreSQL holds the run %s times", stored)
	}
}

func startReplicas(t *testing.T, n *namespace) ([]string, []corev1.Pod) {
	n.kubectl("apply", "--filename=testdata/postgres.yaml")
	n.kubectl("wait", "pod/postgres", "--for=condition=Ready", "--timeout="+patience.String())
	secret := systemSecret(t, map[string]string{"uri": "postgres://postgres:test@postgres." + n.name + "/postgres\n"})
	upgrade(t, "--set", "streamer.replicas=2,streamer.postgres.secretName="+secret)
	return awaitReplicas(t)
}

// awaitReplicas returns an address for each of the two streamer pods.
func awaitReplicas(t *testing.T) (addresses []string, pods []corev1.Pod) {
	expect.Succeeds(t, func() (err error) {
		pods, err = readyPods(t.Context(), systemNamespace, component("streamer"))
		if len(pods) != 2 || pods[0].Labels["pod-template-hash"] != pods[1].Labels["pod-template-hash"] {
			return fmt.Errorf("%d streamers are ready (%w)", len(pods), err)
		}
		return nil
	})
	for _, pod := range pods {
		system(t, "label", "--overwrite", "pod", pod.Name, "replica="+pod.Name)
		addresses = append(addresses, forward(t, systemNamespace, client.MatchingLabels{"replica": pod.Name}, 8080))
	}
	return addresses, pods
}
