package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/scene"
)

var runName = regexp.MustCompile(`Run (\S+), in thread`)

func TestAThreadFromPromptToPatch(t *testing.T) {
	u := newUser(t)
	repo := u.Repo()
	u.Sandbox(repo.AsWorkspace)
	const thread = "owner/app#1 ü"
	first := u.runs(`rw run app --thread "$1" -l team=docs 'echo "**one**"; printf "a\r\n\033[2J\377" > a.txt'`, thread)
	u.has(first, "\n**one**\n", "± a.txt (created)", "✓ Succeeded")
	output := u.runs(`echo 'echo two; echo b > b.txt' | rw run app -t "$1"`, thread)
	u.has(output, "± a.txt\n  │ binary\n± b.txt\n  │ @@ -0,0 +1 @@\n  │ +b\n", "files changed: 2")
	second := runName.FindStringSubmatch(output)[1]

	u.runs(`git clone -q "$2" clone; cd clone; rw diff "agentrun.runwire.dev/$1" | git apply`, second, repo.Dir)
	if got, err := os.ReadFile(filepath.Join(u.dir, "clone", "a.txt")); string(got) != "a\r\n\x1b[2J\xff" {
		t.Errorf("the patch gave %q, %v", got, err)
	}
	if turn := u.runs(`rw diff --turn "$1"`, second); !strings.Contains(turn, "b.txt") || strings.Contains(turn, "a.txt") {
		t.Errorf("the turn's patch is:\n%s", turn)
	}
	u.has(u.runs(`rw logs "$1"`, second), "> echo two", "\ntwo\n", "✓ Succeeded")
	u.has(u.runs(`rw transcript app "$1"`, thread), "\n**one**\n", "> echo two", "\ntwo\n", "± b.txt  +1 -0")
	u.has(u.runs(`rw transcript app "$1" -o json`, thread), `"content": "two\n"`)
	u.has(u.runs(`rw threads app -l team=docs`), "THREAD", thread)
	u.has(u.runs(`rw threads app -l team=other`), "No threads")
	u.has(u.runs(`rw threads app "$1"`, thread), second+"   Succeeded   2")

	var order event.Order
	var last event.Event
	for line := range strings.Lines(u.runs(`rw logs -o json "$1"`, second)) {
		var err error
		last, err = event.Unmarshal([]byte(line))
		u.Must(err)
		u.Must(order.Observe(last))
	}
	if last.Type() != event.TypeRunFinished {
		t.Errorf("the last line is a %s", last.Type())
	}
}

func TestAPromptAsEditorsSaveIt(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	for _, saved := range []string{"\ufeffecho é\r\necho b\r\n", "\xff\xfee\x00c\x00h\x00o\x00 \x00\xe9\x00;\x00e\x00c\x00h\x00o\x00 \x00b\x00\r\x00\n\x00"} {
		u.Must(os.WriteFile(filepath.Join(u.dir, "task"), []byte(saved), 0o600))
		u.has(u.runs(`rw run app -t one - < task`), "é\nb\n")
	}
}

func TestBadInput(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	for script, words := range map[string]string{
		`rw run`:                              "usage: runwire run SANDBOX [PROMPT]",
		`rw run app fix the tests`:            "usage:",
		`rw run nope hi`:                      "no Sandbox named nope",
		`rw run app </dev/null`:               "no text",
		`rw run app hi --thread ""`:           "--thread is empty",
		`printf '\351' | rw run app`:          "not UTF-8",
		`yes | rw run app`:                    "over 4 MiB",
		`rw run app hi --attach missing.png`:  "missing.png",
		`rw run app hi --attach /dev/zero`:    "over 32 MiB",
		`rw token app t --duration 48h`:       "from 1s to 24h",
		`rw threads nope`:                     "no Sandbox named nope",
		`rw token nope t`:                     "no Sandbox named nope",
		`rw token app t -n nope`:              "Namespace nope has no Sandbox",
		`rw doctor -n nope`:                   "✗ Namespace nope: it does not exist",
		`rw answer nope a yes`:                "nope",
		`rw threads app t -l a=b`:             "--selector picks threads",
		`rw logs nope`:                        "nope",
		`rw threads app -o yaml`:              "text or json",
		`rw threads app --context nope`:       "nope",
		`rw threads app --token nope`:         "does not accept this token",
		`rw threads app --server example`:     "not the URL",
		`rw token app t --duration 0s`:        "from 1s to 24h",
		`KUBECONFIG=/dev/null rw threads app`: "no cluster to ask",
	} {
		u.has(u.exits(1, script), words)
	}
}

func TestExitCodesTellEndingsApart(t *testing.T) {
	u := newUser(t)
	sandbox := u.Sandbox()
	failed := u.exits(2, `rw run app -t one 'echo broken >&2; exit 7'`)
	u.has(failed, "✗ Failed (agent_failed)", "broken")
	u.exits(2, `rw logs -f "$1"`, runName.FindStringSubmatch(failed)[1])
	u.runs(`rw logs "$1"`, runName.FindStringSubmatch(failed)[1])

	name := strings.TrimSpace(u.runs(`rw run app -t one --detach "$1"`, "echo at work $((1+1)); "+u.Gate().Wait))
	u.atTerminal("logs", "-f", name).shows("at work 2").press(ctrlC).exits(130)
	if sofar := u.runs(`rw logs "$1"`, name); !strings.Contains(sofar, "at work 2") || strings.Contains(sofar, "Cancelled") {
		t.Errorf("Ctrl-C in logs left:\n%s", sofar)
	}
	u.has(u.exits(3, `rw cancel "$1"; rw logs -f "$1"`, name), "■ Cancelled")

	// A transcript says the same, and outlives its Sandbox.
	u.runs(`rw run app -t one 'echo fine'`)
	u.Must(u.Client.Delete(t.Context(), sandbox))
	endings := regexp.MustCompile(`(?s)exit 7.*✗ Failed, as run \S+ \(agent_failed\).*broken.*at work 2.*■ Cancelled, as run ` + name + `.*fine.*✓ Succeeded`)
	if transcript := u.runs(`token=$(rw token app one); rw transcript app one --token "$token"`); !endings.MatchString(transcript) {
		t.Errorf("the transcript is:\n%s", transcript)
	}
	u.has(u.runs(`rw transcript app one -o json`), `"status": "Cancelled"`)
}

func TestAClosedPipeCancelsTheRun(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	for _, format := range []string{"text", "json"} {
		output := u.runs(`{ rw run app -t one -o "$1" 'while echo more; do sleep 0.1; done' || echo "exit code $?" >&2; } | head -n 1`, format)
		u.has(output, "Cancelling run ", "broken pipe", "exit code 3")
	}
	if runs := u.runs(`rw threads app one`); strings.Count(runs, "Cancelled") != 2 {
		t.Errorf("the runs are:\n%s", runs)
	}
	// Output that is lost in another way is an error.
	u.has(u.exits(1, `rw transcript app one 1</dev/null`), "bad file descriptor")
}

func TestCtrlCCancelsAndWaitsForTheEnding(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	// A diff that is slow to fetch is left out, so the agent goes on writing.
	screen := u.atTerminal("run", scene.SandboxName, "while echo kept >> a; do sleep 0.2; done").shows("+kept").press(ctrlC).exits(3)
	u.has(screen, "Cancelling.", "■ Cancelled", "files changed: 1")
}

func TestASecondCtrlCLeaves(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	session := u.atTerminal("run", scene.SandboxName, "echo at work; "+u.Gate().Wait).shows("at work")
	// A sidecar that is stopped cannot end the run.
	sidecar := u.PID(t, u.Namespace, u.Pods()[0].Name, "sidecar")
	u.Must(syscall.Kill(sidecar, syscall.SIGSTOP))
	defer func() { u.Must(syscall.Kill(sidecar, syscall.SIGCONT)) }()
	session.press(ctrlC).shows("Cancelling.")
	run := &v1alpha1.AgentRun{}
	u.Eventually("the cancel to arrive", func() bool {
		u.Must(u.Client.Get(t.Context(), client.ObjectKey{Namespace: u.Namespace, Name: runName.FindStringSubmatch(session.String())[1]}, run))
		return run.Spec.Cancel
	})
	u.has(session.press(ctrlC).exits(130), "to stop, and left before its ending")
}

func TestADiffShowsOnceWhenTheSandboxSendsItToo(t *testing.T) {
	u := newUser(t)
	u.Sandbox(func(spec *v1alpha1.SandboxSpec) { spec.FileEvents.Diff = true })
	screen := u.atTerminal("run", scene.SandboxName, "echo one > ~/a; echo two > ~/b; mv ~/a ~/b .").exits(0)
	if strings.Count(screen, "+one") != 1 || strings.Count(screen, "+two") != 1 {
		t.Errorf("the screen has:\n%s", screen)
	}
}

func TestNoEscapeSequenceOfAnAgentReachesTheTerminal(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	const hostile = "\x1b]0;title\a\x1b[2J\u009b2J\u202e\r\b"
	script := `printf '%s\n' '` + hostile + `text' | tee 'name` + hostile + `' file; cat file >&2; exit 1`
	screens := []string{u.atTerminal("run", "app", "-t", hostile, script).exits(2)}
	name := runName.FindStringSubmatch(screens[0])[1]
	for _, args := range [][]string{
		{"logs", name}, {"logs", name, "-o", "json"}, {"threads", "app"}, {"threads", "app", "-o", "json"},
		{"transcript", "app", hostile}, {"transcript", "app", hostile, "-o", "json"}, {"diff", name},
	} {
		screens = append(screens, u.atTerminal(args...).exits(0))
	}
	u.has(screens[len(screens)-1], "\x1b[32m+\\u001b]0;title\\u0007")
	u.has(u.runs(`rw diff "$1"`, name), "+"+hostile+"text\n")

	ours := regexp.MustCompile("\x1b\\[[0-9;]+m|\r\n")
	u.env = append(u.env, "NO_COLOR=1")
	plain := u.atTerminal("logs", name).exits(0) + u.runs(`NO_COLOR= rw logs "$1"`, name)
	if strings.Contains(plain, "\x1b") {
		t.Errorf("NO_COLOR or a pipe got %q", plain)
	}
	for _, screen := range screens {
		if rest := ours.ReplaceAllString(screen, ""); !utf8.ValidString(rest) || strings.ContainsFunc(rest, unicode.IsControl) || strings.Contains(rest, "\u202e") {
			t.Errorf("the terminal got %q", screen)
		}
	}
}

func TestDiffFailsWhenThePatchLacksAFile(t *testing.T) {
	u := newUser(t)
	u.Sandbox()
	output := u.runs(`rw run app 'mkdir .GIT; echo a > .GIT/a; echo b > b'`)
	u.has(output, ".GIT/a is left out of the patch")
	u.has(u.exits(1, `rw diff "$1"`, runName.FindStringSubmatch(output)[1]), "+b\n", "leaves out 1 of")
}
