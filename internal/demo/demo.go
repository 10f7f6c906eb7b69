// Package demo holds the built-in demo agent: the quick start sample, on a git repository.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/yaml"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/config/samples"
)

// Sample returns the quick start's two objects.
func Sample() (*v1alpha1.Sandbox, *v1alpha1.AgentRun) {
	sandbox, run := &v1alpha1.Sandbox{}, &v1alpha1.AgentRun{}
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(samples.Quickstart))
	if err := errors.Join(decoder.Decode(sandbox), decoder.Decode(run)); err != nil {
		panic(err) // the sample is built in
	}
	return sandbox, run
}

// Sandbox returns the sample's Sandbox with repository in place of its files.
func Sandbox(repository string) *v1alpha1.Sandbox {
	sandbox, _ := Sample()
	sandbox.Spec.Workspace = v1alpha1.Workspace{Git: &v1alpha1.Git{URL: repository}}
	return sandbox
}

// Is reports whether a Sandbox runs the demo agent and nothing else, whatever its name and its pool.
func Is(spec v1alpha1.SandboxSpec, repository string) bool {
	same := equality.Semantic.DeepEqual
	sample, _ := Sample()
	return same(spec.Harness, sample.Spec.Harness) && len(spec.Env)+len(spec.Pod.Services)+len(spec.Pod.VolumeMounts) == 0 &&
		(same(spec.Workspace, sample.Spec.Workspace) || same(spec.Workspace, Sandbox(repository).Spec.Workspace))
}

// CreateRepository commits the sample's files in dir, unless dir exists.
func CreateRepository(ctx context.Context, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	sample, _ := Sample()
	for name, content := range sample.Spec.Workspace.Files {
		if err := os.WriteFile(filepath.Join(work, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	for _, args := range [][]string{
		{"init", "--initial-branch=main"},
		{"add", "."},
		{"-c", "user.name=runwire", "-c", "user.email=demo@runwire.invalid", "commit", "--message=Add slug"},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		// The user's own settings could ask for a signature, or run a hook.
		git.Dir, git.Env = work, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if output, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("make the demo's repository: %w\n%s", err, output)
		}
	}
	return os.Rename(work, dir)
}
