package emit

import (
	"bytes"
	"net"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/shim/shimtest"
	"runwire.dev/runwire/test/expect"
)

func TestARestartedSidecarTakesEvents(t *testing.T) {
	socket := SocketBeside(shimtest.SocketPath(t))
	killed := expect.Must(net.ListenUnix("unix", &net.UnixAddr{Name: socket}))
	killed.SetUnlinkOnClose(false)
	expect.NoError(t, killed.Close())

	taken := make(chan string, 1)
	listener, err := Listen(socket, func(e *event.Custom) { taken <- e.Name })
	expect.NoError(t, err)
	defer listener.Close()
	expect.NoError(t, Send(socket, "my-app:step", nil))
	expect.Same(t, "the event", <-taken, "my-app:step")
}

func FuzzASenderGetsOnlyAnEventOfItsOwn(f *testing.F) {
	f.Add([]byte("my-app:step\n\ufeff{\"n\": \"\xe9\"}\r\n"))
	f.Add([]byte("file.changed\n{}"))
	f.Fuzz(func(t *testing.T, request []byte) {
		sent, err := read(bytes.NewReader(request))
		if err != nil {
			return
		}
		got := expect.Must(event.Unmarshal(expect.Must(event.Marshal(sent)))).(*event.Custom)
		if _, own := got.Value.(event.RawValue); !own || event.IsReserved(got.Name) || got.Name != sent.Name {
			t.Fatalf("readers get %+v", got)
		}
	})
}
