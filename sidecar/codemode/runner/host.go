package runner

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/codemode/protocol"
)

// host is what the prelude can call. An error is thrown.
type host struct{ e *execution }

func (h host) Log(level, text string) {
	h.e.send(protocol.Message{Op: protocol.OpLog, Name: level, Text: event.Abridge(text, protocol.MaxLogBytes)})
}

func (h host) Request(op protocol.Op, name, value string) (*goja.Promise, error) {
	if len(value) > protocol.MaxValueBytes {
		return nil, errors.New(tooLarge)
	}
	promise, resolve, _ := h.e.vm.NewPromise()
	h.e.lastID++
	h.e.waiting[h.e.lastID] = resolve
	h.e.send(protocol.Message{Op: op, ID: h.e.lastID, Name: name, Value: []byte(value)})
	return promise, nil
}

func (h host) Compile(code, name string) (goja.Value, error) {
	program, failure := transpile(code, name)
	if failure != nil {
		return nil, errors.New(name + ", line " + strconv.Itoa(failure.Line) + ": " + failure.Message)
	}
	if err := h.e.defineSnippets(code); err != nil {
		return nil, err
	}
	return h.e.vm.RunProgram(program)
}

func (h host) Returned(id int64, value string) error {
	if len(value) > protocol.MaxValueBytes {
		return errors.New(tooLarge)
	}
	h.e.send(protocol.Message{Op: protocol.OpSnippetDone, ID: id, Value: []byte(value)})
	return nil
}

func (h host) Threw(id int64, thrown goja.Value) {
	h.e.send(protocol.Message{Op: protocol.OpSnippetDone, ID: id, Error: h.e.describe(thrown)})
}

func (h host) After(milliseconds float64, callback goja.Callable) int64 {
	h.e.lastID++
	next := timer{h.e.lastID, time.Now().Add(time.Duration(min(milliseconds, 1e9) * float64(time.Millisecond))), callback}
	at, _ := slices.BinarySearchFunc(h.e.timers, next, func(a, b timer) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.id, b.id)) })
	h.e.timers = slices.Insert(h.e.timers, at, next)
	return next.id
}

func (h host) Cancel(id int64) {
	h.e.timers = slices.DeleteFunc(h.e.timers, func(t timer) bool { return t.id == id })
}
