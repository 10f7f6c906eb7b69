package shim

import (
	"encoding/binary"
	"errors"
	"net"
	"os"
	"syscall"
	"testing"

	"runwire.dev/runwire/test/expect"
)

func socketPair(t *testing.T) (ends [2]*net.UnixConn) {
	for i, fd := range expect.Must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)) {
		file := os.NewFile(uintptr(fd), "socket")
		ends[i] = expect.Must(net.FileConn(file)).(*net.UnixConn)
		expect.NoError(t, file.Close())
		t.Cleanup(func() { _ = ends[i].Close() })
	}
	return ends
}

// The shim is in the agent's container, so the sidecar must get over whatever it says.
func FuzzNothingThatTheShimSaysLeavesTheSidecarWaiting(f *testing.F) {
	f.Add(`{"op":"reply","id":1}`, `{"op":"exit","process":1,"exit":{"code":3,"signal":9}}`, []byte{})
	f.Add(`{"op":"reply","id":1,"error":"no","notFound":true}`, `{"op":"exit","process":1}`, []byte{0, 0, 0, 9, '{'})
	f.Add(`{"op":"start","command":{"argv":["true"]}}`, `null`, []byte{255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, first, second string, unframed []byte) {
		ends := socketPair(t)
		client := newClient(ends[0])
		go func() {
			_, files, _ := (&wire{conn: ends[1]}).receive(3)
			closeAll(files...)
			for _, body := range []string{first, second, first, second} {
				_, _ = ends[1].Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
			}
			_, _ = ends[1].Write(unframed)
			_ = ends[1].Close()
		}()
		if p, err := client.Start(t.Context(), Command{Argv: []string{"true"}}); err == nil {
			p.Wait()
			p.Close()
		}
		<-client.Lost()
		if err := client.Sweep(t.Context()); !errors.Is(err, ErrLost) {
			t.Fatalf("a call after the shim's end gave %v", err)
		}
	})
}
