package shim

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
)

var (
	// ErrLost is returned once the shim, and so the agent's container, is gone.
	ErrLost = errors.New("the agent's container has stopped")
	// ErrNotFound is returned by [Client.Start] for a program that is not on the agent's PATH.
	ErrNotFound = errors.New("the program was not found")
)

// Client is the sidecar's end of the socket.
type Client struct {
	wire wire
	lost chan struct{}

	mu        sync.Mutex // guards all below
	lastExit  Exit
	lastID    uint64
	replies   map[uint64]chan message
	processes map[uint64]*Process
}

// Accept listens at path until a shim connects. It takes no second connection, so no
// process that the shim starts can pose as it.
func Accept(ctx context.Context, path string) (*Client, error) {
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	conn, err := listener.AcceptUnix()
	if err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	return newClient(conn), nil
}

func newClient(conn *net.UnixConn) *Client {
	c := &Client{
		wire: wire{conn: conn}, lost: make(chan struct{}),
		replies: map[uint64]chan message{}, processes: map[uint64]*Process{},
	}
	go c.read()
	return c
}

// Lost is closed when the shim is gone.
func (c *Client) Lost() <-chan struct{} { return c.lost }

// Close drops the connection, at which the shim kills all that it started.
func (c *Client) Close() error { return c.wire.conn.Close() }

// Keep spares the processes that run now, and their children, from [Client.Sweep].
func (c *Client) Keep(ctx context.Context) error {
	return c.call(ctx, message{Op: opKeep, ID: c.nextID()})
}

// Sweep kills every process that was not kept, however it detached, and waits until all are gone.
func (c *Client) Sweep(ctx context.Context) error {
	return c.call(ctx, message{Op: opSweep, ID: c.nextID()})
}

// Reset is a Sweep that spares nothing.
func (c *Client) Reset(ctx context.Context) error {
	return c.call(ctx, message{Op: opReset, ID: c.nextID()})
}

// LastExit returns how the latest process to exit did so.
func (c *Client) LastExit() Exit {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastExit
}

// Probe creates and removes the named file in the workspace, from the agent's side.
func (c *Client) Probe(ctx context.Context, name string) error {
	return c.call(ctx, message{Op: opProbe, ID: c.nextID(), Name: name})
}

func (c *Client) nextID() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	return c.lastID
}

func (c *Client) call(ctx context.Context, request message, files ...*os.File) error {
	replied := make(chan message, 1)
	c.mu.Lock()
	c.replies[request.ID] = replied
	c.mu.Unlock()
	if err := c.wire.send(request, files...); err != nil {
		return errors.Join(ErrLost, err)
	}
	select {
	case reply := <-replied:
		switch {
		case reply.NotFound:
			return ErrNotFound
		case reply.Error != "":
			return errors.New(reply.Error)
		}
		return nil
	case <-c.lost:
		return ErrLost
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *Client) read() {
	for {
		m, _, err := c.wire.receive(0)
		if err != nil {
			break
		}
		c.mu.Lock()
		if p := c.processes[m.Process]; m.Op == opExit && p != nil {
			delete(c.processes, m.Process)
			c.lastExit = m.Exit
			p.exited(m.Exit)
		} else if replied := c.replies[m.ID]; m.Op == opReply && replied != nil {
			delete(c.replies, m.ID)
			replied <- m
		}
		c.mu.Unlock()
	}
	_ = c.Close()
	close(c.lost)
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, p := range c.processes {
		delete(c.processes, id)
		p.exited(Exit{Lost: true})
	}
}
