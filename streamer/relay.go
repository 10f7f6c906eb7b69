package streamer

import (
	"net/http"
	"net/url"
	"strings"

	"runwire.dev/runwire/streamer/httpapi"
)

// unwrapRelayed restores a request that was wrapped for the API server's service proxy.
// It is then checked like any other.
func unwrapRelayed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == httpapi.RelayPath {
			target, err := url.ParseRequestURI(r.URL.Query().Get(httpapi.RelayTarget))
			if err != nil || !strings.HasPrefix(target.Path, "/") {
				writeProblem(w, r, httpapi.Problemf(http.StatusBadRequest, "%s must be a path of this API.", httpapi.RelayTarget))
				return
			}
			r = r.Clone(r.Context())
			r.URL = target
			r.Header.Set("Authorization", r.Header.Get(httpapi.HeaderRelayAuthorization))
		}
		next.ServeHTTP(w, r)
	})
}
