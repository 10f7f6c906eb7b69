package cli

import (
	"regexp"
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/scene"
	"runwire.dev/runwire/test/toolserver"
)

const drop = "runwire-tool drop '{}' 2>&1 || true; "

var approvalID = regexp.MustCompile(`needs approval \((\S+)\)`)

// askBeforeDrop creates a Sandbox with a tool that needs approval.
func (u *user) askBeforeDrop() *toolserver.Server {
	server := toolserver.Start(u.T)
	u.Sandbox(func(spec *v1alpha1.SandboxSpec) {
		spec.Tools.MCP = []v1alpha1.MCPServer{{Name: "db", URL: server.URL, Headers: []v1alpha1.Header{{Name: "Authorization", Value: toolserver.Authorization}}}}
		spec.Policy.Ask = []v1alpha1.Rule{"tool(drop)"}
	})
	return server
}

// asks waits until the run's nth approval is put to the user, and returns its id.
func (s *session) asks(nth int) string {
	s.user.T.Helper()
	var found [][]string
	s.user.Eventually("an approval", func() bool {
		found = approvalID.FindAllStringSubmatch(s.String(), nth)
		return len(found) == nth
	}, s)
	id := found[nth-1][1]
	s.shows("Allow db/drop (" + id + ")? [y/n]")
	return id
}

func TestRunAsksForApprovalsInPlace(t *testing.T) {
	u := newUser(t)
	server, gate := u.askBeforeDrop(), u.Gate()
	session := u.atTerminal("run", scene.SandboxName, "echo at work; "+gate.Wait+"; "+drop+drop+drop).shows("at work")
	session.press("yes\ny").shows("yes\r\ny") // typed ahead, these answer nothing
	gate.Open()

	session.asks(1)
	session.press("\nn\n")
	second := session.asks(2)
	if drops := server.Drops.Load(); drops != 0 {
		t.Fatalf("the tool ran %d times before a yes", drops)
	}
	u.runs(`rw answer "$1" "$2" no`, runName.FindStringSubmatch(session.String())[1], second)
	session.asks(3)
	if screen := session.press("y\n").exits(0); server.Drops.Load() != 1 || strings.Contains(screen, "not taken") {
		t.Errorf("the tool ran %d times:\n%s", server.Drops.Load(), screen)
	}
}

func TestAnswer(t *testing.T) {
	u := newUser(t)
	u.askBeforeDrop()
	run := u.Run("a", drop+"runwire-tool pick '{}'", func(spec *v1alpha1.AgentRunSpec) { spec.Tools = []v1alpha1.ClientTool{{Name: "pick"}} })
	id := run.Shows(v1alpha1.ReasonWaiting, "drop").Status.Questions[0].ID
	u.Eventually("the log to have the question", func() bool { return strings.Contains(u.runs(`rw logs a`), "? db/drop needs approval ("+id+")") })
	u.has(u.runs(`rw logs a`), "To allow it: runwire answer a "+id+" yes -n "+u.Namespace+"\n", "To refuse it: runwire answer a "+id+" no -n "+u.Namespace+"\n")
	u.has(u.exits(1, `rw answer a other yes`), `no question with the id "other"`, "drop waits.\nTo allow it: runwire answer a "+id+" yes")
	u.has(u.exits(1, `rw answer a "$1" --result done`, id), "is an approval; give yes or no")
	u.has(u.exits(1, `rw answer a "$1"`, id), "give one of")
	u.has(u.exits(1, `rw answer a "$1" maybe`, id), "neither yes nor no")
	u.runs(`rw answer a "$1" yes`, id)
	pick := run.Shows(v1alpha1.ReasonWaiting, "pick").Status.Questions[0].ID
	u.has(u.exits(1, `rw answer a "$1" yes`, pick), "give --result TEXT or --error TEXT")
	u.runs(`rw answer a "$1" --result '"teal" <b>'`, pick)
	run.Prints("dropped\n\"teal\" <b>\n")
	u.exits(1, `rw answer a "$1" no`, id)
	if log := u.runs(`rw logs a`); strings.Contains(log, "runwire answer") {
		t.Errorf("a finished run's log asks for an answer:\n%s", log)
	}
}
