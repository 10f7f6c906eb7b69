package runlog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/runlog/runlogtest"
)

func TestALongLogIsReadWholeWithOrWithoutAConsumer(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	n, run := runlogtest.Start(t), runlogtest.NewRun("long")
	var events []event.Event
	for i := range 9000 {
		events = append(events, &event.TextMessageContent{MessageID: fmt.Sprint(i + 1)})
	}
	events[4500] = &event.TextMessageContent{MessageID: "4501", Delta: strings.Repeat("x", 2_500_000)}
	n.Write(run, events...)
	n.Write(runlogtest.NewRun("other"), events[0])

	conn, err := nats.Connect(n.URL, nats.UserCredentialBytes([]byte(n.Credentials(runlog.ServiceRights("admin")))))
	check(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	check(err)
	stream, err := js.Stream(t.Context(), "RUNWIRE_LOG_"+run.Namespace)
	check(err)
	removeConsumers := func() (count int) {
		for name := range stream.ConsumerNames(t.Context()).Name() {
			check(stream.DeleteConsumer(t.Context(), name))
			count++
		}
		return count
	}
	read := func(after uint64, midway func()) {
		t.Helper()
		for entry, err := range n.Read(t.Context(), run, after) {
			check(err)
			if after++; entry.Number != after || !strings.Contains(string(entry.Data), fmt.Sprintf(`"messageId":"%d"`, after)) {
				t.Fatalf("in place %d came event %d: %.80s", after, entry.Number, entry.Data)
			}
			if after == 1000 {
				midway()
			}
		}
		if after != uint64(len(events)) {
			t.Fatalf("the log stopped at event %d", after)
		}
	}

	read(10, func() {})
	if count := removeConsumers(); count != 0 {
		t.Errorf("%d consumers were left behind", count)
	}
	read(0, func() {
		if count := removeConsumers(); count != 1 {
			t.Errorf("the reader had %d consumers", count)
		}
	})
	config := stream.CachedInfo().Config
	config.MaxConsumers = 1
	_, err = js.UpdateStream(t.Context(), config)
	check(err)
	_, err = stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "the-only-one"})
	check(err)
	read(0, func() {})
}
