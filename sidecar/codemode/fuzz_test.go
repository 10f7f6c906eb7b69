package codemode

import "testing"

func FuzzEverySchemaHasATypeOfBoundedSize(f *testing.F) {
	f.Add([]byte(`{"type":"object","required":["a"],"properties":{"a":{"anyOf":[{"$ref":"#"},{"enum":[1,"*/"]}]},"b":{"type":["array"],"items":{"$ref":"#"}}}}`))
	f.Fuzz(func(t *testing.T, schema []byte) {
		if got := typeOf(schema); len(got) > maxTypeParts*8*(len(schema)+16) {
			t.Fatalf("a schema of %d bytes gave %d", len(schema), len(got))
		}
	})
}
