package workspace

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/gitrepo"
	"runwire.dev/runwire/sidecar/ignore"
	"runwire.dev/runwire/sidecar/watch"
)

// version identifies what stands at a path. The zero value is nothing.
type version struct {
	Mode uint32
	ID   gitrepo.ID
}

func (v version) exists() bool { return v.Mode != 0 }

// unread identifies a file by its metadata, for one that is ignored, unreadable or too large to hash.
func unread(info disk.Info) version {
	return version{info.Mode, gitrepo.ID(binary.BigEndian.AppendUint64(nil, uint64(info.Stamp)))}
}

func (v version) isUnread() bool { return len(v.ID) == 8 }

// file is what is known of one path.
type file struct {
	base  version    // in the baseline, as checked out
	left  version    // after files and setup
	now   version    // as last seen
	stamp disk.Stamp // proves that now still holds, unless it is 0
}

// change is a path that belongs in the patch: it is not ignored, and neither as in the baseline nor as setup left it.
type change struct {
	before, after version
	size          int64
}

// folder is a node of the tree of known paths.
type folder struct {
	path    string
	parent  *folder
	files   map[string]*file
	folders map[string]*folder

	rules     ignore.Rules
	rulesText string

	tracked    bool // the baseline has files under it
	cloned     bool // it had a .git at Seal
	ignored    bool
	gone       bool // kept only for what the baseline or setup had in it
	unreadable bool
}

// tree mirrors the workspace.
type tree struct {
	top *folder
	// reverted holds the paths that setup changed and the agent put back. No patch shows that, but a checkpoint must.
	reverted map[string]bool
	// locked holds the folders that have become unreadable.
	locked map[string]*folder
	// adopted holds the paths that are tracked though the baseline lacks them: those of the last patch, and staged ones.
	adopted map[string]bool
	// hidden holds the ignored files that have changed.
	hidden map[string]bool
	// skipped holds the node_modules folders that are not looked into, each with its files that are in git's index.
	skipped map[string][]string
	// searched stamps the index that hidden and skipped have been compared with.
	searched disk.Stamp

	watcher watch.Watcher // nil if the workspace is scanned instead
	due     map[string]deadline
	scanAt  occasion
}

func newTree() tree {
	return tree{
		top: &folder{}, reverted: map[string]bool{}, locked: map[string]*folder{},
		adopted: map[string]bool{}, hidden: map[string]bool{}, skipped: map[string][]string{}, due: map[string]deadline{},
	}
}

// child returns the folder of that name, which it adds if need be.
func (d *folder) child(name string) *folder {
	sub := d.folders[name]
	if sub == nil {
		sub = &folder{path: strings.Clone(disk.Join(d.path, name)), parent: d, ignored: d.ignores(name, true)}
		if d.folders == nil {
			d.folders = map[string]*folder{}
		}
		d.folders[strings.Clone(name)] = sub
	}
	return sub
}

// file returns the file of that name, which it adds if need be.
func (d *folder) file(name string) *file {
	f := d.files[name]
	if f == nil {
		if d.files == nil {
			d.files = map[string]*file{}
		}
		f = new(file)
		d.files[strings.Clone(name)] = f
	}
	return f
}

// add returns the file at path, which it adds if need be. If tracked, it marks the folders on the way.
func (d *folder) add(path string, tracked bool) *file {
	for {
		name, rest, more := strings.Cut(path, "/")
		if !more {
			return d.file(name)
		}
		d, path = d.child(name), rest
		d.tracked = d.tracked || tracked
	}
}

// find returns the folder at path, or nil.
func (d *folder) find(path string) *folder {
	for d != nil && path != "" {
		var name string
		name, path, _ = strings.Cut(path, "/")
		d = d.folders[name]
	}
	return d
}

// lookup returns what is known of path, which may be nothing.
func (d *folder) lookup(path string) file {
	parent, name := disk.Split(path)
	if d = d.find(parent); d != nil && d.files[name] != nil {
		return *d.files[name]
	}
	return file{}
}

// each visits d and the folders under it, parents first.
func (d *folder) each(visit func(*folder)) {
	visit(d)
	for _, sub := range d.folders {
		sub.each(visit)
	}
}

// ignores reports whether the .gitignore files say to ignore an entry of d.
func (d *folder) ignores(name string, isDir bool) bool {
	if d.ignored {
		return true
	}
	path := disk.Join(d.path, name)
	for at := d; at != nil; at = at.parent {
		if ignored, matched := at.rules.Match(strings.TrimPrefix(path[len(at.path):], "/"), isDir); matched {
			return ignored
		}
	}
	return false
}

// inTheWay returns the baseline's files that must go before a file can stand at path.
func (d *folder) inTheWay(path string) []string {
	var paths []string
	for name := range strings.SplitSeq(path, "/") {
		if f, at := d.files[name], disk.Join(d.path, name); f != nil && f.base.exists() && at != path {
			return []string{at}
		}
		if d = d.folders[name]; d == nil {
			return nil
		}
	}
	d.each(func(sub *folder) {
		for name, f := range sub.files {
			if f.base.exists() {
				paths = append(paths, disk.Join(sub.path, name))
			}
		}
	})
	return paths
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
