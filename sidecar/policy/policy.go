// Package policy judges what an agent is about to do by a Sandbox's rules.
package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Verdict is what happens to an action. A larger one beats a smaller.
type Verdict int

// The verdicts.
const (
	Allow Verdict = iota
	Ask
	Deny
)

// Kind is the word that a rule starts with.
type Kind string

// The kinds of action.
const (
	Shell Kind = "shell"
	Edit  Kind = "edit"
	Web   Kind = "web"
	Tool  Kind = "tool"
)

// Action is one thing that an agent wants to do.
type Action struct {
	Kind Kind
	// Subject is the command line of a Shell action, and the name of a Tool.
	Subject string
	// Server is the MCP server that has the Tool.
	Server string
}

// Decision is a verdict and the words that explain it.
type Decision struct {
	Verdict Verdict
	Reason  string
}

// Policy is a set of rules. The zero value allows everything.
type Policy struct {
	fallback Verdict
	// rules has the strictest first.
	rules []rule
}

type rule struct {
	text    string
	verdict Verdict
	kind    Kind
	// pattern is nil for a rule about the whole kind. head is its text before the first star.
	pattern *regexp.Regexp
	head    string
	starred bool
}

var ruleForm = regexp.MustCompile(`^(?:(shell|edit|web|tool)|(shell|tool)\((.*\S.*)\))$`)

// New reads the rules. fallback is "allow", "ask", "deny", or empty for "allow".
func New(fallback string, allow, ask, deny []string) (*Policy, error) {
	p := &Policy{fallback: map[string]Verdict{"ask": Ask, "deny": Deny}[fallback]}
	for verdict, texts := range slices.Backward([][]string{Allow: allow, Ask: ask, Deny: deny}) {
		for _, text := range texts {
			parts := ruleForm.FindStringSubmatch(text)
			if parts == nil {
				return nil, fmt.Errorf("%q is none of shell, shell(COMMAND), edit, web, tool and tool(NAME)", text)
			}
			r := rule{text: text, verdict: Verdict(verdict), kind: Kind(parts[1] + parts[2])}
			if parts[3] != "" {
				r.compile(parts[3])
			}
			p.rules = append(p.rules, r)
		}
	}
	return p, nil
}

// compile makes a command's pattern cover any further arguments too.
func (r *rule) compile(pattern string) {
	pattern, end := strings.Join(strings.Fields(pattern), " "), "$"
	if r.kind == Shell {
		pattern, end = strings.TrimSuffix(strings.TrimSuffix(pattern, " *"), ":*"), "( |$)"
	}
	r.head, _, r.starred = strings.Cut(pattern, "*")
	r.pattern = regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + end)
}

// Restricts reports whether some action of that kind may get another verdict than Allow.
func (p *Policy) Restricts(kind Kind) bool { return p.strictest(kind).Verdict != Allow }

// strictest is the worst that an action of that kind can get.
func (p *Policy) strictest(kind Kind) Decision {
	return stricter(p.decide(kind, func(r *rule) bool { return r.verdict != Allow }), p.decide(kind, func(*rule) bool { return false }))
}

// Judge returns the verdict on an action. A command line gets that of its strictest part.
func (p *Policy) Judge(a Action) Decision {
	if a.Kind == Shell {
		return p.judgeScript(a.Subject, 0)
	}
	return p.JudgeByAnyName(a, nil)
}

// harnessPrefix is what a CLI puts before a bridged tool's name.
var harnessPrefix = regexp.MustCompile(`^(?:mcp__runwire__|runwire__?)`)

// JudgeByAnyName lets ask and deny rules match a tool's other names too. Allow rules take only
// its own, as another may pass to a different tool when the servers' lists change.
func (p *Policy) JudgeByAnyName(a Action, others []string) Decision {
	return p.decide(a.Kind, func(r *rule) bool {
		// Only a rule that spells the prefix out gets it, or tool(run*) would cover every tool.
		prefix := harnessPrefix.FindString(r.head)
		matches := func(name string) bool {
			return r.pattern.MatchString(name) || a.Server != "" && r.pattern.MatchString(a.Server+"/"+name)
		}
		return matches(a.Subject) || r.verdict != Allow && slices.ContainsFunc(others, func(name string) bool {
			return matches(name) || matches(prefix+name)
		})
	})
}

// CheckServers refuses a rule about an MCP server that is not among the given ones.
func (p *Policy) CheckServers(servers []string) error {
	for _, r := range p.rules {
		if server, _, named := strings.Cut(r.head, "/"); r.kind == Tool && named && !slices.Contains(servers, server) {
			return fmt.Errorf("the rule %s names the MCP server %q, and tools.mcp has only %q; correct the rule or remove it", r.text, server, servers)
		}
	}
	return nil
}

func (p *Policy) decide(kind Kind, matches func(*rule) bool) Decision {
	for i := range p.rules {
		if r := &p.rules[i]; r.kind == kind && (r.pattern == nil || matches(r)) {
			return Decision{r.verdict, "the rule " + r.text}
		}
	}
	return Decision{p.fallback, "its default"}
}

func stricter(a, b Decision) Decision {
	if b.Verdict > a.Verdict {
		return b
	}
	return a
}
