// Package client starts runs and reads their events, over HTTP or NATS.
//
//	c := &client.Client{URL: url, Token: token}
//	run, err := c.Start(ctx, client.Request{Sandbox: "app", Prompt: "Add a test."})
//	…
//	for e, err := range run.Events(ctx) {
//		…
//	}
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"runwire.dev/runwire/streamer/httpapi"
)

// Client calls a streamer. A refusal comes back as an *[httpapi.Problem].
type Client struct {
	// URL is the streamer's, without a path of the API.
	URL string
	// Token is a Kubernetes token or a browser token. Leave it empty if HTTP adds one.
	Token string
	// Namespace is "default" when empty.
	Namespace string
	// HTTP is http.DefaultClient when nil. Its Timeout would cut event streams; use contexts.
	HTTP *http.Client
	// RetryFor is how long starting a run or reading its events waits for a streamer that is away.
	// Zero is two minutes.
	RetryFor time.Duration
}

var errNoRun = errors.New("the answer names no run; is the URL that of a runwire streamer?")

// call is one request. Its path is under the namespace, and escaped.
type call struct {
	method, path string
	query        url.Values
	accept       string
	body         any
	// atRoot marks a path that is under no namespace.
	atRoot bool
}

func (c *Client) namespace() string { return cmp.Or(c.Namespace, "default") }

// do returns a response with a status below 300, whose body the caller closes.
func (c *Client) do(ctx context.Context, call call) (*http.Response, error) {
	var body []byte
	if call.body != nil {
		var err error
		if body, err = json.Marshal(call.body); err != nil {
			return nil, err
		}
	}
	if !call.atRoot {
		call.path = "/v1/namespaces/" + escape(c.namespace()) + call.path
	}
	target := strings.TrimRight(c.URL, "/") + call.path
	if len(call.query) > 0 {
		target += "?" + call.query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(call.method, http.MethodGet), target, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return nil, httpapi.Problemf(http.StatusBadRequest, "%q is not the URL of a streamer, such as http://localhost:8080.", c.URL)
	}
	request.Header.Set("Accept", cmp.Or(call.accept, "*/*"))
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if token := strings.TrimSpace(c.Token); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, unanswered(request, err)
	} else if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	problem := httpapi.Problemf(response.StatusCode, "%s answered %s", request.URL.Host, response.Status)
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(problem) // a proxy's answer is not JSON
	return nil, problem
}

// unanswered puts the error of a request that got no response into a person's words.
func unanswered(request *http.Request, err error) error {
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok { // from a transport that signs in
		return problem
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("runwire is not running at %s, or cannot be reached from here (%w)", request.URL.Host, syscall.ECONNREFUSED)
	}
	return fmt.Errorf("no answer from runwire at %s: %w", request.URL.Host, err)
}

func (c *Client) send(ctx context.Context, call call) error {
	response, err := c.do(ctx, call)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (c *Client) open(ctx context.Context, call call) (io.ReadCloser, error) {
	response, err := c.do(ctx, call)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func fetch[T any](ctx context.Context, c *Client, call call) (*T, error) {
	body, err := c.open(ctx, call)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	value := new(T)
	return value, json.NewDecoder(body).Decode(value)
}

// escape makes one segment of a path, even of "." or "..".
func escape(text string) string {
	if strings.Trim(text, ".") == "" {
		return strings.Repeat("%2E", len(text))
	}
	return url.PathEscape(text)
}

// Ready returns nil if the streamer can serve runs.
func (c *Client) Ready(ctx context.Context) error {
	return c.send(ctx, call{path: "/readyz", atRoot: true})
}

// Sandboxes lists the namespace's Sandboxes, each with its pool.
func (c *Client) Sandboxes(ctx context.Context) (*httpapi.SandboxList, error) {
	return fetch[httpapi.SandboxList](ctx, c, call{path: "/sandboxes"})
}

// NewToken asks for a browser token, or for NATS credentials that can only subscribe.
func (c *Client) NewToken(ctx context.Context, request httpapi.TokenRequest) (*httpapi.Token, error) {
	return fetch[httpapi.Token](ctx, c, call{method: http.MethodPost, path: "/tokens", body: request})
}
