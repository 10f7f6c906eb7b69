package event

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Custom is a named event outside AG-UI's own types.
type Custom struct {
	Name string `json:"name"`
	// Value is one of the catalogue's structs, or a [RawValue] for any other name.
	Value Value `json:"value"`
	Base
}

// Value is the value of a [Custom] event.
type Value interface {
	// CustomName is the name that the value is sent under.
	CustomName() string
}

// NewCustom returns the event that carries v.
func NewCustom(v Value) *Custom { return &Custom{Name: v.CustomName(), Value: v} }

// RawValue is the value of an event whose name is not in the catalogue.
type RawValue struct {
	Name string
	JSON json.RawMessage
}

// CustomName implements [Value].
func (v RawValue) CustomName() string { return v.Name }

// MarshalJSON writes the value as it came.
func (v RawValue) MarshalJSON() ([]byte, error) { return v.JSON.MarshalJSON() }

// UnmarshalJSON picks the value's type by the event's name.
func (c *Custom) UnmarshalJSON(data []byte) error {
	var wire struct {
		Name  string          `json:"name"`
		Value json.RawMessage `json:"value"`
		Base
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*c = Custom{Name: wire.Name, Value: RawValue{wire.Name, wire.Value}, Base: wire.Base}
	decode, ok := catalogue[wire.Name]
	if !ok {
		return nil
	}
	var err error
	if c.Value, err = decode(wire.Value); err != nil {
		return fmt.Errorf("value of %s: %w", wire.Name, err)
	}
	return nil
}

// Catalogue lists the names that runwire itself sends, in order.
func Catalogue() []string { return slices.Sorted(maps.Keys(catalogue)) }

// InCatalogue reports whether name is runwire's own, and so not an app's or an agent's to send.
func InCatalogue(name string) bool { return catalogue[name] != nil }

// IsReserved also counts the names under "runwire.", which the streamer may send.
func IsReserved(name string) bool { return InCatalogue(name) || strings.HasPrefix(name, "runwire.") }

type decoders map[string]func(json.RawMessage) (Value, error)

var catalogue = func() decoders {
	d := decoders{}
	for _, harness := range []string{"claude-code", "codex", "grok-build", "opencode", "acp"} {
		register(d, SessionID{Harness: harness})
	}
	register(d, SandboxStatus{})
	register(d, SandboxSetup{})
	register(d, SandboxFile{})
	register(d, SandboxFileDiff{})
	register(d, FileChanged{})
	register(d, ExecutionStarted{})
	register(d, Console{})
	register(d, ExternalCall{})
	register(d, ExternalResult{})
	register(d, ExternalError{})
	register(d, ExecutionFinished{})
	register(d, SnippetCall{})
	register(d, SnippetResult{})
	register(d, SnippetError{})
	register(d, SnippetRegistered{})
	register(d, StructuredOutputStart{})
	register(d, StructuredOutputComplete{})
	register(d, ApprovalRequested{})
	register(d, ToolInputAvailable{})
	register(d, UIResource{})
	return d
}()

func register[V Value](d decoders, blank V) {
	d[blank.CustomName()] = func(data json.RawMessage) (Value, error) {
		v := blank
		err := json.Unmarshal(data, &v)
		return v, err
	}
}
