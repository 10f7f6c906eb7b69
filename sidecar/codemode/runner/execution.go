package runner

import (
	"cmp"
	_ "embed"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/codemode/protocol"
)

const (
	maxCallDepth = 5000
	codeName     = "code.ts"
)

var (
	//go:embed prelude.js
	preludeText string
	prelude     = goja.MustCompile("prelude", preludeText, true)

	snippetNames = regexp.MustCompile(protocol.SnippetPrefix + `([a-z][a-z0-9_]*)`)
	lineInStack  = regexp.MustCompile(regexp.QuoteMeta(codeName) + `:(\d+)`)
)

// execution is one piece of code.
type execution struct {
	*runner
	vm *goja.Runtime
	// made is what the prelude returned.
	made    *goja.Object
	waiting map[int64]func(any) error
	replies int64
	// timers has the earliest first.
	timers []timer
	// unhandled has the rejected promises that nothing has caught, each with its place in time.
	unhandled  map[*goja.Promise]int
	rejections int
}

type timer struct {
	id       int64
	at       time.Time
	callback goja.Callable
}

// reply is a request's answer, as the prelude sees it.
type reply struct {
	Request int64
	Text    string
	Failed  bool
}

func (r *runner) execute(m protocol.Message) protocol.Message {
	done := protocol.Message{Op: protocol.OpDone, Name: protocol.PhaseTranspile}
	program, failure := transpile(m.Text, codeName)
	if done.Error = failure; failure != nil || m.Op == protocol.OpParse {
		return done
	}
	e := &execution{runner: r, vm: goja.New(), waiting: map[int64]func(any) error{}, unhandled: map[*goja.Promise]int{}}
	done.Name = protocol.PhaseContext
	var promise *goja.Promise
	err := e.setUp(m)
	if err == nil {
		done.Name = protocol.PhaseExecute
		promise, err = e.run(program)
	}
	switch thrown, isThrown := errors.AsType[*goja.Exception](err); {
	case isThrown:
		done.Error = e.describe(thrown.Value())
	case errors.As(err, new(*goja.StackOverflowError)):
		done.Error = &event.ExecutionError{Name: "RangeError", Message: "Maximum call stack size exceeded"}
	case err != nil:
		done.Error = &event.ExecutionError{Name: "Error", Message: err.Error()}
	case promise.State() == goja.PromiseStateRejected:
		done.Error = e.describe(promise.Result())
	case len(e.unhandled) > 0:
		first := slices.MinFunc(slices.Collect(maps.Keys(e.unhandled)), func(a, b *goja.Promise) int { return e.unhandled[a] - e.unhandled[b] })
		done.Error = e.describe(first.Result())
		done.Error.Message = "A promise that nothing awaits was rejected: " + done.Error.Message
	case len(promise.Result().String()) > protocol.MaxValueBytes:
		done.Error = &event.ExecutionError{Name: "RangeError", Message: tooLarge}
	default:
		done.Value = []byte(promise.Result().String())
	}
	return done
}

var tooLarge = "A value may have at most " + strconv.Itoa(protocol.MaxValueBytes>>20) + " MiB as JSON."

func (e *execution) setUp(m protocol.Message) error {
	e.vm.SetMaxCallStackSize(maxCallDepth)
	e.vm.SetParserOptions(parser.WithDisableSourceMaps) // or eval would read the file that a comment names
	e.vm.SetFieldNameMapper(goja.UncapFieldNameMapper())
	e.vm.SetPromiseRejectionTracker(func(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
		if operation == goja.PromiseRejectionHandle {
			delete(e.unhandled, promise)
			return
		}
		e.rejections++
		e.unhandled[promise] = e.rejections
	})
	setUp, err := e.vm.RunProgram(prelude)
	if err != nil {
		return err
	}
	made, err := call(setUp, e.vm.ToValue(host{e}))
	if err != nil {
		return err
	}
	e.made = made.ToObject(e.vm)
	for _, function := range m.Functions {
		err = errors.Join(err, e.define(function, "tool", function))
	}
	return errors.Join(err, e.defineSnippets(m.Text))
}

func call(function goja.Value, args ...goja.Value) (goja.Value, error) {
	callable, ok := goja.AssertFunction(function)
	if !ok {
		return nil, errors.New("the code's braces do not match")
	}
	return callable(goja.Undefined(), args...)
}

func (e *execution) define(global, maker, name string) error {
	function, err := call(e.made.Get(maker), e.vm.ToValue(name))
	if err != nil {
		return err
	}
	return e.vm.Set(global, function)
}

// defineSnippets makes a function of each name that the code mentions. Calling it fetches the snippet.
func (e *execution) defineSnippets(code string) (err error) {
	for _, name := range snippetNames.FindAllStringSubmatch(code, -1) {
		err = errors.Join(err, e.define(name[0], "snippet", name[1]))
	}
	return err
}

// run returns once the code's promise is rejected, or is fulfilled and has no call under way.
func (e *execution) run(program *goja.Program) (*goja.Promise, error) {
	code, err := e.vm.RunProgram(program)
	if err != nil {
		return nil, err
	}
	started, err := call(e.made.Get("main"), code)
	if err != nil {
		return nil, err
	}
	promise := started.Export().(*goja.Promise)
	for err == nil && (promise.State() == goja.PromiseStatePending || promise.State() == goja.PromiseStateFulfilled && len(e.waiting) > 0) {
		err = e.step()
	}
	// They are not waited for, as the loser of a race with a timeout would hold the code up.
	if err == nil && promise.State() == goja.PromiseStateFulfilled && len(e.timers) > 0 {
		host{e}.Log("warn", "The code returned before a setTimeout was due, so its callback never ran.")
	}
	return promise, err
}

func (e *execution) step() error {
	var due <-chan time.Time
	switch {
	case len(e.timers) > 0:
		due = time.After(time.Until(e.timers[0].at))
	case len(e.waiting) == 0:
		return errors.New("the code waits for a promise that nothing will settle")
	default:
		e.send(protocol.Message{Op: protocol.OpIdle, ID: e.replies})
	}
	select {
	case <-due:
		next := e.timers[0]
		e.timers = e.timers[1:]
		_, err := next.callback(goja.Undefined())
		return err
	case m, open := <-e.inbox:
		resolve := e.waiting[m.ID]
		if !open {
			return errors.New("the sidecar is gone")
		} else if resolve == nil {
			return nil
		}
		delete(e.waiting, m.ID)
		if e.replies++; m.Error != nil {
			return resolve(reply{Failed: true, Text: m.Error.Message})
		}
		return resolve(reply{Request: m.ID, Text: cmp.Or(m.Text, string(m.Value))})
	}
}

func (e *execution) describe(thrown goja.Value) *event.ExecutionError {
	failure := &event.ExecutionError{Name: "Error"}
	_ = e.vm.Try(func() { // a getter may throw
		failure.Message = event.Abridge(thrown.String(), protocol.MaxLogBytes)
		object, ok := thrown.(*goja.Object)
		if !ok {
			return
		}
		for key, field := range map[string]*string{"name": &failure.Name, "message": &failure.Message, "stack": &failure.Stack} {
			if value := object.Get(key); value != nil && goja.IsString(value) {
				*field = event.Abridge(value.String(), protocol.MaxLogBytes)
			}
		}
	})
	if line := lineInStack.FindStringSubmatch(failure.Stack); line != nil {
		failure.Line, _ = strconv.Atoi(line[1])
	}
	return failure
}
