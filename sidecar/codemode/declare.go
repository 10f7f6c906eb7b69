package codemode

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/sidecar/bridge"
)

// maxTypeParts bounds one declaration, whose schema may refer to itself.
const maxTypeParts = 500

// declare writes a tool as a TypeScript function, for the model to read.
func declare(name string, tool *bridge.Tool) string {
	return comment(tool.Description, "\n") + "declare function " + name + "(args: " + typeOf(tool.InputSchema) + "): Promise<" + typeOf(tool.OutputSchema) + ">;\n"
}

func comment(text, after string) string {
	if text == "" {
		return ""
	}
	return "/** " + strings.ReplaceAll(text, "*/", "* /") + " */" + after
}

type typer struct {
	root  gjson.Result
	parts int
	// within holds the references that are being written out.
	within []string
}

func typeOf(schema []byte) string {
	t := &typer{root: gjson.ParseBytes(schema)}
	return t.write(t.root)
}

func (t *typer) write(schema gjson.Result) string {
	if t.parts++; t.parts > maxTypeParts || !schema.IsObject() {
		return "unknown"
	}
	fields := schema.Map()
	raw := func(value gjson.Result) string { return value.Raw }
	switch ref := fields["$ref"].Str; {
	case strings.HasPrefix(ref, "#/") && !slices.Contains(t.within, ref):
		target := t.root
		for step := range strings.SplitSeq(ref[2:], "/") {
			target = target.Get(gjson.Escape(step))
		}
		t.within = append(t.within, ref)
		defer func() { t.within = t.within[:len(t.within)-1] }()
		return t.write(target)
	case fields["const"].Exists():
		return fields["const"].Raw
	case fields["enum"].IsArray():
		return join(fields["enum"], " | ", raw)
	case fields["type"].Exists():
		return join(fields["type"], " | ", func(kind gjson.Result) string { return t.named(kind.Str, fields) })
	case fields["anyOf"].IsArray():
		return join(fields["anyOf"], " | ", t.write)
	case fields["oneOf"].IsArray():
		return join(fields["oneOf"], " | ", t.write)
	case fields["allOf"].IsArray():
		return join(fields["allOf"], " & ", t.write)
	}
	return "unknown"
}

func join(list gjson.Result, separator string, write func(gjson.Result) string) string {
	var parts []string
	for _, item := range list.Array() {
		parts = append(parts, write(item))
	}
	return strings.Join(parts, separator)
}

func (t *typer) named(kind string, fields map[string]gjson.Result) string {
	switch kind {
	case "string", "number", "boolean", "null":
		return kind
	case "integer":
		return "number"
	case "array":
		return "Array<" + t.write(fields["items"]) + ">"
	case "object":
		var members []string
		fields["properties"].ForEach(func(key, property gjson.Result) bool {
			mark := "?: "
			if slices.ContainsFunc(fields["required"].Array(), func(name gjson.Result) bool { return name.Str == key.Str }) {
				mark = ": "
			}
			members = append(members, comment(property.Get("description").Str, " ")+key.Raw+mark+t.write(property))
			return t.parts < maxTypeParts
		})
		if len(members) == 0 {
			return "Record<string, " + t.write(fields["additionalProperties"]) + ">"
		}
		return "{ " + strings.Join(members, "; ") + " }"
	}
	return "unknown"
}
