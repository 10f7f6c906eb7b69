// Package ports gives tests an address that nothing answers at.
package ports

import (
	"net"
	"testing"

	"runwire.dev/runwire/test/expect"
)

// Refusing returns a loopback address that refuses connections until the test ends. It is the
// near end of a connection: the port of a closed listener could pass to another test's server.
func Refusing(t testing.TB) string {
	listener := expect.Must(net.Listen("tcp", "127.0.0.1:0"))
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn := expect.Must(dialer.Dial("tcp", listener.Addr().String()))
	t.Cleanup(func() { _, _ = conn.Close(), listener.Close() })
	return conn.LocalAddr().String()
}
