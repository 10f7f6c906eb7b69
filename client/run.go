package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
)

// Request is a turn to start.
type Request struct {
	Sandbox, Prompt string
	// ThreadID continues a thread. With neither it nor a SessionID, the run gets a new one.
	ThreadID string
	// RunID makes a request safe to repeat: one id starts one run. The default is random.
	RunID       string
	Attachments []Attachment
	// Tools are the caller's own. Give a call's result to [Run.Answer].
	Tools []httpapi.ClientTool
	httpapi.RunOptions
}

// Attachment is an image or a document.
type Attachment struct {
	MIMEType string
	Data     []byte
}

// Run is a handle on a run.
type Run struct {
	// Name is the AgentRun's.
	Name string
	// UID picks one of the runs that have had the name. Empty means the newest.
	UID string
	// ThreadID is set by [Client.Start], unless the request had only a SessionID.
	ThreadID string

	client *Client
}

// Run returns a handle on a run that exists, without a request.
func (c *Client) Run(name string) *Run { return &Run{Name: name, client: c} }

// Start starts a run, and returns as soon as it exists. If the run is refused for what it asks,
// the error is an *[event.RunError].
func (c *Client) Start(ctx context.Context, request Request) (*Run, error) {
	if request.ThreadID == "" && request.SessionID == "" {
		request.ThreadID = newID()
	}
	content, err := json.Marshal(request.parts())
	if err != nil {
		return nil, err
	}
	start := call{method: http.MethodPost, path: "/sandboxes/" + escape(request.Sandbox) + "/chat", body: httpapi.ChatRequest{
		ThreadID: request.ThreadID, RunID: cmp.Or(request.RunID, newID()), ForwardedProps: request.RunOptions, Tools: request.Tools,
		Messages: []httpapi.ChatMessage{{ID: newID(), Role: event.RoleUser, Content: content}},
	}}
	response, err := c.persist(ctx, start)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if name := response.Header.Get(httpapi.HeaderRun); name != "" {
		return &Run{Name: name, UID: response.Header.Get(httpapi.HeaderUID), ThreadID: request.ThreadID, client: c}, nil
	}
	for entry, err := range readFrames(response.Body) {
		if err != nil {
			return nil, err
		}
		if e, _ := entry.Event(); e != nil && e.Type() == event.TypeRunError {
			return nil, e.(*event.RunError)
		}
	}
	return nil, errNoRun
}

func newID() string { return strings.ToLower(rand.Text()) }

func (r Request) parts() []httpapi.ContentPart {
	parts := []httpapi.ContentPart{{Type: "text", Text: r.Prompt}}
	for _, a := range r.Attachments {
		kind := "document"
		if strings.HasPrefix(a.MIMEType, "image/") {
			kind = "image"
		}
		source := httpapi.ContentSource{Type: "data", Value: base64.StdEncoding.EncodeToString(a.Data), MIMEType: a.MIMEType}
		parts = append(parts, httpapi.ContentPart{Type: kind, Source: source})
	}
	return parts
}

// call takes the query as names and values in turn.
func (r *Run) call(path string, query ...string) call {
	values := url.Values{}
	for i := 0; i < len(query); i += 2 {
		values.Set(query[i], query[i+1])
	}
	if r.UID != "" {
		values.Set("uid", r.UID)
	}
	return call{path: "/runs/" + escape(r.Name) + path, query: values}
}

// Cancel asks for the run to stop. Its events then end with the outcome "cancelled".
func (r *Run) Cancel(ctx context.Context) error {
	cancel := r.call("/cancel")
	cancel.method = http.MethodPost
	return r.client.send(ctx, cancel)
}

// Patch is a diff for git apply. The caller closes it.
type Patch struct {
	io.ReadCloser
	// Omitted counts the changed files that it lacks. The file.changed event names them.
	Omitted int
}

// Patch opens the thread's diff against its baseline at the end of this run.
func (r *Run) Patch(ctx context.Context) (*Patch, error) { return r.patch(ctx) }

// TurnPatch opens the diff of this run alone.
func (r *Run) TurnPatch(ctx context.Context) (*Patch, error) {
	return r.patch(ctx, "since", "previous")
}

func (r *Run) patch(ctx context.Context, query ...string) (*Patch, error) {
	response, err := r.client.do(ctx, r.call("/patch", query...)) //nolint:bodyclose // the caller does
	if err != nil {
		return nil, err
	}
	omitted, _ := strconv.Atoi(response.Header.Get(httpapi.HeaderOmitted)) // absent when there are none
	return &Patch{response.Body, omitted}, nil
}
