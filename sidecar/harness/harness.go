// Package harness says how the sidecar drives a coding agent's CLI.
// Each harness is a package below this one, and a line in package registry.
package harness

import (
	"context"
	"encoding/base64"
	"mime"
	"os"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/policy"
	"runwire.dev/runwire/sidecar/shim"
)

// Driver describes one harness.
type Driver struct {
	// Name is the Sandbox's harness.name.
	Name string
	// Command is the default for harness.command. The generic harnesses have none.
	Command []string
	// BaseURL is the default for harness.baseURL.
	BaseURL string
	// SessionPaths are the files and folders under HOME that hold the agent's memory of a thread.
	SessionPaths []string
	// ReportsCalls says that the agent's events hold its calls of the bridge, by the CLI's name for them.
	ReportsCalls bool
	// Start readies an agent for one turn, and may be called long before it. A program that
	// would act without a prompt must not be started before Agent.Run. ctx bounds only Start.
	Start func(ctx context.Context, cfg Config) (Agent, error)
}

// Config is what an agent is started with. It holds no real credential.
type Config struct {
	Shim *shim.Client
	// Workspace and HomeDir are paths as the agent sees them.
	Workspace, HomeDir string
	// Home is the sidecar's way into HomeDir, where the agent may have put anything.
	Home *os.Root

	Command      []string
	Model        string
	Instructions string
	// Skills maps a skill's name to its SKILL.md.
	Skills map[string]string
	// ProxyURL stands in for harness.baseURL, and ProxyKey for the model key.
	// Both are empty if the Sandbox has no model to call.
	ProxyURL, ProxyKey string
	// ProviderError is the key proxy's LastError. It may be nil.
	ProviderError func() string
	// SessionID is the session to resume, if the thread has one.
	SessionID string
	// Bridge is nil if there is no tool to offer.
	Bridge *Bridge
	// Guarded are the kinds of action that the CLI must bring to the turn's Guard.
	Guarded []policy.Kind
}

// Agent is a CLI that takes one turn.
type Agent interface {
	// Run gives the prompt, sends what the agent does to emit, and returns once the program has
	// exited or been killed, so that its last writes are on disk. Cancelling ctx interrupts it.
	//
	// It sends no RUN_* event, and may leave messages and calls open. An event belongs to emit
	// once sent. A failure is an *event.RunError, and the Result then holds what is known.
	// An interrupted turn returns ctx.Err().
	Run(ctx context.Context, turn Turn, emit func(event.Event)) (Result, error)
	// Alive reports whether an agent that has not run yet can still take its turn.
	Alive() bool
	// Close ends the program, whether or not it has run.
	Close()
}

// Turn is one prompt.
type Turn struct {
	// ID is short and unique in the thread, to make message ids from.
	ID          string
	Prompt      string
	Attachments []Attachment
	// Guard is set if Config.Guarded has any kind.
	Guard Guard
}

// Attachment is an image or a document that comes with a prompt.
type Attachment struct {
	MIMEType string
	Data     []byte
}

// Kind is how a model takes an attachment.
type Kind int

// The kinds of attachment.
const (
	KindOther Kind = iota
	KindImage
	KindPDF
	KindText
)

// MediaType is MIMEType in lower case, without parameters.
func (a Attachment) MediaType() string {
	mediaType, _, _ := mime.ParseMediaType(a.MIMEType)
	return mediaType
}

// Kind sorts the attachment by its type.
func (a Attachment) Kind() Kind {
	switch t := a.MediaType(); {
	case t == "image/png", t == "image/jpeg", t == "image/gif", t == "image/webp":
		return KindImage
	case t == "application/pdf":
		return KindPDF
	case strings.HasPrefix(t, "text/"), strings.HasSuffix(t, "json"), strings.HasSuffix(t, "yaml"),
		strings.HasSuffix(t, "/xml"), strings.HasSuffix(t, "+xml"):
		return KindText
	}
	return KindOther
}

// Text is the content of a text document, without a byte order mark.
func (a Attachment) Text() string { return strings.TrimPrefix(string(a.Data), "\ufeff") }

// DataURL is the attachment as a data: URL.
func (a Attachment) DataURL() string {
	return "data:" + a.MediaType() + ";base64," + base64.StdEncoding.EncodeToString(a.Data)
}

// Result is what a turn reports beside its events.
type Result struct {
	SessionID string
	Model     string
	Usage     []event.Usage
	// CostUSD is this turn's alone, or zero if the CLI does not say.
	CostUSD float64
	// FinishReason is one of event's Finish constants. Empty means event.FinishStop.
	FinishReason string
}

// maxCostUSD is more than any model call costs.
const maxCostUSD = 1e6

// AddCost leaves out a figure that cannot be a cost. With one such as 1e999, the run's ending could not be encoded.
func (r *Result) AddCost(usd float64) {
	if usd > 0 && usd < maxCostUSD {
		r.CostUSD += usd
	}
}
