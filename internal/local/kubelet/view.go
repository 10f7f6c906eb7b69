package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// view is what a container would see of files and variables, in terms of this machine.
type view struct {
	mounts   []mount // the deepest first
	env      map[string]string
	programs map[string]string
	dir      string
	// marker is a NAME=value that only this container's processes have.
	marker string
}

// mount is a folder or file at path in the container. link is a short way to host.
type mount struct{ path, host, link string }

func (w *worker) linkDir() string { return filepath.Join(w.links, string(w.pod.UID)) }

func (w *worker) viewOf(c *container) (*view, error) {
	own := filepath.Join(w.dir, "containers", c.Name)
	id := string(w.pod.UID) + "/" + c.Name
	v := &view{programs: w.Programs, marker: "RUNWIRE_CONTAINER=" + id, env: map[string]string{
		"PATH":     os.Getenv("PATH"),
		"HOSTNAME": w.pod.Name,
		"HOME":     own,
		"TMPDIR":   filepath.Join(own, "tmp"),
		// A repository that holds the kubelet's folder is not the agent's.
		"GIT_CEILING_DIRECTORIES": w.dir,
	}}
	if err := errors.Join(os.MkdirAll(v.env["TMPDIR"], 0o700), os.MkdirAll(w.linkDir(), 0o700)); err != nil {
		return nil, err
	}
	for i, spec := range c.VolumeMounts {
		m := mount{
			path: filepath.Clean(spec.MountPath),
			host: filepath.Join(w.volumeDir(spec.Name), spec.SubPath),
			link: filepath.Join(w.linkDir(), strconv.Itoa(slices.Index(w.containers(), c))+"."+strconv.Itoa(i)),
		}
		if _, err := os.Stat(m.host); err != nil {
			if err := os.MkdirAll(m.host, 0o700); err != nil {
				return nil, err
			}
		}
		if err := os.Symlink(m.host, m.link); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		v.mounts = append(v.mounts, m)
	}
	slices.SortFunc(v.mounts, func(a, b mount) int { return len(b.path) - len(a.path) })
	for _, variable := range c.Env {
		value, found := v.translate(variable.Value), true
		if variable.ValueFrom != nil {
			var err error
			if value, found, err = w.valueFrom(variable.ValueFrom); err != nil {
				return nil, fmt.Errorf("%s: %w", variable.Name, err)
			}
		}
		if found {
			v.env[variable.Name] = value
		}
	}
	v.dir = cmp.Or(v.hostPath(c.WorkingDir), own)
	return v, nil
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// translate expands $(NAME) as Kubernetes does, and rewrites a path or a list of paths.
func (v *view) translate(text string) string {
	parts := strings.Split(reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := v.env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	}), ":")
	for i, part := range parts {
		parts[i] = v.hostPath(part)
	}
	return strings.Join(parts, ":")
}

func (v *view) hostPath(path string) string {
	for _, m := range v.mounts {
		rest, ok := strings.CutPrefix(path, m.path)
		switch {
		case !ok || rest != "" && rest[0] != '/':
		case strings.HasSuffix(rest, ".sock"): // a socket's path has at most 104 bytes
			return m.link + rest
		default:
			return m.host + rest
		}
	}
	return path
}

func (v *view) command(ctx context.Context, words ...[]string) *exec.Cmd {
	line := slices.Concat(words...)
	for i, word := range line {
		line[i] = v.translate(word)
	}
	cmd := exec.CommandContext(ctx, cmp.Or(v.programs[line[0]], line[0]), line[1:]...)
	cmd.Dir, cmd.Env = v.dir, []string{v.marker}
	for name, value := range v.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}
