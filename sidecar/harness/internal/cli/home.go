package cli

import (
	"fmt"
	"os"
	"path"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
)

// SharedSkills is the folder under HOME in which most CLIs look for skills.
const SharedSkills = ".agents/skills"

// WriteHome writes a file under HOME, in place of whatever the agent left on the way to it.
func WriteHome(cfg harness.Config, name string, content []byte) error {
	if err := replace(cfg.Home, name, content); err != nil {
		return event.Failf(event.CodeAgentFailed, "could not write ~/%s for the agent: %v", name, err)
	}
	return nil
}

func makeDirs(home *os.Root, name string) error {
	dir := "."
	for part := range strings.SplitSeq(name, "/") {
		dir = path.Join(dir, part)
		if info, err := home.Lstat(dir); err == nil && info.IsDir() {
			continue
		}
		if err := home.RemoveAll(dir); err != nil {
			return err
		}
		if err := home.Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	return nil
}

func replace(home *os.Root, name string, content []byte) error {
	if err := makeDirs(home, path.Dir(name)); err != nil {
		return err
	}
	if err := home.RemoveAll(name); err != nil {
		return err
	}
	// O_EXCL keeps this from opening a pipe that has appeared since.
	file, err := home.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.Write(content)
	return err
}

// WriteSkills writes each skill to its own folder in dir, under HOME.
func WriteSkills(cfg harness.Config, dir string) error {
	for name, text := range cfg.Skills {
		if name != path.Base(name) || strings.HasPrefix(name, ".") {
			return event.Failf(event.CodeInvalidSandbox, "%q cannot name a skill: use letters, digits and hyphens", name)
		}
		// A byte order mark or a carriage return hides the front matter from some CLIs.
		text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
		if err := WriteHome(cfg, fmt.Sprintf("%s/%s/SKILL.md", dir, name), []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// WriteInstructions writes the instructions to a file, and returns its path as the agent sees
// it. With no instructions the path is empty.
func WriteInstructions(cfg harness.Config) (string, error) {
	if cfg.Instructions == "" {
		return "", nil
	}
	const name = ".runwire/instructions.md"
	return path.Join(cfg.HomeDir, name), WriteHome(cfg, name, []byte(cfg.Instructions))
}
