package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"runwire.dev/runwire/sidecar/policy"
)

func mustNew(t testing.TB, fallback string, allow, ask, deny []string) *policy.Policy {
	t.Helper()
	p, err := policy.New(fallback, allow, ask, deny)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func checkCommands(t *testing.T, p *policy.Policy, want map[policy.Verdict][]string) {
	t.Helper()
	for verdict, commands := range want {
		for _, command := range commands {
			if got := p.Judge(policy.Action{Kind: policy.Shell, Subject: command}); got.Verdict != verdict {
				t.Errorf("%.80q: got %+v, want verdict %d", command, got, verdict)
			}
		}
	}
}

func TestEachPartOfACommandIsJudged(t *testing.T) {
	checkCommands(t, mustNew(t, "allow", []string{"shell(rm *.tmp)"}, []string{"shell(git push)"}, []string{"shell(rm *)"}), map[policy.Verdict][]string{
		policy.Allow: {
			"ls", "rmdir a", "echo rm", "echo 'a && rm b'", `git commit -m "$(cat message)"`, "git pushy", "[ -f a ] && cat *.go", "git log --grep push",
			"cat <<'EOF'\n$(rm a)\nEOF", "bash build.sh", "bash --version", "find . -name rm", "command -v rm", `timeout 5 go test "$PKG"`, "ls | xargs wc -l", "",
		},
		policy.Ask: {"git push", "git  push origin main", "ls && git push", "git -C app push", "git $WHAT", "/bin/bash -c 'git push'"},
		policy.Deny: {
			"rm", "rm a.tmp", "ls; rm a", "ls | rm a", "git push || rm a", "echo $(rm a)", "echo `rm a`", "cat <(rm a)", "(rm a) &", "X=$(rm a)",
			"if true; then rm a; fi", "f() { rm a; }", "cat <<EOF\n$(rm a)\nEOF", "/bin/rm a", `\rm a`, `"r"'m' a`, "X=1 rm a", "ls\r\nrm a",
			"sudo -u root rm a", "env X=1 rm a", "ls | xargs rm", `find . -exec rm {} \;`, "timeout 5 $X", `bash -euo pipefail -c "ls; rm a"`,
			"sudo sh -c 'rm a'", "eval rm a", "$X a", "/bin/r? a", "{rm,a}", "echo ls | sh", `sh -c "$X"`, "echo 'open", strings.Repeat("(", 1<<19),
		},
	})
}

func TestOnlyPlainCommandsAreAllowed(t *testing.T) {
	checkCommands(t, mustNew(t, "ask", []string{"shell(go test)", "shell(ls)", "shell(echo)"}, nil, nil), map[policy.Verdict][]string{
		policy.Allow: {"ls", "go test ./... 2>&1 >/dev/null", "ls $DIR | echo", "/bin/bash -lc 'ls -l'"},
		policy.Ask: {
			"go vet", "go $X", "ls && make", "ls $(make)", "./ls", "PATH=. ls", "PATH=.; ls", "export PATH=.; ls", "echo a > b", "> b",
			"./bash -c ls", "BASH_ENV=x bash -c ls", "sudo ls", "ls$X",
		},
	})
}

func TestToolsAreMatchedByNameOrServer(t *testing.T) {
	p := mustNew(t, "deny", []string{"tool(db/*)", "edit"}, []string{"tool(drop_*)"}, []string{"tool(db/drop_all)"})
	for action, want := range map[policy.Action]policy.Verdict{
		{Kind: policy.Tool, Server: "db", Subject: "query"}:      policy.Allow,
		{Kind: policy.Tool, Server: "db", Subject: "drop_table"}: policy.Ask,
		{Kind: policy.Tool, Server: "db", Subject: "drop_all"}:   policy.Deny,
		{Kind: policy.Tool, Server: "mail", Subject: "query"}:    policy.Deny,
		{Kind: policy.Edit}: policy.Allow,
		{Kind: policy.Web}:  policy.Deny,
	} {
		if got := p.Judge(action); got.Verdict != want {
			t.Errorf("%+v: got %+v, want verdict %d", action, got, want)
		}
	}
	if p.Restricts(policy.Edit) || !p.Restricts(policy.Shell) {
		t.Error("the policy should restrict commands, and not edits")
	}
}

func TestAnUnknownRuleIsRefused(t *testing.T) {
	for _, rule := range []string{"Bash(rm *)", "rm", "shell()", "edit(*.go)"} {
		if _, err := policy.New("", nil, nil, []string{rule}); err == nil {
			t.Errorf("%q was accepted", rule)
		}
	}
}

func TestNoNestingHidesACommand(t *testing.T) {
	p := mustNew(t, "allow", nil, nil, []string{"shell(rm)"})
	frames := []string{"ls && %s", "%s | cat", "echo $( %s )", "( %s )", "{ %s; }", "for a in b; do %s; done", `x="$( %s )"`, "cat <( %s )"}
	rapid.Check(t, func(t *rapid.T) {
		frame := "%s"
		for _, outer := range rapid.SliceOfN(rapid.SampledFrom(frames), 0, 6).Draw(t, "frames") {
			frame = fmt.Sprintf(outer, frame)
		}
		for command, want := range map[string]policy.Verdict{"rm a": policy.Deny, "ls rm": policy.Allow} {
			if got := p.Judge(policy.Action{Kind: policy.Shell, Subject: fmt.Sprintf(frame, command)}); got.Verdict != want {
				t.Fatalf("%s with %s: got %+v", frame, command, got)
			}
		}
	})
}
