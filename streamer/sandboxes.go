package streamer

import "net/http"

func (s *server) listSandboxes(w http.ResponseWriter, r *request) error {
	list, err := s.runs.Sandboxes(r.Context(), r.namespace)
	if err != nil {
		return err
	}
	return writeJSON(w, list)
}
