package codemode

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/codemode/protocol"
	"runwire.dev/runwire/sidecar/policy"
	"runwire.dev/runwire/sidecar/shim"
	"runwire.dev/runwire/test/expect"
)

func FuzzEverySchemaHasATypeOfBoundedSize(f *testing.F) {
	f.Add([]byte(`{"type":"object","required":["a"],"properties":{"a":{"anyOf":[{"$ref":"#"},{"enum":[1,"*/"]}]},"b":{"type":["array"],"items":{"$ref":"#"}}}}`))
	f.Fuzz(func(t *testing.T, schema []byte) {
		if got := typeOf(schema); len(got) > maxTypeParts*8*(len(schema)+16) {
			t.Fatalf("a schema of %d bytes gave %d", len(schema), len(got))
		}
	})
}

// emptyStore has no snippet, and is not written to.
type emptyStore struct{ Store }

func (emptyStore) Get(context.Context, string) ([]byte, error) { return nil, nil }

// playRunner is a tool that serves a runner whose output is its argument, and that then ends its code.
func playRunner(ctx context.Context, call *bridge.Call) (*mcp.CallToolResult, error) {
	engine := &Engine{limits: control.CodeMode{Timeout: expect.Patience}, snippets: library{emptyStore{}}}
	x := engine.newExecution(call, map[string]*bridge.Tool{"external_echo": {
		Name: "echo", Run: func(_ context.Context, call *bridge.Call) (*mcp.CallToolResult, error) {
			return bridge.Text(string(call.Args)), nil
		},
	}})
	unread, stdin := io.Pipe()
	defer unread.Close()
	x.worker = &worker{process: &shim.Process{Stdin: stdin}, inbox: make(chan protocol.Message)}
	go func() {
		defer close(x.worker.inbox)
		x.worker.read(strings.NewReader(gjson.GetBytes(call.Args, "output").Str))
		x.worker.inbox <- protocol.Message{Op: protocol.OpDone}
	}()
	ctx, cancel := context.WithCancel(ctx)
	done := x.follow(ctx)
	cancel()
	x.pending.Wait()
	for range x.worker.inbox {
	}
	return bridge.Text(done.Name), nil
}

func FuzzEachCallOfARunnerIsAnsweredWhateverItSays(f *testing.F) {
	f.Add(`{"op":"log","name":"warn","text":"x"}
{"op":"call","id":1,"name":"external_echo","value":{"a":1}}
{"op":"idle"}
{"op":"snippet","id":2,"name":"none","value":null}
{"op":"call","id":1,"name":"external_none"}
{"op":"snippetDone","id":2,"error":{}}
{"op":"done","name":"own","value":[1]}`)
	b := expect.Must(bridge.Start(bridge.Config{Policy: new(policy.Policy), Redact: strings.Clone, Local: func([]*bridge.Tool) []*bridge.Tool {
		return []*bridge.Tool{{Name: "play", Run: playRunner}}
	}}))
	defer b.Close()
	expect.Must(b.Offer(f.Context(), nil))
	session := expect.Must(bridge.Connect(f.Context(), *b.Endpoint()))
	defer session.Close()
	f.Fuzz(func(t *testing.T, output string) {
		unanswered := 0
		turn := b.Begin(t.Context(), bridge.TurnConfig{ID: "t", Emit: func(e event.Event) {
			expect.Must(event.Marshal(e))
			if custom, ok := e.(*event.Custom); ok {
				switch custom.Value.(type) {
				case event.ExternalCall:
					unanswered++
				case event.ExternalResult, event.ExternalError:
					unanswered--
				}
			}
		}})
		phase := bridge.TextOf(expect.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "play", Arguments: map[string]string{"output": output}})))
		turn.End()
		if unanswered != 0 || phase != protocol.PhaseExecute && phase != protocol.PhaseTranspile && phase != protocol.PhaseContext {
			t.Fatalf("%d calls have no answer, and the phase is %q", unanswered, phase)
		}
	})
}
