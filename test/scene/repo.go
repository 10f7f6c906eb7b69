package scene

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"runwire.dev/runwire/api/v1alpha1"
)

// Repo is a git repository on disk, whose branch main has README.md.
type Repo struct {
	Dir   string
	scene *Scene
}

// Repo makes a repository.
func (s *Scene) Repo() *Repo {
	s.T.Helper()
	r := &Repo{Dir: s.T.TempDir(), scene: s}
	r.Git("init", "-q", "-b", "main")
	r.Commit("README.md", "hello\n")
	return r
}

// AsWorkspace is an edit for [Scene.Sandbox].
func (r *Repo) AsWorkspace(spec *v1alpha1.SandboxSpec) {
	spec.Workspace.Git = &v1alpha1.Git{URL: r.Dir, PushPrefix: "agent/"}
}

// Git runs git in the repository, without the user's configuration, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.scene.T.Helper()
	cmd := exec.Command("git", append([]string{"-C", r.Dir, "-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.scene.T.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Commit writes one file, and returns the new commit.
func (r *Repo) Commit(path, content string) string {
	r.scene.T.Helper()
	r.scene.Must(os.WriteFile(filepath.Join(r.Dir, path), []byte(content), 0o644))
	r.Git("add", "-A")
	r.Git("commit", "-qm", "Change "+path)
	return r.Git("rev-parse", "HEAD")
}

// Gate holds an agent's script up until the test opens it.
type Gate struct {
	// Wait is a shell command that returns once the gate is open.
	Wait  string
	path  string
	scene *Scene
}

// Gate returns a gate that one script can wait at.
func (s *Scene) Gate() *Gate {
	s.T.Helper()
	path := filepath.Join(s.T.TempDir(), "gate")
	s.Must(syscall.Mkfifo(path, 0o600))
	return &Gate{Wait: "read _ < '" + path + "'", path: path, scene: s}
}

// Open waits until a script is at the gate, and lets it through.
func (g *Gate) Open() {
	g.scene.T.Helper()
	var pipe *os.File
	g.scene.Eventually("a script to reach the gate", func() bool {
		pipe, _ = os.OpenFile(g.path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil
	})
	defer pipe.Close()
	_, err := pipe.WriteString("\n")
	g.scene.Must(err)
}
