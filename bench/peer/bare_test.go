//go:build bench

package peer

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/roundtrip"
)

// settle waits, for a while, until the machine has written its dirty pages and is mostly idle.
func settle(b *testing.B) {
	b.Helper()
	syscall.Sync()
	ticks := func() (busy, idle float64) {
		var user, nice, system float64
		if _, err := fmt.Sscanf(readProc(b, "stat"), "cpu %f %f %f %f", &user, &nice, &system, &idle); err != nil {
			b.Fatal(err)
		}
		return user + nice + system, idle
	}
	for range 20 {
		busyBefore, idleBefore := ticks()
		time.Sleep(250 * time.Millisecond)
		if busy, idle := ticks(); busy-busyBefore < (idle-idleBefore)/5 {
			return
		}
	}
	b.Log("the machine is busy, so the figures are noisy")
}

// bareDelivery is the median time from a JetStream write to a subscriber, at one write each gap.
func bareDelivery(b *testing.B, gap time.Duration) float64 {
	b.Helper()
	run := runlog.Run{Namespace: runwire.Namespace(b), Name: "bare", UID: "1"}
	conn := runwire.ConnectNATS(b)
	sub, err := conn.SubscribeSync(run.Subject())
	if err != nil || conn.Flush() != nil || runwire.Log.EnsureNamespace(b.Context(), run.Namespace, runlog.Storage{}) != nil {
		b.Fatal("NATS is not ready: ", err)
	}
	var tail runlog.Tail
	var times []time.Duration
	for range 100 {
		time.Sleep(gap)
		start := time.Now()
		if tail, err = runwire.Log.Append(b.Context(), run, tail, &event.StepStarted{StepName: "step"}); err == nil {
			_, err = sub.NextMsg(time.Second)
		}
		if err != nil {
			b.Fatal(err)
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return expect.Milliseconds(times[len(times)/2])
}

// bareAgent is how many deltas a second the agent prints when nothing reads them but a pipe.
func bareAgent(b *testing.B) float64 {
	b.Helper()
	const deltas = 200_000
	cmd := exec.Command("node", filepath.Join("reference", "workload.mjs"))
	cmd.Stdin = strings.NewReader("text")
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		b.Fatal("the agent does not start: ", err)
	}
	_, _ = output.Read(make([]byte, 1))
	start := time.Now()
	_, _ = io.Copy(io.Discard, output)
	elapsed := time.Since(start)
	if err := cmd.Wait(); err != nil {
		b.Fatal(err)
	}
	return deltas / elapsed.Seconds()
}

func bareRoundTrip(b *testing.B, kube client.WithWatch) float64 {
	b.Helper()
	return expect.Milliseconds(roundtrip.Percentile(roundtrip.Measure(b, kube, runwire.Namespace(b), 20, false), 50))
}
