// Package keyproxy lets an agent call its model without holding the key.
//
// The agent calls a loopback port with a stand-in key. The proxy puts the real key in its place,
// forwards the call to the one base URL, and counts the tokens in the answer.
package keyproxy

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"runwire.dev/runwire/event"
)

// Config says where model calls go, and with which credentials.
type Config struct {
	// Key may be empty, for a gateway that needs none or takes it from Headers.
	BaseURL, Key string
	Headers      http.Header
}

// Proxy is a running key proxy.
type Proxy struct {
	base    *url.URL
	key     string
	headers http.Header
	secrets secrets
	standIn string

	url       string
	server    *http.Server
	transport *http.Transport
	run       atomic.Pointer[run] // the latest, which may be over
}

// Start listens on a free loopback port. An error in cfg is an [*event.RunError].
func Start(cfg Config) (*Proxy, error) {
	p := &Proxy{key: trim(cfg.Key), headers: http.Header{}, standIn: "runwire-" + rand.Text(), transport: newTransport()}
	var err error
	p.base, err = url.Parse(trim(cfg.BaseURL))
	if err != nil || p.base.Host == "" || p.base.Scheme != "http" && p.base.Scheme != "https" {
		return nil, event.Failf(event.CodeInvalidSandbox, "harness.baseURL must be an http or https URL, such as https://api.anthropic.com")
	}
	if p.base.User != nil {
		return nil, event.Failf(event.CodeInvalidSandbox, "harness.baseURL holds a user name: put credentials in harness.apiKey or harness.headers")
	}
	if strings.ContainsFunc(p.key, unicode.IsControl) {
		return nil, event.Failf(event.CodeInvalidSandbox, "the Secret of harness.apiKey must hold the key alone, as one line of text")
	}
	for name, values := range cfg.Headers {
		for _, value := range values {
			if value = trim(value); strings.ContainsFunc(value, unicode.IsControl) {
				return nil, event.Failf(event.CodeInvalidSandbox, "the value of %s in harness.headers must be one line of text", name)
			}
			p.headers.Add(name, value)
		}
	}
	p.secrets = secretsOf(p.key, p.headers)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the key proxy: %w", err)
	}
	p.url = "http://" + listener.Addr().String()
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// URL stands in for the base URL. The model's routes are below it, with or without /v1.
func (p *Proxy) URL() string { return p.url }

// StandInKey is the key that the agent must send. It is of no use outside the pod.
func (p *Proxy) StandInKey() string { return p.standIn }

// Close stops the proxy and breaks off its calls.
func (p *Proxy) Close() {
	_ = p.server.Close()
	p.transport.CloseIdleConnections()
}

// Begin opens the proxy for one run. It calls fail at most once: when the run has used more than
// maxTokens (zero is no limit), the key is rejected, or the model cannot be reached or keeps failing.
// It calls explain for each call that the agent is likely to try again, which it does in silence.
// end closes the proxy again, and returns the tokens used, by model.
func (p *Proxy) Begin(maxTokens int64, fail func(*event.RunError), explain func(event.Value)) (end func() []event.Usage) {
	r := newRun(maxTokens, fail, explain)
	p.run.Store(r)
	return r.end
}

// LastError returns the provider's status and message if it refused the latest run's last call.
// Some CLIs leave the message out of their own account.
func (p *Proxy) LastError() string {
	r := p.run.Load()
	if r == nil {
		return ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastError
}

// keyHeaders are where the model APIs take a key, each with what comes before it.
var keyHeaders = map[string]string{"Authorization": "Bearer ", "X-Api-Key": "", "Api-Key": ""}

func (p *Proxy) hasStandIn(header http.Header, name string) bool {
	return subtle.ConstantTimeCompare([]byte(header.Get(name)), []byte(keyHeaders[name]+p.standIn)) == 1
}

func (p *Proxy) serve(w http.ResponseWriter, request *http.Request) {
	known := false
	for name := range keyHeaders {
		known = known || p.hasStandIn(request.Header, name)
	}
	route, isRoute := routeOf(request)
	r := p.run.Load()
	closed := r == nil || r.isOver()
	switch {
	case !isRoute:
		refuse(w, http.StatusNotFound, "only model calls are forwarded")
	case !known:
		refuse(w, http.StatusUnauthorized, "the call lacks the stand-in key")
	case closed && request.Method == http.MethodGet:
		// A CLI that starts ahead of its run asks for the list of models, and does without on a 404.
		refuse(w, http.StatusNotFound, "no run is under way")
	case closed:
		refuse(w, http.StatusForbidden, "no run is under way")
	default:
		p.forward(w, request, route, r)
	}
}

// refuse answers in a shape that the clients of all three model APIs can read.
func refuse(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct {
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{"api_error", "runwire's key proxy: " + message}})
}
