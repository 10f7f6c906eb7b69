package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"runwire.dev/runwire/streamer/httpapi"
)

// Paging asks for a page. The zero value is the latest, at its usual size.
type Paging struct {
	Limit int
	// Before is the cursor of the page after the one wanted.
	Before string
}

func (p Paging) query() url.Values {
	query := url.Values{}
	if p.Limit > 0 {
		query.Set("limit", strconv.Itoa(p.Limit))
	}
	if p.Before != "" {
		query.Set("before", p.Before)
	}
	return query
}

func threadsPath(sandbox string) string { return "/sandboxes/" + escape(sandbox) + "/threads" }

func threadPath(sandbox, id string) string { return threadsPath(sandbox) + "/" + escape(id) }

// Threads lists a Sandbox's threads that have all the given labels, the most recently used first.
func (c *Client) Threads(ctx context.Context, sandbox string, labels map[string]string, paging Paging) (*httpapi.ThreadList, error) {
	query := paging.query()
	for name, value := range labels {
		query.Add("label", name+"="+value)
	}
	return fetch[httpapi.ThreadList](ctx, c, call{path: threadsPath(sandbox), query: query})
}

// Messages returns a page of a thread's transcript.
func (c *Client) Messages(ctx context.Context, sandbox, threadID string, paging Paging) (*httpapi.Transcript, error) {
	return fetch[httpapi.Transcript](ctx, c, call{path: threadPath(sandbox, threadID) + "/messages", query: paging.query()})
}

// Runs returns a page of a thread's turns, each with its status and usage.
func (c *Client) Runs(ctx context.Context, sandbox, threadID string, paging Paging) (*httpapi.RunList, error) {
	return fetch[httpapi.RunList](ctx, c, call{path: threadPath(sandbox, threadID) + "/runs", query: paging.query()})
}

// DeleteThread removes a thread's transcript, AgentRuns, logs and checkpoints.
func (c *Client) DeleteThread(ctx context.Context, sandbox, threadID string) error {
	return c.send(ctx, call{method: http.MethodDelete, path: threadPath(sandbox, threadID)})
}
