// Package httpapi holds the bodies and header names of the streamer's HTTP API.
package httpapi

import (
	"fmt"
	"net/http"
)

// Media types.
const (
	MediaSSE     = "text/event-stream"
	MediaNDJSON  = "application/x-ndjson"
	MediaProblem = "application/problem+json"
)

// Response headers.
const (
	// HeaderRun and HeaderUID name the AgentRun that a stream of events belongs to.
	HeaderRun = "Runwire-Run"
	HeaderUID = "Runwire-Uid"
	// HeaderOmitted counts the changed files that a patch leaves out.
	HeaderOmitted = "Runwire-Omitted"
)

// Problem is the body of every error response (RFC 9457).
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

// Problemf returns the error that is answered with the given status.
func Problemf(status int, format string, args ...any) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Detail }

// Page says whether there is more. Cursor goes into the next request as ?before=.
type Page struct {
	Truncated bool   `json:"truncated"`
	Cursor    string `json:"cursor,omitempty"`
}
