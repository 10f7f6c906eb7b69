package v1alpha1_test

const (
	genericPolicy = "harness: {name: command, command: [x]}, policy: {%s}"
	mcpServer     = "tools: {mcp: [{name: db, %s}]}"
)

var answerRules = []rule{
	{"spec.answers", "needs one of approved, result and error",
		each("answers: {a: {%s}}", "approved: false", "result: ''", "error: x"), each("answers: {a: {%s}}", "", "by: me", "approved: true, result: x")},
	{"spec.tools[1]", "Duplicate value", []string{"tools: [{name: a}, {name: b}]"}, []string{"tools: [{name: a}, {name: a}]"}},
}

func formRule(list string) rule {
	spec := "policy: {" + list + ": ['%s']}"
	return rule{"spec.policy." + list + "[0]", "must be shell, shell(COMMAND)",
		each(spec, "shell", "edit", "tool", "shell(git push *)", "tool(db/*)"), each(spec, "rm *", "Bash(rm *)", "shell( )", "edit(*.go)", "")}
}

var toolRules = []rule{
	formRule("allow"), formRule("ask"), formRule("deny"),
	{"spec.policy", "cannot be held to shell, edit and web rules",
		each(genericPolicy, "ask: [tool]", "deny: [tool(a)]", "allow: [shell]"), each(genericPolicy, "ask: [shell]", "deny: [shell(rm)]", "deny: [tool, edit]")},
	{"spec.policy.default", "put shell, edit and web in allow",
		each(genericPolicy, "default: allow", "default: deny, allow: [shell, edit, web]"), each(genericPolicy, "default: ask", "default: deny, allow: [shell]")},
	{"spec.policy.ask", "allow or deny web", []string{"policy: {deny: [web]}", "harness: {name: opencode}, policy: {ask: [web]}"}, []string{"policy: {ask: [web]}"}},
	timeoutRule("spec.policy.answerTimeout", "policy: {answerTimeout: %s}"),
	timeoutRule("spec.tools.mcp[0].timeout", "tools: {mcp: [{name: db, url: 'http://a', timeout: %s}]}"),
	timeoutRule("spec.tools.codeMode.timeout", "tools: {codeMode: {timeout: %s}}"),
	{"spec.tools.codeMode.memory", "from 32Mi to 64Gi", each("tools: {codeMode: {memory: %s}}", "32Mi", "1G", "100000000"), each("tools: {codeMode: {memory: %s}}", "128", "128m", "1Ti")},
	{"spec.tools.mcp[0].url", "put credentials in headers",
		each(mcpServer, "url: 'http://db-tools/mcp'", "url: 'https://a?team=b'"), each(mcpServer, "url: db-tools", "url: 'https://me:pw@a/mcp'")},
	{"spec.tools.mcp[0].headers[0]", "either value or valueFrom",
		each(mcpServer, "url: 'http://a', headers: [{name: a, "+secret+"}]"), each(mcpServer, "url: 'http://a', headers: [{name: a}]")},
}
