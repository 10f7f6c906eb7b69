package cli

import (
	"cmp"
	"encoding/json"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// RPC is JSON-RPC over a program's standard input and output. Messages are handled in order, by
// the goroutine that waits for a reply.
type RPC struct {
	// Notified takes the program's notifications. It may be nil.
	Notified func(method string, params gjson.Result)
	// Asked answers the program's requests, perhaps with a [Later]. A nil answer says that the method is unknown.
	Asked func(method string, params gjson.Result) any

	program *Program
	lines   *Lines
	lastID  atomic.Int64
}

// ClientInfo is how runwire names itself in a handshake.
var ClientInfo = json.RawMessage(`{"name":"runwire","version":"1"}`)

// RPCError is a request's failure.
type RPCError struct {
	Code    int64           `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *RPCError) Error() string {
	data := gjson.ParseBytes(e.Data)
	if detail := cmp.Or(data.Str, data.Get("message").Str, data.Get("detail").Str, data.Get("details").Str); detail != "" {
		return e.Message + ": " + detail
	}
	return e.Message
}

type rpcMessage struct {
	Version string    `json:"jsonrpc"`
	ID      any       `json:"id,omitempty"`
	Method  string    `json:"method,omitempty"`
	Params  any       `json:"params,omitempty"`
	Result  any       `json:"result,omitempty"`
	Error   *RPCError `json:"error,omitempty"`
}

// NewRPC returns a connection to p, which knows no request until Asked is set.
func NewRPC(p *Program) *RPC {
	return &RPC{Asked: func(string, gjson.Result) any { return nil }, program: p, lines: NewLines(p.Stdout)}
}

func (c *RPC) send(m rpcMessage) {
	m.Version = "2.0"
	c.program.Send(m)
}

// Notify sends a notification. Any goroutine may call it.
func (c *RPC) Notify(method string, params any) { c.send(rpcMessage{Method: method, Params: params}) }

// Request sends a request and returns its id. Any goroutine may call it.
func (c *RPC) Request(method string, params any) int64 {
	id := c.lastID.Add(1)
	c.send(rpcMessage{ID: id, Method: method, Params: params})
	return id
}

// Call sends a request and awaits its reply.
func (c *RPC) Call(method string, params any) (gjson.Result, error) {
	return c.Await(c.Request(method, params))
}

// Await handles messages until a request's reply. The error is an [*RPCError] or [ErrEnded].
func (c *RPC) Await(id int64) (gjson.Result, error) {
	for {
		reply, err := c.Step()
		if err != nil {
			return reply, err
		}
		if !reply.Exists() || reply.Get("id").Int() != id {
			continue
		}
		if e := reply.Get("error"); e.IsObject() {
			return e, &RPCError{e.Get("code").Int(), e.Get("message").Str, json.RawMessage(e.Get("data").Raw)}
		}
		if result := reply.Get("result"); result.Exists() {
			return result, nil
		}
	}
}

func (c *RPC) answer(id json.RawMessage, result any) {
	switch result := result.(type) {
	case nil:
		c.send(rpcMessage{ID: id, Error: &RPCError{Code: -32601, Message: "Method not found"}})
	case Later:
		go func() { c.answer(id, result()) }()
	default:
		c.send(rpcMessage{ID: id, Result: result})
	}
}

// Step handles one message, or returns it if it may be a reply.
func (c *RPC) Step() (reply gjson.Result, err error) {
	message, err := c.lines.NextObject()
	method := message.Get("method").Str
	if method == "" {
		return message, err
	}
	var id, params gjson.Result
	message.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			id = value
		case "params":
			params = value
		}
		return true
	})
	if id.Type != gjson.Null {
		c.answer(json.RawMessage(id.Raw), c.Asked(method, params))
	} else if c.Notified != nil {
		c.Notified(method, params)
	}
	return gjson.Result{}, nil
}
