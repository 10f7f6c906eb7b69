package v1alpha1_test

import (
	"fmt"
	"slices"
)

func refRule(path, spec string) rule {
	return rule{path, "must be a git branch",
		each(spec, "main", "v1.2.0", "agent/café", "0123456789abcdef0123456789abcdef01234567"),
		each(spec, "-x", "/a", "'a b'", "a..b", "a//b", "a/", "a.", "a/.b", "a.lock", "'a@{1}'", "a~1", "'a:b'", `'a\b'`, `"a\n"`)}
}

func timeoutRule(path, spec string) rule {
	return rule{path, "from 1s to 168h", each(spec, "1s", "1.5h", "1h30m", "168h"), each(spec, "0s", "999ms", "169h", "1d", "'30'", "-1h")}
}

var agentRunRules = []rule{
	{"spec.prompt", "must not be blank", each("prompt: %s", `" a "`), each("prompt: %s", `""`, `" \r\n"`)},
	{"spec.forkFrom", "cannot go with sessionId", []string{"forkFrom: a", "sessionId: b"}, []string{"forkFrom: a, sessionId: b"}},
	{"spec.forkFrom", "cannot go with ref", []string{"forkFrom: a, threadId: b"}, []string{"forkFrom: a, ref: b"}},
	{"spec.attachments[0]", "either data or blob",
		each("attachments: [{mimeType: image/png, %s}]", "data: aGk=", fmt.Sprintf("blob: c%064d", 0)),
		each("attachments: [{mimeType: image/png, %s}]", "", fmt.Sprintf("data: aGk=, blob: c%064d", 0))},
	refRule("spec.ref", "ref: %s"),
	refRule("spec.push.branch", "push: {branch: %s}"),
	timeoutRule("spec.timeout", "timeout: %s"),
	{"spec.sandbox", "should match", []string{"sandbox: a-1"}, []string{"sandbox: My App"}},
	{"spec.model", "should match", each("model: %s", "'opus[1m]'", "openai/gpt-5.1"), each("model: %s", "--help", "a b")},
	{"spec.image", "unknown field", []string{""}, []string{"image: node"}},
}

// fixed is the rule of an optional field that cannot be changed, added or removed.
func fixed(field, one, other string) rule {
	set := field + ": " + one
	return rule{"spec." + field, "cannot be changed",
		[]string{set + " -> cancel: true"},
		[]string{set + " -> " + field + ": " + other, set + " -> " + field + ": null", " -> " + set}}
}

// changeRules have specs of the form "before -> merge patch".
var changeRules = []rule{
	{"spec.sandbox", "cannot be changed", []string{" -> sandbox: app"}, []string{" -> sandbox: other"}},
	{"spec.prompt", "cannot be changed", []string{" -> prompt: Hi"}, []string{" -> prompt: Bye"}},
	fixed("attachments", "[{mimeType: image/png, data: aGk=}]", "[{mimeType: image/png, data: aG8=}]"),
	fixed("threadId", "a", "b"),
	fixed("sessionId", "a", "b"),
	fixed("forkFrom", "a", "b"),
	fixed("ref", "a", "b"),
	fixed("model", "a", "b"),
	fixed("timeout", "1h", "2h"),
	fixed("maxTokens", "1", "2"),
	fixed("push", "{branch: a}", "{branch: b}"),
	fixed("ttlSecondsAfterFinished", "0", "1"),
	fixed("tools", "[{name: a, parameters: {required: [a]}}]", "[{name: a, parameters: {required: [b]}}]"),
	fixed("outputSchema", "{type: object}", "{type: array}"),
	{"spec.answers", "cannot be taken back",
		[]string{" -> answers: {a: {approved: true}}", "answers: {a: {approved: true}} -> answers: {b: {result: ''}}"},
		each("answers: {a: {approved: true}, b: {approved: true}} -> answers: %s", "null", "{a: null}")},
	{"spec.answers", "the first answer stands",
		[]string{"answers: {a: {approved: false}} -> answers: {a: {approved: false}}"},
		each("answers: {a: {approved: false}} -> answers: {a: %s}", "{approved: true}", "{by: other}")},
	// A Go client writes back what it read in a form of its own.
	{"spec.timeout", "cannot be changed", []string{"timeout: 1h -> timeout: 1h0m0s"}, []string{"timeout: 1h -> timeout: 1h0m1s"}},
	{"spec.cancel", "cannot be taken back",
		[]string{" -> cancel: true", "cancel: false -> cancel: null"},
		[]string{"cancel: true -> cancel: false", "cancel: true -> cancel: null"}},
}

func mountRules(path, spec string) []rule {
	return []rule{
		{path, "runwire's own", each(spec, "{name: cache, mountPath: /cache}"), each(spec, "{name: runwire-config, mountPath: /cache}")},
		{path, "nothing can be mounted",
			each(spec, "{name: a, mountPath: /workspace-cache}", "{name: a, mountPath: /home/agent/.npm}"),
			each(spec, "{name: a, mountPath: /workspace}", "{name: a, mountPath: /workspace/x}", "{name: a, mountPath: /runwire/bin}")},
	}
}

const (
	gitURL  = "workspace: {git: {url: '%s'}}"
	baseURL = "harness: {name: codex, baseURL: '%s'}"
	header  = "harness: {name: codex, headers: [{name: X-Team, %s}]}"
	secret  = "valueFrom: {secretKeyRef: {name: a, key: b}}"
)

var sandboxRules = slices.Concat([]rule{
	{"spec.harness.name", "Unsupported value", []string{"harness: {name: claude-code}"}, []string{"harness: {name: claude}"}},
	{"spec.harness.command", "no default program",
		each("harness: {name: %s, command: [x]}", "acp", "command", "ag-ui"), each("harness: {name: %s}", "acp", "command", "ag-ui")},
	{"spec.harness.command", "must start with a program", []string{"harness: {name: codex, command: [x, '']}"}, []string{"harness: {name: codex, command: ['']}"}},
	{"spec.harness.baseURL", "no default provider",
		[]string{"harness: {name: acp, command: [x], baseURL: 'http://a', apiKey: {name: a, key: b}}", "harness: {name: codex, apiKey: {name: a, key: b}}"},
		each("harness: {name: acp, command: [x], %s}", "apiKey: {name: a, key: b}", "headers: [{name: a, value: b}]")},
	{"spec.harness.baseURL", "opencode calls Anthropic by default",
		each("harness: {name: opencode, %s}", "model: anthropic/a", "model: a", "model: openai/a, baseURL: 'http://a'"),
		each("harness: {name: opencode, %s}", "model: openai/a")},
	{"spec.harness.baseURL", "http or https URL",
		each(baseURL, "https://api.example.com", "http://gateway:4000/a/v1/", "http://[::1]:80"),
		each(baseURL, "api.example.com", "ftp://a", "https://u:p@a", "https://a?key=1", "https://a/#b", "https://a b", "https://a:port")},
	{"spec.harness.headers[0]", "either value or valueFrom", each(header, "value: a", secret), each(header, "", "value: a, "+secret)},
	{"spec.harness.skills", "lower-case letters",
		each("harness: {name: codex, skills: {%s: text}}", "write-tests"), each("harness: {name: codex, skills: {%s: text}}", "../a", "Tests", "-a")},
	{"spec.env", "HOME is set by runwire", []string{"env: [{name: HOMEPAGE}]"}, []string{"env: [{name: HOME, value: /a}]"}},
	{"spec.env", "either value or valueFrom", each("env: [{name: A, %s}]", "value: a", secret), each("env: [{name: A, %s}]", "value: a, "+secret)},
	{"spec.lifecycle.warm", "not be more than maxPods",
		each("lifecycle: {%s}", "warm: 50", "warm: 60, maxPods: 60", "maxPods: 1"), each("lifecycle: {%s}", "warm: 51", "warm: 2, maxPods: 1")},
	{"spec.lifecycle.idleTimeout", "at most 168h", each("lifecycle: {idleTimeout: %s}", "0s", "168h"), each("lifecycle: {idleTimeout: %s}", "169h", "1d", "-1s")},
	timeoutRule("spec.limits.timeout", "limits: {timeout: %s}"),
	{"spec.workspace.files", "relative to the workspace",
		each("workspace: {files: {'%s': text}}", "AGENTS.md", ".github/a b/é.md", ".gitignore", "a..b"),
		each("workspace: {files: {'%s': text}}", "", "/a", "a/", "../a", "a/./b", "a//b", ".git/config", "a/.git")},
	{"spec.workspace.git.url", "must be an address",
		each(gitURL, "https://a/b.git", "http://a:8000/b", "ssh://git@a:22/b", "git://a/b", "git@a.com:b/c", "/a b/c", "file:///a"),
		each(gitURL, "", "a.com/b", "../a", "ext::sh -c a", "ssh://-oProxyCommand=a/b", "https://a/b c")},
	{"spec.workspace.git.url", "no user or password", each(gitURL, "https://a/@b"), each(gitURL, "https://user:token@a/b", "https://token@a/b")},
	{"spec.workspace.git.pushPrefix", "cannot go with a git:// url",
		[]string{"workspace: {git: {url: 'https://a/b', pushPrefix: agent/}}"}, []string{"workspace: {git: {url: 'git://a/b', pushPrefix: agent/}}"}},
	refRule("spec.workspace.git.ref", "workspace: {git: {url: /a, ref: %s}}"),
	{"spec.pod.labels", "runwire's own", []string{"pod: {labels: {example.com/team: a}}"}, []string{"pod: {labels: {runwire.dev/thread: a}}"}},
	{"spec.pod.volumes", "runwire's own", []string{"pod: {volumes: [{name: cache}]}"}, []string{"pod: {volumes: [{name: runwire-state}]}"}},
	{"spec.pod.services[0].name", "runwire's own containers",
		each("pod: {services: [{name: %s, image: a}]}", "db"), each("pod: {services: [{name: %s, image: a}]}", "agent", "sidecar", "install")},
},
	mountRules("spec.pod.volumeMounts", "pod: {volumeMounts: [%s]}"),
	mountRules("spec.pod.services[0].volumeMounts", "pod: {services: [{name: db, image: a, volumeMounts: [%s]}]}"),
)
