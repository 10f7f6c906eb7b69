//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// forward returns a loopback address that leads to a port of the pods with these labels. Like a
// Service, and unlike kubectl port-forward, it picks a ready pod for each connection.
func forward(t testing.TB, namespace string, labels client.MatchingLabels, port int) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var open sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		open.Wait()
	})
	open.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			open.Go(func() {
				defer conn.Close()
				if err := relay(t.Context(), conn, namespace, labels, port); err != nil && t.Context().Err() == nil {
					t.Logf("forwarding to %v: %v", labels, err)
				}
			})
		}
	})
	return listener.Addr().String()
}

// component selects the pods of "controller", "streamer" or "nats".
func component(name string) client.MatchingLabels {
	return client.MatchingLabels{"app.kubernetes.io/name": "runwire", "app.kubernetes.io/component": name}
}

func readyPods(ctx context.Context, namespace string, labels client.MatchingLabels) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := kube.List(ctx, &pods, client.InNamespace(namespace), labels)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	}), err
}

func relay(ctx context.Context, conn net.Conn, namespace string, labels client.MatchingLabels, port int) error {
	// A streamer may be unready for a moment, just after NATS has come back.
	var pods []corev1.Pod
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (_ bool, err error) {
		pods, err = readyPods(ctx, namespace, labels)
		return len(pods) > 0, err
	})
	if err != nil {
		return fmt.Errorf("no pod is ready (%w)", err)
	}
	transport, upgrader, err := spdy.RoundTripperFor(cluster)
	if err != nil {
		return err
	}
	url := kubernetes.NewForConfigOrDie(cluster).CoreV1().RESTClient().Post().
		Namespace(namespace).Resource("pods").Name(pods[rand.N(len(pods))].Name).SubResource("portforward").URL()
	tunnel, _, err := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, url).Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return err
	}
	defer tunnel.Close()
	defer context.AfterFunc(ctx, func() { conn.Close(); tunnel.Close() })()

	// The kubelet wants a pair of streams for each connection.
	var stream io.ReadWriteCloser
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		if stream, err = tunnel.CreateStream(headers); err != nil {
			return err
		}
	}
	go func() {
		_, _ = io.Copy(stream, conn)
		stream.Close()
	}()
	_, _ = io.Copy(conn, stream) // either end may hang up
	return nil
}
