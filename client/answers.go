package client

import (
	"context"
	"net/http"

	"runwire.dev/runwire/streamer/httpapi"
)

// Answer settles a question. id is an approval-requested's approval.id, or a tool-input-available's
// toolCallId. If another answer came first, or the deadline has passed, the problem's status is 409.
func (r *Run) Answer(ctx context.Context, id string, answer httpapi.Answer) error {
	post := r.call("/answers/" + escape(id))
	post.method, post.body = http.MethodPost, answer
	return r.client.send(ctx, post)
}

// Approve answers an approval.
func (r *Run) Approve(ctx context.Context, id string, approved bool) error {
	return r.Answer(ctx, id, httpapi.Answer{Approved: &approved})
}
