// Package schema checks JSON against a JSON Schema that a user gave.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"runwire.dev/runwire/event"
)

const (
	// MaxBytes caps a schema.
	MaxBytes = 128 << 10
	// maxReportBytes caps an account of what is wrong.
	maxReportBytes = 4 << 10
	location       = "runwire:///schema"
)

// Schema is a compiled schema.
type Schema struct{ compiled *jsonschema.Schema }

// noLoader stands in for the library's own, which reads files.
type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a $ref may only point into the schema itself, such as to #/$defs/name")
}

// Compile reads a schema, of draft 2020-12 unless it names another. It fetches nothing.
func Compile(text []byte) (*Schema, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", MaxBytes>>10)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, report(invalid.Err)
	} else if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), location, ""))
	}
	return &Schema{compiled}, nil
}

// Validate says where a JSON text breaks the schema.
func (s *Schema) Validate(text []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return report(s.compiled.Validate(value))
}

// report drops the library's heading, which names the schema's made-up location.
func report(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if _, causes, ok := strings.Cut(text, "\n"); ok {
		text = strings.TrimPrefix(causes, "- ")
	}
	return errors.New(event.Abridge(text, maxReportBytes))
}
