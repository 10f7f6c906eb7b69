package httpapi

import "time"

// MaxTokenSeconds is the longest that a token lasts.
const MaxTokenSeconds = 24 * 60 * 60

// TokenKind is what a token opens.
type TokenKind string

// The kinds of token.
const (
	TokenBrowser TokenKind = "browser"
	TokenNATS    TokenKind = "nats"
)

// TokenRequest asks for a browser token, limited to a thread or to a run, or for NATS
// credentials, limited to the namespace or to a run.
type TokenRequest struct {
	// Kind is [TokenBrowser] when empty.
	Kind     TokenKind `json:"kind,omitempty"`
	Sandbox  string    `json:"sandbox,omitempty"`
	ThreadID string    `json:"threadId,omitempty"`
	Run      string    `json:"run,omitempty"`
	// ReadOnly takes away the right to start and to cancel runs.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Allow lists the forwardedProps that the browser may send.
	Allow AllowedOptions `json:"allow,omitzero"`
	// Labels are put on each run that the token starts.
	Labels     map[string]string `json:"labels,omitempty"`
	TTLSeconds int64             `json:"ttlSeconds,omitempty"`
}

// AllowedOptions lists the values that each of [RunOptions] may have.
type AllowedOptions struct {
	Model    []string `json:"model,omitempty"`
	Ref      []string `json:"ref,omitempty"`
	ForkFrom []string `json:"forkFrom,omitempty"`
}

// Token answers a [TokenRequest].
type Token struct {
	// Token is a browser token.
	Token string `json:"token,omitempty"`
	// Credentials are the text of a NATS .creds file, which may subscribe to Subject.
	Credentials string    `json:"credentials,omitempty"`
	Subject     string    `json:"subject,omitempty"`
	NATSURL     string    `json:"natsUrl,omitempty"`
	ExpiresAt   time.Time `json:"expiresAt"`
}
