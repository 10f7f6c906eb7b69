package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/sidecar/ignore"
)

const (
	ignoreFile     = ".gitignore"
	maxIgnoreBytes = 1 << 20
	modulesFolder  = "node_modules"
)

// check brings the tree up to date with whatever stands at path now, or with the whole workspace for "".
func (w *Workspace) check(path string) {
	if path == "" {
		w.scan(w.top, w.dir, "")
		return
	}
	parent, name := disk.Split(path)
	d := w.top.find(parent)
	if d == nil || d.gone {
		return // if the folder is back, a notice of its own says so
	}
	dir, err := w.dir.Sub(parent)
	if err != nil {
		w.check(parent)
		return
	}
	defer dir.Close()
	w.visit(d, dir, name, true)
}

// visit looks at one entry of d. Unless force is set, it takes an unchanged stamp as proof.
func (w *Workspace) visit(d *folder, dir disk.Dir, name string, force bool) {
	if name == ".git" {
		d.cloned = d.cloned || !w.sealed.Load()
		return
	}
	info, err := dir.Stat(name)
	if err != nil {
		w.setUnreadable(d, true)
		return
	}
	if name == ignoreFile {
		w.loadRules(d, dir, info)
	}
	sub := d.folders[name]
	if sub != nil && !info.IsDir {
		w.vanish(sub)
	}
	w.update(d, dir, name, info, force)
	switch {
	case !info.IsDir:
	case name == modulesFolder && (sub == nil || !sub.tracked):
		w.skip(disk.Join(d.path, name))
	default:
		w.scan(d.child(name), dir, name)
	}
}

// scan visits all that d holds or held. It watches d before it lists it, so no new file can slip between the two.
func (w *Workspace) scan(d *folder, parent disk.Dir, name string) {
	dir, err := parent.Sub(name)
	if errors.Is(err, fs.ErrNotExist) {
		w.vanish(d)
		return
	}
	d.gone = false
	if err != nil {
		w.setUnreadable(d, true)
		return
	}
	defer dir.Close()
	if w.watcher != nil && w.watcher.Add(d.path, dir) != nil {
		w.stopWatching()
	}
	names, err := dir.Names()
	unreadable := err != nil && !errors.Is(err, fs.ErrNotExist) || len(d.path) > disk.MaxPath
	if _, err := dir.Stat("."); unreadable || err != nil {
		w.setUnreadable(d, true)
		return
	}
	w.setUnreadable(d, false)

	for name := range d.files {
		names = append(names, name)
	}
	for name := range d.folders {
		names = append(names, name)
	}
	slices.SortFunc(names, rulesFirst)
	for _, name := range slices.Compact(names) {
		w.visit(d, dir, name, false)
	}
}

// vanish records that d and all under it are gone.
func (w *Workspace) vanish(d *folder) {
	if d.gone {
		return
	}
	for _, name := range sortedKeys(d.files) {
		w.record(d, name, sighting{ignored: w.ignores(d, name)})
	}
	for _, name := range sortedKeys(d.folders) {
		w.vanish(d.folders[name])
	}
	if w.watcher != nil {
		w.watcher.Forget(d.path)
	}
	w.setUnreadable(d, false)
	w.setRules(d, "")
	d.gone = true
	if _, name := disk.Split(d.path); d.parent != nil && len(d.files)+len(d.folders) == 0 {
		delete(d.parent.folders, name)
	}
}

func (w *Workspace) setUnreadable(d *folder, unreadable bool) {
	if !unreadable {
		delete(w.locked, d.path)
	} else if !d.unreadable {
		w.locked[d.path] = d
	}
	d.unreadable = unreadable
}

// update looks at the file of that name in d, which info describes.
func (w *Workspace) update(d *folder, dir disk.Dir, name string, info disk.Info, force bool) {
	var f file
	if known := d.files[name]; known != nil {
		f = *known
	}
	present := info.Mode != 0
	if !present && !f.now.exists() || present && !force && f.stamp == info.Stamp || w.postpone(disk.Join(d.path, name)) {
		return
	}
	seen := sighting{info: info, ignored: w.ignores(d, name)}
	switch {
	case !present:
	case seen.ignored && f.stamp == info.Stamp, f.now == f.left && f.now == unread(info):
		seen.version = f.now
	case seen.ignored:
		seen.version = unread(info)
	default:
		seen = w.identify(dir, name, info)
	}
	if info.Linked && seen.version != f.now {
		// Its other names may have changed with it, and they raise no event.
		if seen.ignored {
			w.scanAt = max(w.scanAt, atFinish)
		} else {
			w.scanAt = max(w.scanAt, atSync)
		}
	}
	w.record(d, name, seen)
}

// record notes what was seen of a file, and announces it if that is news.
func (w *Workspace) record(d *folder, name string, seen sighting) {
	f, path, now := d.file(name), disk.Join(d.path, name), seen.version
	was := f.now
	if now == f.base {
		now = f.base // one copy of the id is enough
	}
	f.now, f.stamp = now, 0
	if now.exists() {
		f.stamp = seen.info.SettledStamp()
	} else if !f.base.exists() && !f.left.exists() {
		delete(d.files, name)
	}
	if !w.sealed.Load() {
		return
	}

	w.setHidden(path, seen.ignored && now.exists() && now != f.left)
	touched := !seen.ignored && now != f.left
	if touched && now == f.base && !f.left.isUnread() {
		w.reverted[path] = true
	} else {
		delete(w.reverted, path)
	}
	changed := touched && now != f.base
	w.mu.Lock()
	_, wasChanged := w.changes[path]
	if changed {
		w.changes[path] = change{before: f.base, after: now, size: seen.info.Size}
	} else {
		delete(w.changes, path)
	}
	w.mu.Unlock()
	if now != was || changed != wasChanged {
		w.announce(path, was, seen, changed || wasChanged || !seen.ignored)
	}
}

// loadRules reads d's .gitignore. Like git, it does not read through a symlink.
func (w *Workspace) loadRules(d *folder, dir disk.Dir, info disk.Info) {
	var text []byte
	if info.Mode != 0 && info.Mode != disk.ModeSymlink {
		r, info, err := dir.Open(ignoreFile)
		if err != nil {
			return // the rules that were there stay, which exposes nothing
		}
		defer r.Close()
		if text, err = disk.ReadAll(r, min(info.Size, maxIgnoreBytes)); err != nil {
			return
		}
	}
	w.setRules(d, string(text))
}

// setRules schedules a look at each file that new rules take into the patch or out of it. The wait
// keeps a .gitignore that is empty for an instant, while it is rewritten, from exposing anything.
func (w *Workspace) setRules(d *folder, text string) {
	if text == d.rulesText {
		return
	}
	d.rules, d.rulesText = ignore.Parse(text), text
	now := time.Now()
	d.each(func(sub *folder) {
		if _, name := disk.Split(sub.path); sub != d {
			sub.ignored = sub.parent.ignores(name, true)
		}
		for name, f := range sub.files {
			if f.base.exists() || !f.now.exists() || f.now == f.left {
				continue
			}
			path := disk.Join(sub.path, name)
			if _, changed := w.changes[path]; changed == w.ignores(sub, name) {
				w.due[path] = deadline{since: now, at: now.Add(2 * quietPeriod)}
			}
		}
	})
}

// rulesFirst orders paths so that each .gitignore comes before what it may ignore.
func rulesFirst(a, b string) int {
	rank := func(path string) int {
		if _, name := disk.Split(path); name == ignoreFile {
			return len(path)
		}
		return math.MaxInt
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
}
