package bridge_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/toolserver"
)

func TestHeadersFollowARedirectOnlyWithinTheirServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	routes := http.NewServeMux()
	routes.Handle("/mcp", httputil.NewSingleHostReverseProxy(expect.Must(url.Parse(toolserver.Start(t).URL))))
	routes.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	routes.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	server := httptest.NewServer(routes)
	defer server.Config.Close()

	for path, want := range map[string]string{"/moved": "", "/away": "redirects to another address"} {
		b := expect.Must(bridge.Start(bridge.Config{Redact: strings.Clone, Servers: []control.MCPServer{{
			Name: "db", URL: server.URL + path, Timeout: expect.Patience, Headers: map[string]string{"Authorization": toolserver.Authorization},
		}}}))
		defer b.Close()
		problem := strings.Join(expect.Must(b.Offer(t.Context(), nil)).Problems, " ")
		if (b.Endpoint() != nil) != (want == "") || !strings.Contains(problem, want) {
			t.Errorf("%s: tools are on offer: %t, and the problem is %q", path, b.Endpoint() != nil, problem)
		}
	}
}
