// Package shim starts processes in the agent's container for the sidecar.
//
// The shim dials the sidecar's Unix socket. With each request to start a process the sidecar
// passes the ends of its pipes, so output reaches the sidecar with no copy in between.
package shim

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
)

// Command is a process to start in the workspace.
type Command struct {
	// Argv is the program, looked up on the agent's PATH, and its arguments.
	Argv []string `json:"argv"`
	// Env holds NAME=value pairs, laid over the container's environment.
	Env []string `json:"env,omitempty"`
}

// Exit is how a process ended.
type Exit struct {
	Code   int            `json:"code"`
	Signal syscall.Signal `json:"signal,omitempty"`
	// OutOfMemory is true if the process failed, and the kernel had killed for memory meanwhile.
	OutOfMemory bool `json:"outOfMemory,omitempty"`
	// Lost is true when the agent's container went away, with the process in it.
	Lost bool `json:"-"`
}

// Success reports whether the process exited with status 0.
func (e Exit) Success() bool { return e == Exit{} }

// String completes a sentence such as "the agent ...".
func (e Exit) String() string {
	switch {
	case e.Lost:
		return "was lost with its container"
	case e.Signal != 0:
		return fmt.Sprintf("was ended by signal %d (%s)", int(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exited with status %d", e.Code)
}

type op string

const (
	opStart  op = "start"
	opSignal op = "signal"
	opKeep   op = "keep"
	opSweep  op = "sweep"
	opReset  op = "reset"
	opProbe  op = "probe"
	opReply  op = "reply"
	opExit   op = "exit"
)

// message is a request, its reply, or the news of an exit. A process has the id of its start.
type message struct {
	Op       op             `json:"op"`
	ID       uint64         `json:"id"`
	Process  uint64         `json:"process,omitempty"`
	Command  Command        `json:"command,omitzero"`
	Signal   syscall.Signal `json:"signal,omitempty"`
	Name     string         `json:"name,omitempty"`
	Exit     Exit           `json:"exit,omitzero"`
	Error    string         `json:"error,omitempty"`
	NotFound bool           `json:"notFound,omitempty"`
}

// maxMessageBytes is above Linux's limit on a command line with its environment.
const maxMessageBytes = 4 << 20

// wire frames messages with their length. Files travel with the length.
type wire struct {
	conn    *net.UnixConn
	writing sync.Mutex
}

func (w *wire) send(m message, files ...*os.File) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, f := range files {
			fds[i] = int(f.Fd())
		}
		rights = syscall.UnixRights(fds...)
	}
	frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	w.writing.Lock()
	defer w.writing.Unlock()
	n, _, err := w.conn.WriteMsgUnix(frame, rights, nil)
	if err == nil && n < len(frame) {
		_, err = w.conn.Write(frame[n:])
	}
	return err
}

// receive takes up to maxFiles files; the kernel closes any beyond that.
func (w *wire) receive(maxFiles int) (message, []*os.File, error) {
	var head [4]byte
	var rights []byte
	if maxFiles > 0 {
		rights = make([]byte, syscall.CmsgSpace(4*maxFiles))
	}
	n, rightsLen, _, _, err := w.conn.ReadMsgUnix(head[:], rights)
	if err != nil {
		return message{}, nil, err
	}
	files, err := parseFiles(rights[:rightsLen])
	if err != nil {
		return message{}, nil, err
	}
	if _, err := io.ReadFull(w.conn, head[n:]); err != nil {
		return message{}, nil, err
	}
	size := binary.BigEndian.Uint32(head[:])
	if size > maxMessageBytes {
		return message{}, nil, errors.New("the message is too large")
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(w.conn, body); err != nil {
		return message{}, nil, err
	}
	var m message
	err = json.Unmarshal(body, &m)
	return m, files, err
}

func parseFiles(rights []byte) ([]*os.File, error) {
	controls, err := syscall.ParseSocketControlMessage(rights)
	if err != nil || len(controls) == 0 {
		return nil, err
	}
	fds, err := syscall.ParseUnixRights(&controls[0])
	files := make([]*os.File, len(fds))
	for i, fd := range fds {
		files[i] = os.NewFile(uintptr(fd), "pipe")
	}
	return files, err
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
