package chat

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/frames"
)

// Cursor is the id of the last frame that a client has. It is an event's number, or "N.P" for
// the first P pieces of an event that went as several frames.
type Cursor struct {
	// After is the number of the last whole event.
	After  uint64
	pieces uint64
}

// ParseCursor reads a frame's id. Nothing, or -1, is the start.
func ParseCursor(id string) (Cursor, error) {
	if id == "" || id == "-1" {
		return Cursor{}, nil
	}
	number, pieces, isPiece := strings.Cut(id, ".")
	var c Cursor
	var err error
	if c.After, err = strconv.ParseUint(number, 10, 63); err == nil && isPiece {
		c.After = max(c.After, 1) - 1
		c.pieces, err = strconv.ParseUint(pieces, 10, 31)
	}
	if err != nil {
		return c, httpapi.Problemf(http.StatusBadRequest, "Last-Event-ID or offset must be the id of an event of this run, or -1, not %.40q.", id)
	}
	return c, nil
}

// Stream is the chat's view of a log: every event, in frames that chat clients can take.
// All that a chat client gets differently from …/events happens in its Write.
type Stream struct {
	*frames.Writer
	Run  runlog.Run
	From Cursor
}

// Write implements fanout's Sink.
func (s *Stream) Write(entry runlog.Entry) error {
	if len(entry.Data) <= maxEventBytes {
		return s.Writer.Write(entry)
	}
	pieces, err := fit(entry, fmt.Sprintf("/v1/namespaces/%s/runs/%s/patch", s.Run.Namespace, s.Run.Name))
	for i, piece := range pieces {
		id := strconv.AppendUint(nil, entry.Number, 10)
		if i < len(pieces)-1 {
			id = fmt.Appendf(id, ".%d", i+1)
		}
		if err == nil && (entry.Number > s.From.After+1 || uint64(i) >= s.From.pieces) {
			err = s.WriteFrame(id, piece)
		}
	}
	return err
}

// Refuse sends a run that fails at once.
func Refuse(w *frames.Writer, request *Request, reason *event.RunError) error {
	now := time.Now().UnixMilli()
	started := &event.RunStarted{ThreadID: request.ThreadID, RunID: request.RunID, ProtocolVersion: event.ProtocolVersion, Base: event.Base{Timestamp: now}}
	reason.Base = event.Base{Timestamp: now, Metadata: &event.Metadata{Tanstack: &event.TanstackMetadata{ThreadID: request.ThreadID, RunID: request.RunID}}}
	for i, e := range []event.Event{started, reason} {
		data, err := event.Marshal(e)
		if err == nil {
			err = w.Write(runlog.Entry{Number: uint64(i) + 1, Data: data})
		}
		if err != nil {
			return err
		}
	}
	return w.Flush()
}
