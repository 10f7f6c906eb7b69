package natsauth_test

import (
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/natsserver"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/runlog/runlogtest"
	"runwire.dev/runwire/test/expect"
)

func TestANewRootReadsTheOldDataAndRefusesTheOldCredentials(t *testing.T) {
	old, run := runlogtest.Start(t), runlogtest.NewRun("a")
	old.Write(run, &event.RunStarted{ThreadID: "t", RunID: "a"})
	old.StopServer()

	authority := expect.Must(natsauth.New(natsauth.NewRoot()))
	server := expect.Must(natsserver.Start(authority, old.Dir, 0))
	defer server.Stop()
	log := expect.Must(authority.Connect(server.ClientURL(), "test"))
	defer log.Close()
	expect.Succeeds(t, func() error {
		tail, err := log.Tail(t.Context(), run)
		if err == nil {
			expect.Same(t, "the last event's number", tail.Number, 1)
		}
		return err
	})

	leaked := old.Credentials(runlog.ServiceRights("thief"))
	if _, err := nats.Connect(server.ClientURL(), nats.UserCredentialBytes([]byte(leaked)), nats.Timeout(time.Minute)); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("the old credentials gave %v", err)
	}
}
