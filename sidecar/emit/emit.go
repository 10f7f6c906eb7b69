// Package emit carries an app's own events from the agent's container to the sidecar.
// Its socket lies in a folder that only those two containers have.
package emit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"runwire.dev/runwire/event"
)

const (
	// Variable names the socket in the agent's environment.
	Variable = "RUNWIRE_EMIT_SOCKET"
	accepted = "ok"
	// patience and maxSenders bound what a sender that hangs can hold on to.
	patience   = 10 * time.Second
	maxSenders = 8
)

// SocketBeside returns the socket's path, given the shim's.
func SocketBeside(shimSocket string) string {
	return filepath.Join(filepath.Dir(shimSocket), "emit.sock")
}

// Listen gives each valid event to take, before its sender returns.
func Listen(socket string, take func(*event.Custom)) (io.Closer, error) {
	// A sidecar that was killed has left its socket.
	if err := os.RemoveAll(socket); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	for range maxSenders {
		go func() {
			for {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				_ = conn.SetDeadline(time.Now().Add(patience))
				reply := accepted
				if e, err := read(conn); err != nil {
					reply = err.Error()
				} else {
					take(e)
				}
				_, _ = io.WriteString(conn, reply)
				_ = conn.Close()
			}
		}()
	}
	return listener, nil
}

func read(conn io.Reader) (*event.Custom, error) {
	request, err := io.ReadAll(io.LimitReader(conn, event.MaxAppNameBytes+event.MaxAppValueBytes+2))
	if err != nil {
		return nil, err
	}
	name, value, _ := bytes.Cut(request, []byte("\n"))
	return event.NewAppEvent(string(name), value)
}

// Send returns once the sidecar has the event, so that it comes before the sender's own result.
func Send(socket, name string, value []byte) error {
	if _, err := event.NewAppEvent(name, value); err != nil {
		return err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return fmt.Errorf("the sidecar cannot be reached: %w", err)
	}
	defer conn.Close()
	if _, err := conn.Write(append([]byte(name+"\n"), value...)); err != nil {
		return err
	}
	_ = conn.CloseWrite()
	reply, err := io.ReadAll(conn)
	if err == nil && string(reply) != accepted {
		err = errors.New("the sidecar did not take the event: " + string(reply))
	}
	return err
}
