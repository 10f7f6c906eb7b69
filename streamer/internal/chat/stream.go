package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/fanout"
	"runwire.dev/runwire/streamer/internal/frames"
	"runwire.dev/runwire/streamer/internal/runs"
)

// endMark is in place of P in the id of the ending that follows a question.
const endMark = "end"

var errPaused = errors.New("the segment has ended at a question")

// Cursor is the id of the last frame that a client has. It is an event's number, or "N.P" for
// the first P pieces of an event that went as several frames.
type Cursor struct {
	// After is the number of the last whole event.
	After  uint64
	pieces uint64
	// Ended is set if the client has had the ending of a segment that stops at a question.
	Ended bool
}

// ParseCursor reads a frame's id. Nothing, or -1, is the start.
func ParseCursor(id string) (Cursor, error) {
	if id == "" || id == "-1" {
		return Cursor{}, nil
	}
	number, pieces, isPiece := strings.Cut(id, ".")
	if pieces == endMark {
		return Cursor{Ended: true}, nil
	}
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
	Segment
	From Cursor
}

// Send sends the rest of the segment.
func (s *Stream) Send(ctx context.Context, hub *fanout.Hub) error {
	if s.From.After < s.After {
		s.From = Cursor{After: s.After}
		if err := s.writeEvent(strconv.AppendUint(nil, s.After, 10), s.started()); err != nil {
			return err
		}
	}
	if err := hub.Send(ctx, s.Run.Run, s.From.After, s); !errors.Is(err, errPaused) {
		return err
	}
	return nil
}

// Write implements fanout's Sink.
func (s *Stream) Write(entry runlog.Entry) (err error) {
	var question *runs.Question
	switch kind := event.TypeOf(entry.Data); {
	case kind == event.TypeCustom:
		question = runs.QuestionIn(entry)
	case s.After == 0:
	case kind == event.TypeToolCallResult && s.own[gjson.GetBytes(entry.Data, "toolCallId").Str]:
		return nil
	case kind.IsEnding():
		if entry, err = s.renamed(entry); err != nil {
			return err
		}
	}
	if question == nil && len(entry.Data) <= maxEventBytes {
		return s.Writer.Write(entry)
	}
	pieces := [][]byte{entry.Data}
	if len(entry.Data) > maxEventBytes {
		pieces, err = fit(entry, fmt.Sprintf("/v1/namespaces/%s/runs/%s/patch", s.Run.Namespace, s.Run.Name))
	}
	for i, piece := range pieces {
		id := strconv.AppendUint(nil, entry.Number, 10)
		if i < len(pieces)-1 || question != nil {
			id = fmt.Appendf(id, ".%d", i+1)
		}
		if err == nil && (entry.Number > s.From.After+1 || uint64(i) >= s.From.pieces) {
			err = s.WriteFrame(id, piece)
		}
	}
	if err != nil || question == nil {
		return err
	}
	if err := s.writeEvent(fmt.Appendf(nil, "%d.%s", entry.Number, endMark), s.paused(question)); err != nil {
		return err
	}
	return errPaused
}

func (s *Stream) writeEvent(id []byte, e event.Event) error {
	data, err := event.Marshal(e)
	if err == nil {
		err = s.WriteFrame(id, data)
	}
	if err != nil {
		return err
	}
	return s.Flush()
}

// Refuse sends a run that fails at once.
func Refuse(w *frames.Writer, request *Request, reason *event.RunError) error {
	now := time.Now().UnixMilli()
	started := &event.RunStarted{ThreadID: request.ThreadID, RunID: request.RunID, ProtocolVersion: event.ProtocolVersion, Base: event.Base{Timestamp: now}}
	reason.Base = event.Base{Timestamp: now, Metadata: &event.Metadata{Tanstack: &event.TanstackMetadata{ThreadID: request.ThreadID, RunID: request.RunID}}}
	s := Stream{Writer: w}
	return errors.Join(s.writeEvent([]byte("1"), started), s.writeEvent([]byte("2"), reason))
}
