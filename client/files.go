package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
)

// Version is one side of a changed file.
type Version string

// The two sides: the baseline's, and the agent's latest.
const (
	Before Version = "before"
	After  Version = "after"
)

// Open opens one version of a changed file, during the run or after it. The path is an event's,
// or is relative to the workspace. The error matches fs.ErrNotExist if there is no such version.
func (r *Run) Open(ctx context.Context, path string, version Version) (io.ReadCloser, error) {
	var escaped strings.Builder
	for segment := range strings.SplitSeq(relative(path), "/") {
		escaped.WriteString("/" + escape(segment))
	}
	content, err := r.client.open(ctx, r.call("/files"+escaped.String(), "version", string(version)))
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok && problem.Status == http.StatusNotFound {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return content, err
}

func relative(path string) string { return strings.TrimPrefix(path, event.Workspace+"/") }

// File is a sandbox.file event, with the means to fetch what changed. Each method makes
// requests, and gives the file as it is then.
type File struct {
	event.SandboxFile
	run *Run
}

// Before returns the baseline's content. The error matches fs.ErrNotExist for a new file.
func (f File) Before(ctx context.Context) ([]byte, error) { return f.read(ctx, Before) }

// After returns the latest content. The error matches fs.ErrNotExist for a deleted file.
func (f File) After(ctx context.Context) ([]byte, error) { return f.read(ctx, After) }

func (f File) read(ctx context.Context, version Version) ([]byte, error) {
	content, err := f.run.Open(ctx, f.Path, version)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// Diff returns a unified diff from Before to After, for people to read; [Run.Patch] is for git.
// The error matches fs.ErrNotExist if the run serves neither, as for a file that git ignores.
func (f File) Diff(ctx context.Context) (string, error) {
	names := []string{"a/" + relative(f.Path), "b/" + relative(f.Path)}
	var sides [2][]byte
	for i, version := range []Version{Before, After} {
		var err error
		if sides[i], err = f.read(ctx, version); err != nil {
			if !errors.Is(err, fs.ErrNotExist) || names[0] == "/dev/null" {
				return "", err
			}
			names[i] = "/dev/null"
		}
	}
	if (bytes.IndexByte(sides[0], 0) >= 0 || bytes.IndexByte(sides[1], 0) >= 0) && !bytes.Equal(sides[0], sides[1]) {
		return fmt.Sprintf("Binary files %s and %s differ\n", names[0], names[1]), nil
	}
	return udiff.Unified(names[0], names[1], string(sides[0]), string(sides[1])), nil
}

// FileOf returns the file that an event is about, if it is a sandbox.file.
func (r *Run) FileOf(e event.Event) (File, bool) {
	custom, ok := e.(*event.Custom)
	if !ok {
		return File{}, false
	}
	file, ok := custom.Value.(event.SandboxFile)
	return File{file, r}, ok
}

// FileHooks are called for file events. Any may be nil. An error from one ends the events.
type FileHooks struct {
	// OnFile is called for every file event, before the hook for its type.
	OnFile                       func(File) error
	OnCreate, OnChange, OnDelete func(File) error
}

// EventsWithHooks is [Run.Events], and calls the hooks before it gives each file event.
func (r *Run) EventsWithHooks(ctx context.Context, hooks FileHooks) iter.Seq2[event.Event, error] {
	byType := map[event.FileOp]func(File) error{event.FileCreate: hooks.OnCreate, event.FileChange: hooks.OnChange, event.FileDelete: hooks.OnDelete}
	return func(yield func(event.Event, error) bool) {
		for e, err := range r.Events(ctx) {
			if file, ok := r.FileOf(e); ok {
				for _, hook := range []func(File) error{hooks.OnFile, byType[file.Type]} {
					if hook != nil && err == nil {
						err = hook(file)
					}
				}
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}
