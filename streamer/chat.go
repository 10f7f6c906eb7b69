package streamer

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/chat"
	"runwire.dev/runwire/streamer/internal/frames"
)

const (
	startTimeout = 2 * time.Minute
	// cancelWait is how long a cancel looks for its run, since it can overtake the request that starts it.
	cancelWait = 2 * time.Second
)

func (s *server) startChat(w http.ResponseWriter, r *request) error {
	lastID := r.Header.Get("Last-Event-ID")
	from, err := chat.ParseCursor(lastID)
	if err != nil {
		return err
	}
	request := &chat.Request{Namespace: r.namespace, Sandbox: r.sandbox, Caller: r.caller, Resumed: from != chat.Cursor{}}
	if err := r.decode(w, chat.MaxRequestBytes, &request.ChatRequest); err != nil {
		return err
	}
	// A tab that closes now must not decide whether its message was sent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), startTimeout)
	segment, err := s.starter.Start(ctx, request)
	cancel()
	if reason, ok := errors.AsType[*event.RunError](err); ok {
		writer, err := frames.Start(w, r.Request)
		abortOn(err)
		abortOn(chat.Refuse(writer, request, reason))
		return nil
	} else if err != nil {
		return err
	}
	return s.streamChat(w, r, segment, from)
}

// openChat joins a run, or restores a thread.
func (s *server) openChat(w http.ResponseWriter, r *request) error {
	query := r.URL.Query()
	switch threadID, runID := query.Get("threadId"), query.Get("runId"); {
	case runID != "":
		from, err := chat.ParseCursor(cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("offset")))
		if err != nil {
			return err
		}
		segment, err := s.findChatRun(r, threadID, runID)
		if err != nil {
			return err
		}
		return s.streamChat(w, r, segment, from)
	case threadID != "":
		return s.hydrate(w, r, threadID)
	}
	return httpapi.Problemf(http.StatusBadRequest, "Give ?runId= to join a run, or ?threadId= to restore a thread.")
}

func (s *server) findChatRun(r *request, threadID, runID string) (chat.Segment, error) {
	if grant := r.caller.Grant; grant != nil {
		// Another thread may have used the same runId.
		threadID = cmp.Or(threadID, grant.ThreadID)
	}
	return s.starter.Find(r.Context(), r.namespace, r.sandbox, threadID, runID)
}

func (s *server) streamChat(w http.ResponseWriter, r *request, segment chat.Segment, from chat.Cursor) error {
	if err := r.caller.Reaches(segment.Run.Target()); err != nil {
		return err
	} else if from.Ended {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return s.stream(w, r, segment.Run, from.After, func(writer *frames.Writer) error {
		return (&chat.Stream{Writer: writer, Segment: segment, From: from}).Send(r.Context(), s.hub)
	})
}

func (s *server) hydrate(w http.ResponseWriter, r *request, threadID string) error {
	thread, paging, err := r.threadPage(threadID, messagesPerPage)
	if err != nil {
		return err
	}
	settled, err := s.runs.Settled(r.Context(), thread, paging)
	if err != nil {
		return err
	}
	hydration, err := s.starter.Restore(r.Context(), settled)
	if err != nil {
		return err
	}
	return writeJSON(w, hydration)
}

func (s *server) cancelChat(w http.ResponseWriter, r *request) error {
	var body httpapi.CancelRequest
	if err := r.decode(w, smallBodyBytes, &body); err != nil {
		return err
	} else if body.RunID == "" {
		return httpapi.Problemf(http.StatusBadRequest, "runId must name the run to cancel.")
	}
	segment, err := backoff.Retry(r.Context(), func() (chat.Segment, error) { return s.findChatRun(r, body.ThreadID, body.RunID) },
		backoff.WithBackOff(backoff.NewConstantBackOff(cancelWait/8)), backoff.WithMaxElapsedTime(cancelWait))
	if err == nil {
		err = r.caller.Reaches(segment.Run.Target())
	}
	if err != nil {
		return err
	}
	return s.cancel(w, r, segment.Run)
}
