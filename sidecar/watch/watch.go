// Package watch reports which paths of a tree may have changed. It says where to look, not what happened.
package watch

import "runwire.dev/runwire/sidecar/disk"

// Kind says how to treat a path.
type Kind int

// The kinds of notice.
const (
	// Done is for a path that was closed, moved, removed or given a new mode, and for a new folder.
	Done Kind = iota
	// Writing is for a file that may be half written.
	Writing
	// FolderMode is for a folder whose own mode or times changed.
	FolderMode
	// Overflow has no path. Notices were lost, so only a scan can tell what changed.
	Overflow
)

// Watcher watches single folders. Only Ready may be used while another method runs.
type Watcher interface {
	// Add watches dir under the given path, in place of what was watched under it.
	// After an error, such as at the system's limit, the caller must scan instead.
	Add(path string, dir disk.Dir) error
	// Forget ends the watch under path, if there is one.
	Forget(path string)
	// Drain passes on the notices of all that happened before the call, and does not wait.
	Drain(notice func(path string, kind Kind))
	// Ready delivers when Drain may have something. It is closed by Close.
	Ready() <-chan struct{}
	Close() error
}
