package streamer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/auth"
	"runwire.dev/runwire/streamer/internal/runs"
)

const (
	smallBodyBytes = 64 << 10
	bodyTimeout    = 5 * time.Minute
	maxPageSize    = 1000
)

// request is an HTTP request whose caller has the verbs of its route.
type request struct {
	*http.Request
	caller             auth.Caller
	namespace, sandbox string
	namespaceUID       string
}

// guard lets through only callers with the route's verbs, and answers an error as a problem.
func (s *server) guard(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		admitted, err := s.admit(r, route.verbs)
		if err == nil {
			err = route.handle(s, w, admitted)
		}
		if err != nil {
			writeProblem(w, r, err)
		}
	}
}

func (s *server) admit(r *http.Request, verbs []auth.Verb) (*request, error) {
	caller, err := s.gate.Identify(r)
	if err != nil {
		return nil, err
	}
	for _, part := range []string{"namespace", "sandbox", "run"} {
		if name := r.PathValue(part); name != "" {
			if err := checkName(part, name); err != nil {
				return nil, err
			}
		}
	}
	if err := caller.May(r.Context(), r.PathValue("namespace"), r.PathValue("run"), verbs...); err != nil {
		return nil, err
	}
	if s.Namespace != "" && r.PathValue("namespace") != s.Namespace {
		return nil, httpapi.Problemf(http.StatusForbidden, "This install of runwire serves only the namespace %s.", s.Namespace)
	}
	select {
	case <-s.ready:
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	tenant, err := s.runs.Admit(r.Context(), r.PathValue("namespace"))
	if err == nil && caller.Grant != nil && caller.Grant.NamespaceUID != string(tenant.UID) {
		err = httpapi.Problemf(http.StatusForbidden, "This token was made for a namespace that has been deleted.")
	}
	return &request{r, caller, r.PathValue("namespace"), r.PathValue("sandbox"), string(tenant.UID)}, err
}

// checkName keeps wildcards and dots out of NATS subjects.
func checkName(what, name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return httpapi.Problemf(http.StatusBadRequest, "%.80q is not a valid %s: it takes up to 63 lower-case letters, digits and dashes.", name, what)
	}
	return nil
}

// findRun returns the run that the path names, if the caller's token reaches it.
func (s *server) findRun(r *request) (*runs.Run, error) {
	uid := r.URL.Query().Get("uid")
	if uid != "" {
		if err := checkName("uid", uid); err != nil {
			return nil, err
		}
	} else if r.caller.Grant != nil {
		uid = r.caller.Grant.RunUID
	}
	run, err := s.runs.Named(r.Context(), r.namespace, r.PathValue("run"), uid)
	if err != nil {
		return nil, err
	}
	return run, r.caller.Reaches(run.Target())
}

// thread returns the Sandbox's thread with the given id, if the caller's token reaches it.
func (r *request) thread(id string) (runs.Thread, error) {
	return runs.Thread{Namespace: r.namespace, Sandbox: r.sandbox, ID: id}, r.caller.Reaches(auth.Target{Sandbox: r.sandbox, ThreadID: id})
}

func (r *request) paging(defaultLimit int) (runs.Paging, error) {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultLimit)))
	if err != nil || limit < 1 {
		return runs.Paging{}, httpapi.Problemf(http.StatusBadRequest, "limit must be a number from 1 to %d.", maxPageSize)
	}
	return runs.Paging{Before: query.Get("before"), Limit: min(limit, maxPageSize)}, nil
}

// body reads at most limit bytes, and drops a byte order mark.
func (r *request) body(w http.ResponseWriter, limit int64) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	defer control.SetReadDeadline(time.Time{}) //nolint:errcheck // both HTTP versions have deadlines
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, httpapi.Problemf(http.StatusRequestEntityTooLarge, "The request's body may have %d bytes at most.", limit)
	} else if err != nil {
		return nil, httpapi.Problemf(http.StatusBadRequest, "The request's body did not arrive: %v.", err)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

func (r *request) decode(w http.ResponseWriter, limit int64, into any) error {
	data, err := r.body(w, limit)
	if err != nil {
		return err
	}
	return badJSON(json.Unmarshal(data, into))
}

// decodeKnown is for a body in which a field that is passed over would change the meaning.
func (r *request) decodeKnown(w http.ResponseWriter, limit int64, into any) error {
	var data json.RawMessage
	if err := r.decode(w, limit, &data); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return badJSON(decoder.Decode(into))
}

func badJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return httpapi.Problemf(http.StatusBadRequest, "%s cannot be a JSON %s.", cmp.Or(wrong.Field, "The body"), wrong.Value)
	} else if err != nil {
		return httpapi.Problemf(http.StatusBadRequest, "The body is not the JSON that this request takes: %v.", err)
	}
	return nil
}

func writeJSON(w http.ResponseWriter, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(data, '\n')) // an error means that the client has gone
	return nil
}

// writeProblem takes an error that is no Problem for a fault of NATS, Kubernetes or the database.
// Its text may name their hosts, so it goes only to the log.
func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	problem, ok := errors.AsType[*httpapi.Problem](err)
	switch {
	case ok:
	case errors.Is(err, runlog.ErrOccupied):
		problem = httpapi.Problemf(http.StatusConflict, "The namespace cannot be used yet: %v.", runlog.ErrOccupied)
	case errors.Is(err, runlog.ErrBlobLost):
		problem = httpapi.Problemf(http.StatusGone, "The stored content is missing or damaged.")
	default:
		if r.Context().Err() == nil {
			slog.Warn("A request failed", "method", r.Method, "path", r.URL.EscapedPath(), "error", err)
		}
		problem = httpapi.Problemf(http.StatusServiceUnavailable, "NATS, Kubernetes or the transcript database is away or full. Try again; the streamer's log has the cause.")
	}
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", httpapi.MediaProblem)
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem)
}

// abortOn cuts the connection if a response fails after it has started. A clean end would pass
// for the whole of it.
func abortOn(err error) {
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}
