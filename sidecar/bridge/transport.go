package bridge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
)

const (
	logLevel = "debug"
	// tokenSeparator ends the call's id in a progress token.
	tokenSeparator = "#"
	maxRedirects   = 10
)

// sentKey holds an *atomic.Bool that is set once a request is on its way.
type sentKey struct{}

// transport adds a server's credentials, and turns its notifications into events. It reads them
// off the response itself, since the SDK lets a result overtake the notifications before it.
type transport struct {
	server control.MCPServer
	emit   func(event.Event)
	next   *http.Transport
}

func newTransport(server control.MCPServer, emit func(event.Event)) *transport {
	next := http.DefaultTransport.(*http.Transport).Clone()
	next.MaxIdleConnsPerHost = 16
	return &transport{server: server, emit: emit, next: next}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range t.server.Headers {
		request.Header.Set(name, strings.TrimSpace(strings.TrimPrefix(value, "\ufeff")))
	}
	if sent, ok := request.Context().Value(sentKey{}).(*atomic.Bool); ok {
		sent.Store(true)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = &tap{ReadCloser: response.Body, take: t.notified}
	} else {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxMessageBytes)
	}
	return response, nil
}

// sameOrigin refuses a redirect that would take a server's credentials to another address.
func sameOrigin(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return errors.New("it redirects to another address, where its headers are not sent")
	}
	if len(earlier) > maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	return nil
}

type progress struct {
	ToolCallID string  `json:"toolCallId"`
	Progress   float64 `json:"progress"`
	Total      float64 `json:"total,omitempty"`
	Message    string  `json:"message,omitempty"`
}

func (t *transport) notified(message []byte) {
	var name string
	var value json.RawMessage
	switch params := gjson.GetBytes(message, "params"); gjson.GetBytes(message, "method").Str {
	case "notifications/message":
		name, value = cmp.Or(params.Get("logger").Str, t.server.Name+":log"), json.RawMessage(params.Get("data").Raw)
	case "notifications/progress":
		call, _, _ := strings.Cut(params.Get("progressToken").Str, tokenSeparator)
		name = cmp.Or(params.Get("_meta.event").Str, t.server.Name+":progress")
		value = event.JSON(progress{call, params.Get("progress").Num, params.Get("total").Num, params.Get("message").Str})
	default:
		return
	}
	if e, err := event.NewAppEvent(name, value); err == nil {
		t.emit(e)
	} else {
		slog.Warn("A server's notification is dropped", "server", t.server.Name, "error", err)
	}
}

// tap hands over each server-sent event that is read through it, unless it is too large for an app's event.
type tap struct {
	io.ReadCloser
	take       func(message []byte)
	line, data []byte
	tooLarge   bool
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	for piece := range bytes.Lines(p[:n]) {
		if len(t.line)+len(t.data)+len(piece) > 2*event.MaxAppValueBytes {
			t.line, t.data, t.tooLarge = append(t.line[:0], ':'), t.data[:0], true
		}
		if t.line = append(t.line, piece...); piece[len(piece)-1] != '\n' {
			break
		}
		line := bytes.TrimRight(t.line, "\r\n")
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			t.data = append(t.data, data...)
		} else if len(line) == 0 {
			if !t.tooLarge {
				t.take(t.data)
			}
			t.data, t.tooLarge = t.data[:0], false
		}
		t.line = t.line[:0]
	}
	return n, err
}
