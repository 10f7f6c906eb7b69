package codemode

import (
	"strings"
	"testing"

	"runwire.dev/runwire/sidecar/bridge"
)

func TestTheModelIsShownEachToolsType(t *testing.T) {
	got := new(Engine).Tools([]*bridge.Tool{{
		Alias: "find-rows", Description: "Finds */ rows",
		InputSchema: []byte(`{"type":"object","required":["table"],"$defs":{"f":{"type":"object","properties":{"not":{"$ref":"#/$defs/f"}}}},
			"properties":{"table":{"enum":["a","b"]},"limit":{"type":["integer","null"],"description":"At most"},"where":{"$ref":"#/$defs/f"}}}`),
		OutputSchema: []byte(`{"type":"array","items":{"type":"object"}}`),
	}})[0].Description
	want := `/** Finds * / rows */
declare function external_find_rows(args: { "table": "a" | "b"; /** At most */ "limit"?: number | null; "where"?: { "not"?: unknown } }): Promise<Array<Record<string, unknown>>>;`
	if !strings.Contains(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
