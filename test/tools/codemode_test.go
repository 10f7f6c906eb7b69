package tools

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

func TestCodeCallsToolsUnderThePolicy(t *testing.T) {
	t.Parallel()
	s, server := withTools(t, askBeforeDrop, func(spec *sandboxSpec) { spec.Policy.Deny = rules{"tool(hang)"} })
	run := s.Run("a", execute(`const { degrees }: { degrees: number } = await external_weather({ city: "Oslo" });
		console.warn("it is", { degrees });
		const denied = await external_hang({}).catch((e) => e.message);
		return [denied.includes("tool(hang)"), await external_drop({})];`))
	q := question(run, "drop")
	run.ReadUntil(func() bool { return len(scene.Values[event.Console](run)) > 0 }) // it is there before the code ends
	answer(s, run, q.ID, v1alpha1.Answer{Approved: new(true)})
	run.Prints(`{"success":true,"result":[true,"dropped"],"logs":["it is {\"degrees\":21}"]}` + "\n")
	expect.Same(t, "the events", strings.ReplaceAll(strings.Join(outline(run), ", "), "code_mode:", ""), "call execute_typescript, execution_started, external_call, external_result, "+
		"console, external_call, external_error, external_call, call drop, approval-requested, result, external_result, execution_finished, result")
	expect.Same(t, "calls of drop", server.Drops.Load(), 1)
}

func TestCodeThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t, func(spec *sandboxSpec) { spec.Tools.CodeMode.Memory = new(resource.MustParse("32Mi")) })
	cases := []struct{ code, says string }{
		{"\nconst = 1", `"name":"SyntaxError"`},
		{"type A = {\n a: 1 }\nthrow new TypeError('no')", `"line":3`},
		{"const all = []; for (;;) all.push('x'.repeat(1e5) + all.length)", "limit of 32 MiB"},
		{"return new ArrayBuffer(2 ** 30).byteLength + new Uint8Array(2 ** 30).fill(1).length", "limit of 32 MiB"},
		{"const f = () => f(); f()", "call stack"},
		{"await new Promise(() => {})", "nothing will settle"},
		{"for (;;) console.log('again')", "10000 console calls"},
		{"globalThis.left = 1; return [typeof require, typeof fetch, typeof process]", `["undefined","undefined","undefined"]`},
		{"await new Promise((wake) => setTimeout(wake, 1)); return typeof left", `"result":"undefined"`},
	}
	var script strings.Builder
	for _, c := range cases {
		script.WriteString("{ " + execute(c.code) + "} >/dev/null\n")
	}
	all := results(s.Run("a", script.String()).Succeeds())
	for i, c := range cases {
		expect.Contains(t, all[i], c.says)
	}
}

func TestCodeIsTimedButNotItsWaits(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t, func(spec *sandboxSpec) {
		spec.Tools.CodeMode.Timeout, spec.Tools.MCP[0].Timeout = &metav1.Duration{Duration: 5 * time.Second}, &metav1.Duration{Duration: 6 * time.Second}
	})
	all := results(s.Run("a", execute("await external_hang({})")+execute("external_hang({}); for (;;) {}")+"true").Succeeds())
	expect.Contains(t, all[0], "did not answer within 6s")
	expect.Contains(t, all[1], "TimeoutError", "limit of 5s")
}

func TestSnippetsLastAcrossThreads(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t)
	first := s.Run("a", register("twice", "return input.n * 2")+register("Bad", "1")+"true")
	second := s.Run("b", register("four_times", "return snippet_twice({ n: await snippet_twice(input) })"))
	expect.Contains(t, results(first.Succeeds())[1], "lower-case letters")
	second.Succeeds()

	all := results(s.Run("c", execute("return snippet_four_times({ n: 3 })")+execute("await snippet_twice({})")+execute("await snippet_none({})")+
		call("search_snippets", map[string]string{"query": "TWICE numbers"})+call("get_snippet", map[string]string{"name": "twice"})).Succeeds())
	expect.Contains(t, all[0], `"result":12`)
	expect.Contains(t, all[1], "missing property 'n'")
	expect.Contains(t, all[2], "no snippet named")
	expect.Contains(t, all[3], `[{"name":"twice","description":"Works with twice","usageHints":["numbers"],"trustLevel":"untrusted"},{"name":"four_times"`)
	expect.Contains(t, all[4], `"code":"return input.n * 2"`, `"executions":3,"successRate":0.66`)

	other, _ := withTools(t)
	other.Run("a", call("search_snippets", map[string]string{"query": ""})).Prints("[]\n")
}

func TestCodeLeavesNoCallOrRejectionBehind(t *testing.T) {
	t.Parallel()
	s, server := withTools(t)
	all := results(s.Run("a", execute("[1, 2, 3].forEach(async () => { await external_drop({}); await external_drop({}) }); return 1")+
		execute("external_fail({}); return 1")+
		execute("const late = Promise.reject(1); await external_weather({ city: 'Oslo' }); return late.catch(() => 2)")+
		execute("setTimeout(() => {}, 1e8); return 3")).Succeeds())
	expect.Same(t, "the result", all[0], `{"success":true,"result":1}`)
	expect.Same(t, "calls of drop", server.Drops.Load(), 6)
	expect.Contains(t, all[1], `"success":false`, "nothing awaits was rejected: no such table")
	expect.Same(t, "the result", all[2], `{"success":true,"result":2}`)
	expect.Contains(t, all[3], `"result":3`, "never ran")
}

func TestABrokenSnippetIsNotSaved(t *testing.T) {
	t.Parallel()
	s, _ := withTools(t)
	all := results(s.Run("a", register("broken", "\nconst = 1")+call("register_snippet", map[string]string{"name": "empty"})+call("search_snippets", none)+
		call("search_snippets", map[string]string{"query": ""})+call("register_snippet", map[string]string{"name": "least", "code": "throw input"})).Succeeds())
	expect.Contains(t, all[0], "SyntaxError", "line 2")
	expect.Contains(t, all[1], "missing property 'code'")
	expect.Contains(t, all[2], "missing property 'query'")
	expect.Same(t, "the result", all[3], "[]")
	expect.Contains(t, all[4], `"success":true`)
}
