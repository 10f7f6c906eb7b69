package runner

import (
	"github.com/dop251/goja"
	"github.com/evanw/esbuild/pkg/api"

	"runwire.dev/runwire/event"
)

// transpile compiles the body of an async function of input. Its lines keep their numbers.
func transpile(code, name string) (*goja.Program, *event.ExecutionError) {
	result := api.Transform("(async function (input) {{"+code+"\n}})", api.TransformOptions{
		Loader: api.LoaderTS, Sourcefile: name, Target: api.ES2020, LogLevel: api.LogLevelSilent,
		Sourcemap: api.SourceMapInline, SourcesContent: api.SourcesContentExclude,
		Supported: map[string]bool{"async-generator": false, "for-await": false}, // goja lacks them
	})
	if len(result.Errors) > 0 {
		failure := &event.ExecutionError{Name: "SyntaxError", Message: result.Errors[0].Text}
		if at := result.Errors[0].Location; at != nil {
			failure.Line = at.Line
		}
		return nil, failure
	}
	parsed, err := goja.Parse(name, string(result.Code))
	if err != nil {
		return nil, &event.ExecutionError{Name: "SyntaxError", Message: err.Error()}
	}
	program, err := goja.CompileAST(parsed, true)
	if err != nil {
		return nil, &event.ExecutionError{Name: "SyntaxError", Message: err.Error()}
	}
	return program, nil
}
