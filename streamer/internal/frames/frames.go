// Package frames writes events to an HTTP response, as SSE or as NDJSON.
package frames

import (
	"net/http"
	"strconv"
	"strings"
	"sync"

	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
)

// batchBytes is how much is gathered for one write to the socket.
const batchBytes = 64 << 10

// buffers are held only between a write and its flush, so a reader that waits costs none.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

type format struct{ media, beforeID, beforeData, afterData, ping string }

var (
	sse    = format{httpapi.MediaSSE, "id: ", "\ndata: ", "\n\n", ": ping\n\n"}
	ndjson = format{httpapi.MediaNDJSON, `{"id":"`, `","chunk":`, "}\n", "\n"}
)

// Writer is a streaming response. It implements fanout's Sink.
type Writer struct {
	response http.ResponseWriter
	control  *http.ResponseController
	format   *format
	buffer   *[]byte
}

// Start sends the headers, in the format that the request accepts.
func Start(w http.ResponseWriter, r *http.Request) (*Writer, error) {
	f := &sse
	if strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), httpapi.MediaNDJSON) {
		f = &ndjson
	}
	w.Header().Set("Content-Type", f.media)
	w.Header().Set("Cache-Control", "no-cache, no-transform")
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back
	writer := &Writer{response: w, control: http.NewResponseController(w), format: f}
	return writer, writer.Flush()
}

// Write adds an entry, with its number as the id.
func (w *Writer) Write(entry runlog.Entry) error {
	var id [20]byte
	return w.WriteFrame(strconv.AppendUint(id[:0], entry.Number, 10), entry.Data)
}

// WriteFrame adds an event. The id must need no escaping in JSON.
func (w *Writer) WriteFrame(id, data []byte) error {
	if w.buffer == nil {
		w.buffer = buffers.Get().(*[]byte)
	}
	*w.buffer = append(append(append(*w.buffer, w.format.beforeID...), id...), w.format.beforeData...)
	if len(*w.buffer)+len(data) > batchBytes {
		if err := w.drain(); err != nil {
			return err
		}
	}
	if len(data) > batchBytes {
		if _, err := w.response.Write(data); err != nil {
			return err
		}
		data = nil
	}
	*w.buffer = append(append(*w.buffer, data...), w.format.afterData...)
	return nil
}

func (w *Writer) drain() error {
	_, err := w.response.Write(*w.buffer)
	*w.buffer = (*w.buffer)[:0]
	return err
}

// Flush sends all that was added.
func (w *Writer) Flush() error {
	if w.buffer != nil {
		err := w.drain()
		buffers.Put(w.buffer)
		if w.buffer = nil; err != nil {
			return err
		}
	}
	return w.control.Flush()
}

// Ping sends a keep-alive.
func (w *Writer) Ping() error {
	if w.buffer == nil {
		w.buffer = buffers.Get().(*[]byte)
	}
	*w.buffer = append(*w.buffer, w.format.ping...)
	return w.Flush()
}
