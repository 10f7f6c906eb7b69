package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"runwire.dev/runwire/sidecar/emit"
	"runwire.dev/runwire/sidecar/shim"
)

// gitIdentity lets the agent commit in a repository that names no author.
const gitIdentity = "[user]\n\tname = runwire agent\n\temail = agent@runwire.invalid\n"

// install fills the volume that the pod's containers share, and puts this program in it,
// so that the agent's image needs nothing of runwire. more names programs that lie beside it.
func install(dir string, more []string) error {
	for _, folder := range []string{"workspace", "home/.local/bin", "bin", "run"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "home", ".gitconfig"), []byte(gitIdentity), 0o644); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, name := range more {
		if err := copyProgram(filepath.Join(filepath.Dir(self), name), filepath.Join(dir, "bin", name)); err != nil {
			return err
		}
	}
	for name := range agentCommands {
		if err := os.Symlink("runwire-pod", filepath.Join(dir, "bin", name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return copyProgram(self, filepath.Join(dir, "bin", "runwire-pod"))
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// runShim adds to the image's environment what lets setup install a CLI without root.
func runShim(ctx context.Context, socket, workspace string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	local := filepath.Join(os.Getenv("HOME"), ".local")
	path := []string{filepath.Join(local, "bin"), cmp.Or(os.Getenv("PATH"), "/usr/local/bin:/usr/bin:/bin"), filepath.Dir(self)}
	err = errors.Join(
		os.Setenv("PATH", strings.Join(path, ":")),
		os.Setenv(emit.Variable, emit.SocketBeside(socket)),
		os.Setenv("NPM_CONFIG_PREFIX", cmp.Or(os.Getenv("NPM_CONFIG_PREFIX"), local)))
	if err != nil {
		return err
	}
	return shim.Serve(ctx, socket, workspace)
}
