//go:build bench

package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

// Each benchmark here does its work once, whatever b.N is. The streamer is a process of its own;
// NATS, the publishers and the clients share this one.

func BenchmarkStreamerOneRun10000Clients(b *testing.B) {
	const clients, perSecond, events = 10_000, 50, 500
	s := startStreamerRig(b)
	run := s.CreateRun("a", "t").Start()
	s.watch(run.Name, 1).leave()
	idle := s.memory()
	crowd := s.watch(run.Name, clients)
	peak := s.peakMemory(func() {
		s.publish(run, events, perSecond, 0)
		b.ReportMetric(float64(s.NATS.Followers(run.Run)), "nats-subscriptions")
		run.Finish()
		crowd.awaitEnd(events + 2)
	})
	b.ReportMetric((peak-idle)/clients/1e3, "KB/client")
	crowd.reportDelay("")
}

func BenchmarkStreamer1000Runs10ClientsEach(b *testing.B) {
	const count, clients, perSecond, events = 1000, 10, 5, 50
	s := startStreamerRig(b)
	var runs []*streamertest.Run
	for i := range count {
		runs = append(runs, s.CreateRun(fmt.Sprint("r", i), "").Start())
	}
	s.watch(runs[0].Name, 1).leave()
	idle, all := s.memory(), &sseCrowd{b: b}
	var crowds []*sseCrowd
	for _, run := range runs {
		crowds = append(crowds, s.watch(run.Name, clients))
	}
	peak := s.peakMemory(func() {
		var publishers sync.WaitGroup
		for _, run := range runs {
			publishers.Go(func() { s.publish(run, events, perSecond, 0) })
		}
		publishers.Wait()
		for i, run := range runs {
			run.Write(run.Ending())
			crowds[i].awaitEnd(events + 2)
			all.readers = append(all.readers, crowds[i].readers...)
		}
	})
	b.ReportMetric((peak-idle)/count/clients/1e3, "KB/client")
	all.reportDelay("")
}

func BenchmarkStreamerStalledClient(b *testing.B) {
	const clients, perSecond, events, eventBytes = 10, 200, 2500, 20_000
	s := startStreamerRig(b)
	for _, name := range []string{"alone", "stalled"} {
		run := s.CreateRun(name, "").Start()
		if name == "stalled" {
			s.open("/runs/" + name + "/events")
		}
		crowd := s.watch(name, clients)
		peak := s.peakMemory(func() {
			s.publish(run, events, perSecond, eventBytes)
			run.Write(run.Ending())
			crowd.awaitEnd(events + 2)
		})
		b.ReportMetric(peak/1e6, name+"-MB")
		crowd.reportDelay(name + "-")
	}
}

func BenchmarkStreamerReplay(b *testing.B) {
	s := startStreamerRig(b)
	for _, events := range []int{100_000, 1_000_000} {
		run := s.CreateRun(fmt.Sprint("r", events), "").Start()
		for range events / 1000 {
			run.Write(slices.Repeat([]event.Event{&event.TextMessageContent{MessageID: "m", Delta: strings.Repeat("x", 40)}}, 1000)...)
		}
		run.Write(run.Ending())
		var ours, bare []time.Duration
		peak := s.peakMemory(func() {
			for range 3 {
				start := time.Now()
				s.watch(run.Name, 1).awaitEnd(events + 2)
				ours, bare = append(ours, time.Since(start)), append(bare, bareReplay(b, s, run, events+2))
			}
		})
		b.ReportMetric(peak/1e6, fmt.Sprintf("MB-at-%d", events))
		b.ReportMetric(float64(events)/slices.Min(ours).Seconds(), "events/s")
		b.ReportMetric(float64(events)/slices.Min(bare).Seconds(), "bare-events/s")
		b.ReportMetric(slices.Min(bare).Seconds()/slices.Min(ours).Seconds(), "of-bare")
		expect.NoError(s.b, s.NATS.Purge(b.Context(), run.Run))
	}
}

// bareReplay reads the namespace's stream, which holds only this run, with an ordered consumer.
func bareReplay(b *testing.B, s *streamerRig, run *streamertest.Run, events int) time.Duration {
	conn, err := nats.Connect(s.NATS.URL, nats.UserCredentialBytes([]byte(s.NATS.Credentials(runlog.ServiceRights("bare")))))
	expect.NoError(s.b, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	expect.NoError(s.b, err)
	start, done := time.Now(), make(chan struct{})
	consumer, err := js.OrderedConsumer(b.Context(), "RUNWIRE_LOG_"+run.Namespace, jetstream.OrderedConsumerConfig{})
	expect.NoError(s.b, err)
	consuming, err := consumer.Consume(func(jetstream.Msg) {
		if events--; events == 0 {
			close(done)
		}
	}, jetstream.PullMaxMessages(4000))
	expect.NoError(s.b, err)
	defer consuming.Stop()
	<-done
	return time.Since(start)
}

func BenchmarkStreamerOpenThread(b *testing.B) {
	s := startStreamerRig(b)
	for _, turns := range []int{50, 1000} { // 50 turns fill one page
		thread := fmt.Sprint("t", turns)
		for i := range turns {
			id := fmt.Sprint(thread, "-", i)
			s.CreateRun(id, thread).Start(streamertest.Call(id+"c", id+"m", `{"command":"ls"}`, strings.Repeat("a.go\n", 200))...).
				Write(streamertest.Say(id, strings.Repeat("word ", 100))...).Write(streamertest.Changed(streamertest.NewFileDiff("a", "a", 10))).Finish()
		}
		expect.Eventually(b, "all turns", func() bool {
			list, err := s.Runs(b.Context(), streamertest.Sandbox, thread, client.Paging{Limit: turns})
			return err == nil && len(list.Runs) == turns
		})
		var times []time.Duration
		for range 51 {
			start := time.Now()
			_, err := io.Copy(io.Discard, s.open("/sandboxes/app/chat?threadId="+thread))
			expect.NoError(s.b, err)
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1e3, fmt.Sprintf("ms-at-%d-turns", turns))
	}
}
