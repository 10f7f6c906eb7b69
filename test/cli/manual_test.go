package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/manual"
)

// inNamespace stands in for a context that names the user's namespace.
const inNamespace = `runwire() { command runwire -n "$NAMESPACE" "$@"; }` + "\n"

func TestTheManualsFirstExample(t *testing.T) {
	u := newUser(t)
	u.Sandbox(func(spec *v1alpha1.SandboxSpec) { spec.Harness.Command = []string{"tee", "prompt.txt"} })
	u.has(u.runs(inNamespace+manual.Example(t, "cli.md", "The command line", "sh")), "> Make it shorter.")
	if got, err := os.ReadFile(filepath.Join(u.dir, "prompt.txt")); strings.TrimSpace(string(got)) != "Fix the failing test." {
		t.Errorf("the patch gave %q, %v", got, err)
	}
}

func TestThePullRequestRecipe(t *testing.T) {
	u := newUser(t)
	repo := u.Repo()
	u.Sandbox(repo.AsWorkspace)
	u.runs(`git clone -q "$1" .`, repo.Dir)
	step := inNamespace + `gh() { echo "gh was given: $*"; }; JOB_ID=$1 TASK=$2` + "\n" + manual.Example(t, "recipes.md", "A pull request from CI", "sh")

	u.has(u.runs(step, "1", "echo new > a"), "gh was given: pr create --head agent/ci-1 --title echo new > a")
	if got := repo.Git("show", "agent/ci-1:a"); got != "new" {
		t.Errorf("the branch has %q", got)
	}
	idle, failed := u.runs(step, "2", "true"), u.exits(2, step, "3", "echo half > a; exit 1")
	if u.has(idle, "changed nothing"); strings.Contains(idle+failed, "gh was given") {
		t.Errorf("a pull request was opened:\n%s%s", idle, failed)
	}
}
