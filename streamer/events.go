package streamer

import (
	"cmp"
	"net/http"
	"strconv"

	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/frames"
	"runwire.dev/runwire/streamer/internal/runs"
)

func (s *server) streamEvents(w http.ResponseWriter, r *request) error {
	// EventSource keeps its URL when it reconnects, so the header comes first.
	after, err := strconv.ParseUint(cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0"), 10, 63)
	if err != nil {
		return httpapi.Problemf(http.StatusBadRequest, "Last-Event-ID and after must be the number of an event, or 0.")
	}
	follow, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("follow"), "true"))
	if err != nil {
		return httpapi.Problemf(http.StatusBadRequest, "follow must be true or false.")
	}
	run, err := s.findRun(r)
	if err != nil {
		return err
	}
	send := s.hub.Send
	if !follow {
		send = s.hub.SendStored
	}
	return s.stream(w, r, run, after, func(writer *frames.Writer) error { return send(r.Context(), run.Run, after, writer) })
}

// stream starts the response and calls send, unless the log has nothing more after the given number.
func (s *server) stream(w http.ResponseWriter, r *request, run *runs.Run, after uint64, send func(*frames.Writer) error) error {
	w.Header().Set(httpapi.HeaderRun, run.Name)
	w.Header().Set(httpapi.HeaderUID, run.UID)
	if run.Finished || after > 0 {
		switch tail, err := s.Log.Tail(r.Context(), run.Run); {
		case err != nil && run.Finished:
			return err
		case tail.Position == 0 && run.Finished:
			return httpapi.Problemf(http.StatusGone, "The log of run %s has expired. Its messages, patch and files are still there.", run.Name)
		case tail.Ended && after >= tail.Number:
			w.WriteHeader(http.StatusNoContent) // this stops an EventSource from reconnecting
			return nil
		}
	}
	writer, err := frames.Start(w, r.Request)
	if err == nil && r.Method != http.MethodHead {
		err = send(writer)
	}
	abortOn(err)
	return nil
}

func (s *server) cancelRun(w http.ResponseWriter, r *request) error {
	run, err := s.findRun(r)
	if err != nil {
		return err
	}
	return s.cancel(w, r, run)
}

func (s *server) cancel(w http.ResponseWriter, r *request, run *runs.Run) error {
	err := s.runs.Cancel(r.Context(), run)
	if err == nil {
		w.WriteHeader(http.StatusAccepted)
	}
	return err
}
