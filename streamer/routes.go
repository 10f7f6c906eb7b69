package streamer

import (
	_ "embed"
	"net/http"
	"slices"
	"strings"

	"github.com/rs/cors"

	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/auth"
	"runwire.dev/runwire/streamer/web"
)

const apiRoot = "/v1/namespaces/{namespace}"

//go:embed openapi.yaml
var openAPI []byte

// route is one operation of the API, and the verbs on AgentRuns that it needs.
type route struct {
	method, path string
	handle       func(*server, http.ResponseWriter, *request) error
	verbs        []auth.Verb
}

func needs(verbs ...auth.Verb) []auth.Verb { return verbs }

var routes = []route{
	{http.MethodGet, "/sandboxes", (*server).listSandboxes, needs(auth.List)},
	{http.MethodPost, "/sandboxes/{sandbox}/chat", (*server).startChat, needs(auth.Create, auth.Get)},
	{http.MethodGet, "/sandboxes/{sandbox}/chat", (*server).openChat, needs(auth.Get)},
	{http.MethodPost, "/sandboxes/{sandbox}/chat/cancel", (*server).cancelChat, needs(auth.Patch)},
	{http.MethodGet, "/sandboxes/{sandbox}/threads", (*server).listThreads, needs(auth.List)},
	{http.MethodDelete, "/sandboxes/{sandbox}/threads/{thread}", (*server).deleteThread, needs(auth.Delete)},
	{http.MethodGet, "/sandboxes/{sandbox}/threads/{thread}/messages", (*server).listMessages, needs(auth.Get)},
	{http.MethodGet, "/sandboxes/{sandbox}/threads/{thread}/runs", (*server).listRuns, needs(auth.Get)},
	{http.MethodGet, "/runs/{run}/events", (*server).streamEvents, needs(auth.Get)},
	{http.MethodGet, "/runs/{run}/patch", (*server).getPatch, needs(auth.Get)},
	{http.MethodGet, "/runs/{run}/files/{path...}", (*server).getFile, needs(auth.Get)},
	{http.MethodPost, "/runs/{run}/cancel", (*server).cancelRun, needs(auth.Patch)},
	{http.MethodPost, "/runs/{run}/answers/{id}", (*server).answerQuestion, needs(auth.Patch)},
	{http.MethodPost, "/tokens", (*server).issueToken, nil}, // it needs what the token would grant
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, r := range routes {
		mux.Handle(r.method+" "+apiRoot+r.path, s.guard(r))
		methods[r.path] = append(methods[r.path], r.method)
	}
	for path, allowed := range methods {
		mux.HandleFunc(apiRoot+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			writeProblem(w, r, httpapi.Problemf(http.StatusMethodNotAllowed, "This path takes %s.", strings.Join(allowed, " or ")))
		})
	}
	web.Register(mux)
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", s.checkReady)
	mux.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(openAPI)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		writeProblem(w, r, httpapi.Problemf(http.StatusNotFound, "There is nothing at this path. /openapi.yaml lists the API."))
	})
	// To the cors package, an empty list means any origin.
	origins := slices.DeleteFunc(slices.Clone(s.AllowedOrigins), func(origin string) bool { return origin == "" })
	if len(origins) == 0 {
		return mux
	}
	for i, origin := range origins {
		origins[i] = strings.TrimSuffix(strings.TrimSpace(origin), "/")
	}
	return cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodDelete},
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{httpapi.HeaderRun, httpapi.HeaderUID, httpapi.HeaderOmitted},
		MaxAge:         7200,
	}).Handler(mux)
}

// checkReady does not ask about the database: events flow without it.
func (s *server) checkReady(w http.ResponseWriter, r *http.Request) {
	select {
	case <-s.ready:
	default:
		writeProblem(w, r, httpapi.Problemf(http.StatusServiceUnavailable, "AgentRuns and Sandboxes have not been listed yet."))
		return
	}
	if s.Log.Check() != nil {
		writeProblem(w, r, httpapi.Problemf(http.StatusServiceUnavailable, "NATS is not connected."))
	}
}
