// Package auth finds out who is calling, and what they may do.
package auth

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"runwire.dev/runwire/streamer/httpapi"
)

// Verb is a Kubernetes verb on AgentRuns.
type Verb string

// The verbs that requests need.
const (
	Get    Verb = "get"
	List   Verb = "list"
	Create Verb = "create"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)

// Gate checks Kubernetes tokens and browser tokens.
type Gate struct {
	reviews *reviews
	key     []byte
}

// New returns a gate that asks the given cluster, and signs browser tokens with key.
func New(config *rest.Config, key []byte) (*Gate, error) {
	reviews, err := newReviews(config)
	return &Gate{reviews, key}, err
}

// Caller is whoever sent a request.
type Caller struct {
	// Grant is nil for a Kubernetes user.
	Grant *Grant

	reviews *reviews
	user    authenticationv1.UserInfo
}

// Name is who the caller is on record. A browser token is known by its labels.
func (c Caller) Name() string {
	name := c.user.Username
	if c.Grant != nil {
		name = strings.TrimSpace("browser token " + labels.Set(c.Grant.Labels).String())
	}
	return fmt.Sprintf("%.256s", name)
}

// Identify checks a request's token.
func (g *Gate) Identify(r *http.Request) (Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		// EventSource can send no header. URLs end up in logs, so only browser tokens may go there.
		if token = r.URL.Query().Get("access_token"); !strings.HasPrefix(token, browserPrefix) {
			return Caller{}, httpapi.Problemf(http.StatusUnauthorized,
				"Send a Kubernetes token or a browser token as Authorization: Bearer TOKEN. Only a browser token may go in ?access_token=.")
		}
	}
	if signed, ok := strings.CutPrefix(token, browserPrefix); ok {
		grant, err := g.verify(signed)
		return Caller{Grant: grant}, err
	}
	user, err := g.reviews.authenticate(r.Context(), token)
	return Caller{reviews: g.reviews, user: user}, err
}

// May returns nil if the caller has all the verbs on the namespace's AgentRuns, or on the one
// named. For a browser token, [Caller.Reaches] has to pass too.
func (c Caller) May(ctx context.Context, namespace, name string, verbs ...Verb) error {
	for _, verb := range verbs {
		var err error
		if c.Grant != nil {
			err = c.Grant.may(namespace, name, verb)
		} else {
			err = c.reviews.authorize(ctx, c.user, namespace, name, verb)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Target is a thread, and perhaps one run of it.
type Target struct{ Sandbox, ThreadID, RunUID string }

// Reaches returns nil unless the caller's token is limited to another thread or run.
func (c Caller) Reaches(target Target) error {
	switch g := c.Grant; {
	case g == nil:
	case g.RunUID != "" && g.RunUID == target.RunUID:
	case g.RunUID == "" && g.Sandbox == target.Sandbox && g.ThreadID == target.ThreadID:
	default:
		return errOutOfScope
	}
	return nil
}
