package keyproxy

import (
	"net/http"
	"net/url"
	"strings"
)

// route is a call that the proxy forwards. The rest of a provider's API, such as its files,
// batches and keys, stays out of the agent's reach.
type route struct {
	path      string
	anthropic bool
	// generates is whether the call spends tokens.
	generates bool
}

func routeOf(request *http.Request) (route, bool) {
	path := strings.TrimPrefix(request.URL.Path, "/v1")
	switch request.Method + " " + path {
	case "POST /messages":
		return route{path: path, anthropic: true, generates: true}, true
	case "POST /messages/count_tokens":
		return route{path: path, anthropic: true}, true
	case "POST /responses", "POST /responses/compact", "POST /chat/completions":
		return route{path: path, generates: true}, true
	case "POST /responses/input_tokens":
		return route{path: path}, true
	case "GET /models":
		return route{path: path, anthropic: request.Header.Get("Anthropic-Version") != ""}, true
	}
	return route{}, false
}

// under reads base as each API's own clients do: Anthropic's add /v1 to it, and OpenAI's expect
// it to hold the version. A /v1 too many, or missing from a bare host, is put right.
func (r route) under(base *url.URL, query string) *url.URL {
	target := *base
	target.Path, target.RawPath = strings.TrimRight(base.Path, "/"), ""
	if target.Path == "" || r.anthropic && !strings.HasSuffix(target.Path, "/v1") {
		target.Path += "/v1"
	}
	target.Path += r.path
	target.RawQuery = strings.Trim(base.RawQuery+"&"+query, "&")
	return &target
}
