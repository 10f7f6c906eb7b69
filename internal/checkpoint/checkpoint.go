// Package checkpoint is the stored form of a thread at the end of a run.
// The sidecar writes and restores it; the streamer serves files from it.
package checkpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// FormatVersion is the version of [Manifest] that this release writes.
const FormatVersion = 1

// BlobID names stored bytes by their content.
type BlobID string

// Source reads blobs. A blob that is missing or damaged gives an error, from Open or from Read.
type Source interface {
	Open(ctx context.Context, id BlobID) (io.Reader, error)
}

// Sink stores blobs. Put may return before they are safe; the owner of the Sink waits for that.
// Bytes that are there already cost nothing but their hash.
type Sink interface {
	Put(ctx context.Context, content io.Reader) (BlobID, error)
}

// Manifest lists all that a new pod needs to carry a thread on.
type Manifest struct {
	Version int `json:"version"`
	// Commit is the baseline, and Ref the name that it was asked for by. Both are empty without git.
	Commit string `json:"commit,omitempty"`
	Ref    string `json:"ref,omitempty"`
	// Files are the paths that the patch holds, in order.
	Files []File `json:"files,omitempty"`
	// Reverted are the paths that setup changes and the agent put back as the baseline has them.
	Reverted [][]byte `json:"reverted,omitempty"`
	// Cloned are the folders in which setup makes a repository, with "" for the workspace itself.
	// git clones only into an empty folder, so what they hold is restored after setup.
	Cloned [][]byte `json:"cloned,omitempty"`
	// TurnPatch is the diff of this run alone. It is empty if the run changed nothing.
	TurnPatch BlobID `json:"turnPatch,omitempty"`
	// Git is what the agent did to the workspace's .git folder, by paths relative to the workspace.
	Git []File `json:"git,omitempty"`
	// GitReplaced says that Git is the whole folder, and is not laid over a new clone's.
	GitReplaced bool `json:"gitReplaced,omitempty"`
	// Pushed maps each branch that the thread has pushed to its commit.
	Pushed map[string]string `json:"pushed,omitempty"`

	SessionID string `json:"sessionId,omitempty"`
	// SessionSuffix tells the session of a forked thread from that of its source, which has the same id.
	SessionSuffix string `json:"sessionSuffix,omitempty"`
	// SessionInstructions is a hash of the instructions that the session was last given.
	SessionInstructions string `json:"sessionInstructions,omitempty"`
	// Session holds the harness's memory, by paths relative to HOME.
	Session []File `json:"session,omitempty"`
}

// File is one changed path. A side is nil where the path does not exist.
type File struct {
	// Path is bytes because a file's name need not be UTF-8.
	Path   []byte   `json:"path"`
	Before *Content `json:"before,omitempty"`
	After  *Content `json:"after,omitempty"`

	Insertions int `json:"insertions,omitempty"`
	Deletions  int `json:"deletions,omitempty"`
}

// Content is one version of a file, or the target of a symlink.
type Content struct {
	// Mode is git's: 0o100644, 0o100755 or 0o120000.
	Mode uint32 `json:"mode"`
	Size int64  `json:"size"`
	Blob BlobID `json:"blob"`
}

// Save stores m and returns its id.
func (m *Manifest) Save(ctx context.Context, to Sink) (BlobID, error) {
	m.Version = FormatVersion
	data, err := json.Marshal(m)
	if err != nil {
		return "", err
	}
	return to.Put(ctx, bytes.NewReader(data))
}

// Blobs lists the content of the manifest's files.
func (m *Manifest) Blobs() []BlobID {
	var ids []BlobID
	for _, file := range slices.Concat(m.Files, m.Git, m.Session) {
		for _, side := range []*Content{file.Before, file.After} {
			if side != nil {
				ids = append(ids, side.Blob)
			}
		}
	}
	return ids
}

// Load reads the manifest with the given id.
func Load(ctx context.Context, from Source, id BlobID) (*Manifest, error) {
	r, err := from.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	m := new(Manifest)
	if err := json.NewDecoder(r).Decode(m); err != nil {
		return nil, err
	}
	if m.Version != FormatVersion {
		return nil, fmt.Errorf("it has format version %d, and this release reads %d", m.Version, FormatVersion)
	}
	return m, nil
}
