//go:build chaos && linux

package chaos

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/scene"
)

// monitor reads one value from the first NATS server's monitoring port.
func (s *stack) monitor(page, path string) gjson.Result {
	body, _ := get(s.natsMonitors[0], page)
	return gjson.GetBytes(body, path)
}

// awaitTranscripts waits until no run is marked as open, or as awaiting its transcript.
func (s *stack) awaitTranscripts() {
	s.T.Helper()
	var marks gjson.Result
	s.Eventually("the index of runs to empty", func() bool {
		marks = s.monitor("/jsz?streams=true", `account_details.#.stream_detail|@flatten|#(name=="RUNWIRE_INDEX").state.messages`)
		return marks.Raw == "0"
	}, &marks.Raw)
}

func (s *stack) awaitNothingLeft() {
	s.T.Helper()
	sandbox := new(v1alpha1.Sandbox)
	s.Must(s.Client.Get(s.T.Context(), kube.ObjectKey{Namespace: s.Namespace, Name: scene.SandboxName}, sandbox))
	s.Edit(sandbox, func() { sandbox.Spec.Lifecycle.Warm = 0 })
	s.awaitTranscripts()
	var left string
	s.Eventually("nothing to be left", func() bool {
		var secrets corev1.SecretList
		s.Must(s.Client.List(s.T.Context(), &secrets, kube.InNamespace(s.Namespace)))
		left = fmt.Sprintf("pods %d, Secrets %d, consumers %s, connections %s, subscribers to runs %s", len(s.Pods()), len(secrets.Items),
			s.monitor("/jsz", "consumers"), s.monitor("/connz", "num_connections"),
			s.monitor("/connz?subs=true", `connections.#.subscriptions_list|@flatten|#(%"runwire*.*.*.*")#|#`))
		// The connections are the controller's, the streamer's and the test's two.
		return left == "pods 0, Secrets 0, consumers 1, connections 4, subscribers to runs 0"
	}, &left)
}

// A storm restarts the controller and the streamer, which would hide what they leak.
func TestRunsLeaveNothingBehind(t *testing.T) {
	s := newStack(t, 1).newStorm()
	parts := []*process{s.controller, s.streamer}
	after := func(runs int) (files, goroutines [2]int) {
		s.runs = nil
		for i := range runs {
			s.Eventually("room for a run", func() bool { return len(s.underWay()) < runsAtOnce }, stuck{s})
			name := fmt.Sprint("run-", runs, "-", i)
			s.runs = append(s.runs, s.start(name, fmt.Sprint("thread-", runs, "-", i/4), "seq 9; echo "+name+" > file", numbers(9)))
		}
		for _, run := range s.runs {
			run.verify()
		}
		s.http.CloseIdleConnections()
		s.awaitNothingLeft()
		for i, p := range parts {
			files[i], goroutines[i] = p.openFiles(), p.endAndCountGoroutines()
		}
		return files, goroutines
	}
	fewFiles, fewGoroutines := after(1)
	s.startController()
	s.streamer.start()
	runs := sized(24, 1000)
	files, goroutines := after(runs)
	// The database's pool has up to 8 connections, and a request or a reconcile may be under way.
	const fileSlack, goroutineSlack = 12, 5
	for i, p := range parts {
		s.T.Logf("%s: %d files and %d goroutines after 1 run, %d and %d after %d", p.name, fewFiles[i], fewGoroutines[i], files[i], goroutines[i], runs)
		if fewGoroutines[i] == 0 || files[i] > fewFiles[i]+fileSlack || goroutines[i] > fewGoroutines[i]+goroutineSlack {
			t.Errorf("the %s leaks", p.name)
		}
	}
}
