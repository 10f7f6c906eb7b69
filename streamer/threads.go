package streamer

import (
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/runs"
)

// The sizes of a page, unless the request gives a limit.
const (
	messagesPerPage = 200
	runsPerPage     = 100
	threadsPerPage  = 50
)

const maxLabelFilters = 16

func (r *request) threadPage(id string, defaultLimit int) (runs.Thread, runs.Paging, error) {
	thread, err := r.thread(id)
	if err != nil {
		return thread, runs.Paging{}, err
	}
	paging, err := r.paging(defaultLimit)
	return thread, paging, err
}

func (s *server) listThreads(w http.ResponseWriter, r *request) error {
	paging, err := r.paging(threadsPerPage)
	if err != nil {
		return err
	}
	with, err := labels.ConvertSelectorToLabelsMap(strings.Join(r.URL.Query()["label"], ","))
	if err != nil {
		return httpapi.Problemf(http.StatusBadRequest, "label must be NAME=VALUE, with the characters of a Kubernetes label.")
	} else if len(with) > maxLabelFilters {
		return httpapi.Problemf(http.StatusBadRequest, "Filter by %d labels at most.", maxLabelFilters)
	}
	list, err := s.runs.Threads(r.Context(), r.namespace, r.sandbox, with, paging)
	if err == nil && len(list.Threads) == 0 {
		err = s.checkSandbox(r)
	}
	if err != nil {
		return err
	}
	return writeJSON(w, list)
}

func (s *server) listMessages(w http.ResponseWriter, r *request) error {
	thread, paging, err := r.threadPage(r.PathValue("thread"), messagesPerPage)
	if err != nil {
		return err
	}
	transcript, err := s.runs.Transcript(r.Context(), thread, paging)
	if err != nil {
		return err
	} else if len(transcript.Messages) == 0 && paging.Before == "" {
		return noThread(thread)
	}
	return writeJSON(w, transcript)
}

func (s *server) listRuns(w http.ResponseWriter, r *request) error {
	thread, paging, err := r.threadPage(r.PathValue("thread"), runsPerPage)
	if err != nil {
		return err
	}
	list, err := s.runs.Runs(r.Context(), thread, paging)
	if err != nil {
		return err
	} else if len(list.Runs) == 0 && paging.Before == "" {
		return noThread(thread)
	}
	return writeJSON(w, list)
}

func noThread(thread runs.Thread) error {
	return httpapi.Problemf(http.StatusNotFound, "Sandbox %s has no thread with the id %.80q.", thread.Sandbox, thread.ID)
}

// checkSandbox refuses a name that is neither a Sandbox's nor that of any stored thread's.
func (s *server) checkSandbox(r *request) error {
	if exists, err := s.runs.HasSandbox(r.Context(), r.namespace, r.sandbox); exists || err != nil {
		return err
	}
	if list, err := s.runs.Threads(r.Context(), r.namespace, r.sandbox, nil, runs.Paging{Limit: 1}); err != nil || len(list.Threads) > 0 {
		return err
	}
	return httpapi.Problemf(http.StatusNotFound, "Namespace %s has no Sandbox named %s.", r.namespace, r.sandbox)
}

func (s *server) deleteThread(w http.ResponseWriter, r *request) error {
	thread, err := r.thread(r.PathValue("thread"))
	if err == nil {
		err = s.checkSandbox(r)
	}
	if err == nil {
		err = s.runs.DeleteThread(r.Context(), thread)
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
