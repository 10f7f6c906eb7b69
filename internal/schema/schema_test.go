package schema_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"runwire.dev/runwire/internal/schema"
)

func TestBadSchemasAreRefusedAndNothingIsFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`{"type":"objet"}`:                     "/type",
		`{"pattern":"("}`:                      "/pattern",
		`{"$ref":"#/$defs/none"}`:              "not found",
		`{"$ref":"` + server.URL + `"}`:        "into the schema itself",
		`{"$schema":"` + server.URL + `"}`:     "into the schema itself",
		`{"$ref":"file://` + file + `"}`:       "into the schema itself",
		`{`:                                    "not JSON",
		strings.Repeat(" ", schema.MaxBytes+1): "larger",
	} {
		if _, err := schema.Compile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestValidateNamesEachFault(t *testing.T) {
	s, err := schema.Compile([]byte(`{"$schema":"http://json-schema.org/draft-07/schema#","required":["a"],
		"properties":{"n":{"$ref":"#/definitions/n"}},"definitions":{"n":{"type":"integer"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Validate([]byte(`{"a":null,"n":9007199254740993}`)); err != nil {
		t.Error(err)
	}
	err = s.Validate([]byte(`{"n":"1"}`))
	if err == nil || !strings.Contains(err.Error(), "'/n'") || !strings.Contains(err.Error(), "missing property 'a'") {
		t.Errorf("got %v, want both faults", err)
	}
}
