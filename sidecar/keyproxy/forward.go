package keyproxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
)

const (
	// patience is how long a host may refuse connections before the run fails.
	patience = 4 * time.Second
	// dialTimeout leaves room for a DNS query that is lost and sent again after five seconds.
	dialTimeout = 8 * time.Second
	// maxErrorBytes is how much of an error's body is read.
	maxErrorBytes = 64 << 10
)

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone() // it reads HTTPS_PROXY and NO_PROXY
	transport.DialContext = (&net.Dialer{Timeout: dialTimeout}).DialContext
	transport.MaxIdleConnsPerHost = 16
	return transport
}

var quiet = log.New(io.Discard, "", 0)

// call is one forwarded request.
type call struct {
	proxy *Proxy
	route route
	run   *run
	// connected is whether the host may have seen the request.
	connected atomic.Bool
	sent      atomic.Int64
}

func (p *Proxy) forward(w http.ResponseWriter, request *http.Request, route route, r *run) {
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	// Without this, the first byte of an early answer would close the request's body.
	_ = http.NewResponseController(w).EnableFullDuplex()
	c := &call{proxy: p, route: route, run: r}
	(&httputil.ReverseProxy{
		Rewrite: c.rewrite, Transport: c, ModifyResponse: c.inspect, ErrorHandler: c.failed, FlushInterval: -1, ErrorLog: quiet,
	}).ServeHTTP(w, request.WithContext(ctx))
}

func (c *call) rewrite(r *httputil.ProxyRequest) {
	r.Out.URL = c.route.under(c.proxy.base, r.Out.URL.RawQuery)
	r.Out.Host = c.proxy.headers.Get("Host")
	// The answer must come in a form that can be read, to count its tokens and hide the key.
	for _, name := range []string{"Accept-Encoding", "Connection", "Upgrade", "Te", "Range", "Expect"} {
		r.Out.Header.Del(name)
	}
	for name, prefix := range keyHeaders {
		r.Out.Header.Del(name)
		if c.proxy.key != "" && c.proxy.hasStandIn(r.In.Header, name) {
			r.Out.Header.Set(name, prefix+c.proxy.key)
		}
	}
	maps.Copy(r.Out.Header, c.proxy.headers)
}

// RoundTrip tries again for as long as no connection is made, so no request is sent twice.
func (c *call) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { c.connected.Store(true) },
	})
	request = request.WithContext(ctx)
	if request.Body != nil {
		request.Body = io.NopCloser(countingReader{request.Body, &c.sent})
	}
	return backoff.Retry(ctx, func() (*http.Response, error) {
		response, err := c.proxy.transport.RoundTrip(request)
		if err != nil && c.connected.Load() {
			return nil, backoff.Permanent(err)
		}
		if err != nil {
			return nil, err
		}
		// Trailers would pass unchecked. The transport adds them to its own copy of the response.
		bare := *response
		bare.Trailer = nil
		return &bare, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(patience/20)), backoff.WithMaxElapsedTime(patience))
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	r.count.Add(int64(n))
	return n, err
}

var errUnusable = errors.New("its answer cannot be used")

func (c *call) inspect(response *http.Response) error {
	secrets := c.proxy.secrets
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = secrets.hide(value)
		}
	}
	switch status := response.StatusCode; {
	case response.Header.Get("Content-Encoding") != "" && response.Header.Get("Content-Encoding") != "identity":
		return fmt.Errorf("%w: it has the encoding %q", errUnusable, response.Header.Get("Content-Encoding"))
	case status >= http.StatusBadRequest:
		return c.inspectError(response)
	case status < http.StatusOK || status >= http.StatusMultipleChoices:
		return fmt.Errorf("%w: it redirects to %q, and the key is sent to no other address", errUnusable, response.Header.Get("Location"))
	}
	body := response.Body
	if c.route.generates {
		c.run.accepted()
		body = newMeter(body, c)
	}
	response.Body = &hidingReader{ReadCloser: body, secrets: secrets}
	return nil
}

func (c *call) inspectError(response *http.Response) error {
	raw, err := io.ReadAll(io.LimitReader(&hidingReader{ReadCloser: response.Body, secrets: c.proxy.secrets}, maxErrorBytes))
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(raw))
	response.Header.Del("Content-Length")
	if err != nil || !c.route.generates {
		return err
	}
	body := gjson.ParseBytes(raw)
	said := cmp.Or(body.Get("error.message").Str, body.Get("error").Str, body.Get("message").Str, strings.TrimSpace(string(raw)))
	said = fmt.Sprintf("%d %.1000s", response.StatusCode, cmp.Or(said, http.StatusText(response.StatusCode)))
	if c.run.refused(response.StatusCode == http.StatusUnauthorized, said) {
		c.run.fail(event.Failf(event.CodeModelKeyRejected,
			"%s rejected the model key; check the Secret that harness.apiKey names. It said: %s", c.proxy.base.Host, said))
	}
	if status := response.StatusCode; status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		if wait := response.Header.Get("Retry-After"); wait != "" {
			said += fmt.Sprintf(" (Retry-After: %.40s)", wait)
		}
		c.run.setback(said, time.Now())
	}
	return nil
}

func (c *call) failed(w http.ResponseWriter, request *http.Request, err error) {
	cause := c.proxy.secrets.hide(err.Error())
	switch {
	case request.Context().Err() != nil || !c.route.generates:
	case errors.Is(err, errUnusable) || !c.connected.Load() || c.run.dropped():
		c.run.fail(event.Failf(event.CodeModelUnreachable,
			"the model at %s cannot be reached; check harness.baseURL, and that the Sandbox's network allows it: %s", c.proxy.base.Host, cause))
	default:
		c.run.setback("the connection broke ("+cause+")", time.Now())
	}
	refuse(w, http.StatusBadGateway, cause)
}
