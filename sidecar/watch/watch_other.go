//go:build !linux

package watch

import "errors"

// New fails on a system without inotify, where the caller scans instead.
func New() (Watcher, error) { return nil, errors.ErrUnsupported }
