package cli

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"runwire.dev/runwire/internal/terminal"
)

// commandLine is a command to show for pasting. It goes where this one went, and carries no token.
func (a *app) commandLine(args ...string) string {
	words := append([]string{"runwire"}, args...)
	for _, flag := range [][2]string{{"-n", a.Namespace}, {"--context", a.Context}, {"--kubeconfig", a.Kubeconfig}, {"--server", a.Server}} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	for i, word := range words {
		words[i], _ = syntax.Quote(terminal.Visible(word), syntax.LangBash) // it refuses only a NUL, which is spelled out
	}
	return strings.Join(words, " ")
}

// howToAnswer gives each choice a line of its own, so that no pasted line picks one by accident.
func (a *app) howToAnswer(run string, q question) []string {
	if q.isApproval {
		return []string{"To allow it: " + a.commandLine("answer", run, q.id, "yes"), "To refuse it: " + a.commandLine("answer", run, q.id, "no")}
	}
	return []string{"To answer: " + a.commandLine("answer", run, q.id, "--result", "TEXT")}
}
