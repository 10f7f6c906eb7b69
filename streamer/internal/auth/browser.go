package auth

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"runwire.dev/runwire/streamer/httpapi"
)

// browserPrefix tells a browser token from a Kubernetes one, which may be a JWT too.
const browserPrefix = "rwb_"

var errOutOfScope = httpapi.Problemf(http.StatusForbidden, "This token is for another thread or run.")

// Grant is what a browser token allows: one thread, or one run.
type Grant struct {
	Namespace    string                 `json:"namespace"`
	NamespaceUID string                 `json:"namespaceUid"`
	Sandbox      string                 `json:"sandbox,omitempty"`
	ThreadID     string                 `json:"threadId,omitempty"`
	Run          string                 `json:"run,omitempty"`
	RunUID       string                 `json:"runUid,omitempty"`
	ReadOnly     bool                   `json:"readOnly,omitempty"`
	Allow        httpapi.AllowedOptions `json:"allow,omitzero"`
	Labels       map[string]string      `json:"labels,omitempty"`
}

type claims struct {
	jwt.RegisteredClaims
	Grant
}

// Verbs are what the grant allows, and so what its issuer must have.
func (g *Grant) Verbs() []Verb {
	switch {
	case g.ReadOnly:
		return []Verb{Get}
	case g.Run != "":
		return []Verb{Get, Patch}
	}
	return []Verb{Get, Patch, Create}
}

// Sign returns a browser token.
func (g *Gate) Sign(grant Grant, expires time.Time) (string, error) {
	token := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{jwt.RegisteredClaims{ExpiresAt: jwt.NewNumericDate(expires)}, grant})
	signed, err := token.SignedString(g.key)
	return browserPrefix + signed, err
}

func (g *Gate) verify(signed string) (*Grant, error) {
	var c claims
	_, err := jwt.ParseWithClaims(signed, &c, func(*jwt.Token) (any, error) { return g.key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithExpirationRequired())
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, httpapi.Problemf(http.StatusUnauthorized, "The browser token has expired. Get a new one from POST …/tokens.")
	case err != nil:
		return nil, httpapi.Problemf(http.StatusUnauthorized, "The browser token was not issued by this install.")
	}
	return &c.Grant, nil
}

func (g *Grant) may(namespace, name string, verb Verb) error {
	if namespace != g.Namespace || (g.Run != "" && name != "" && name != g.Run) {
		return errOutOfScope
	}
	if !slices.Contains(g.Verbs(), verb) {
		return httpapi.Problemf(http.StatusForbidden, "This browser token does not allow the request, which needs the right to %s AgentRuns.", verb)
	}
	return nil
}

// Limit refuses options that the caller's token was not granted, and adds the token's labels.
// A sessionId needs no grant: a run fails if its session is another thread's.
func (c Caller) Limit(options httpapi.RunOptions) (httpapi.RunOptions, error) {
	g := c.Grant
	if g == nil {
		return options, nil
	}
	refused := func(name, value string) error {
		return httpapi.Problemf(http.StatusForbidden, "This token does not allow forwardedProps.%s to be %q. Grant that when you ask for the token.", name, value)
	}
	for _, option := range []struct {
		name, value string
		allowed     []string
	}{{"model", options.Model, g.Allow.Model}, {"ref", options.Ref, g.Allow.Ref}, {"forkFrom", options.ForkFrom, g.Allow.ForkFrom}} {
		if option.value != "" && !slices.Contains(option.allowed, option.value) {
			return options, refused(option.name, option.value)
		}
	}
	if options.PushBranch != "" {
		return options, httpapi.Problemf(http.StatusForbidden, "A browser token cannot push. Use a Kubernetes token.")
	}
	for name, value := range options.Labels {
		if granted, ok := g.Labels[name]; !ok || granted != value {
			return options, refused("labels."+name, value)
		}
	}
	options.Labels = maps.Clone(g.Labels)
	return options, nil
}
