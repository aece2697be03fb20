package snapshot

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"twa/internal/host/listing"
)

// tracker finds what has changed since it last looked, without listing the
// workspace each time. A watcher names the files to look at; without one it
// compares the stamps of files and folders. Git is asked only about new names.
type tracker struct {
	store *Store
	start manifest

	known   map[string]entry // the files that exist
	skipped []string         // as in survey
	partial bool             // the listing is incomplete, so folders cannot be trusted

	folders map[string]stamp // those followed, by a name that is empty or ends in a slash
	watcher *watcher         // nil in a small workspace, or if the system cannot watch this one
	again   map[string]bool  // names to look at next time, whatever the watcher says
	stopped bool
}

func (s *Store) newTracker(start manifest) *tracker {
	t := &tracker{
		store: s, start: start, known: make(map[string]entry, len(start.Entries)),
		skipped: start.skipped(), partial: start.Partial != "", again: map[string]bool{},
	}
	for _, e := range start.Entries {
		if e.Version.exists() {
			t.known[e.Path] = e
		}
	}
	return t
}

// lookUp returns a file as it was last seen, and whether a change to it would have been noticed.
func (t *tracker) lookUp(name string) (_ entry, followed bool) {
	if e, ok := t.known[name]; ok {
		return e, !e.Version.unread()
	}
	return entry{Path: name, Ignored: covers(t.start.Ignored, name)}, !t.partial && !covers(t.skipped, name)
}

// assume takes steps as made, so that update does not report them.
func (t *tracker) assume(steps []Step) {
	for _, step := range steps {
		untracked := !step.Before.exists() || t.known[step.Path].Untracked
		t.set(entry{Path: step.Path, Version: step.After, Ignored: step.Ignored, Untracked: untracked})
		t.again[step.Path] = true
	}
}

func (t *tracker) set(e entry) {
	if e.Version.exists() {
		t.known[e.Path] = e
	} else {
		delete(t.known, e.Path)
	}
}

// update returns the changes since the last call, without authors. After an error they are still to come.
func (t *tracker) update(ctx context.Context) ([]Step, error) {
	found, err := t.rescan(ctx)
	if err != nil {
		t.folders = nil // what the watcher said is lost
		return nil, err
	}
	var steps []Step
	for _, e := range found {
		old, known := t.known[e.Path]
		if _, had := find(t.start.Entries, e.Path); !known && !had && e.Version.exists() {
			old.Version = t.start.before(e)
		}
		if old.Version != e.Version {
			steps = append(steps, Step{Path: e.Path, Before: old.Version, After: e.Version, Ignored: e.Ignored, Time: time.Now()})
		}
		t.set(e)
	}
	slices.SortFunc(steps, func(a, b Step) int { return strings.Compare(a.Path, b.Path) })
	return steps, nil
}

// rescan returns the entries that differ from the known ones, those of absent files included.
func (t *tracker) rescan(ctx context.Context) ([]entry, error) {
	names := t.suspects()
	var files, others []string
	for _, name := range names {
		if _, ok := t.known[name]; ok {
			files = append(files, name)
		} else {
			others = append(others, name)
		}
	}
	found, err := t.restat(ctx, files)
	if err != nil {
		return nil, err
	}
	newRules := false
	for _, e := range found {
		newRules = newRules || path.Base(e.Path) == ".gitignore" && e.Version != t.known[e.Path].Version
		if !e.Version.exists() {
			others = append(others, e.Path) // a folder may have taken its place
		}
	}
	if others = slices.DeleteFunc(others, func(name string) bool { return !t.isNew(name) }); len(others) > 0 || newRules || t.partial {
		added, err := t.relist(ctx, found)
		if err != nil {
			return nil, err
		}
		found = append(found, added...)
		if newRules {
			t.folders = nil
		}
		t.followNew(others)
	}
	linked, err := t.restat(ctx, t.otherLinks(found))
	return slices.Concat(found, linked, t.hiddenByLinks(found)), err
}

// hiddenByLinks returns as absent the files of folders that a symbolic link has replaced. Through it they look unchanged.
func (t *tracker) hiddenByLinks(found []entry) (hidden []entry) {
	var links []string
	for _, e := range found {
		if e.Version.Mode == os.ModeSymlink {
			links = append(links, e.Path+"/")
		}
	}
	if slices.Sort(links); len(links) == 0 {
		return nil
	}
	for name, e := range t.known {
		if covers(links, name) {
			hidden = append(hidden, entry{Path: name, Ignored: e.Ignored})
		}
	}
	return hidden
}

// restat looks at files again, and reads those whose metadata does not prove them unchanged.
func (t *tracker) restat(ctx context.Context, names []string) ([]entry, error) {
	started := time.Now()
	stale := make([]*entry, len(names))
	err := inParallel(ctx, len(names), func(i int) error {
		old, e := t.known[names[i]], stat(t.store.root, names[i])
		if e.Stamp != old.Stamp || !old.Settled && !old.Version.unread() || !e.Version.exists() {
			e.Ignored, e.Untracked, e.Settled = old.Ignored, old.Untracked, e.Stamp.settledBy(started)
			stale[i] = new(e)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	stale = slices.DeleteFunc(stale, func(e *entry) bool { return e == nil })
	if err := t.store.readAll(ctx, stale); err != nil {
		return nil, err
	}
	found := make([]entry, len(stale))
	behindLink := map[string]bool{}
	for i, e := range stale {
		dir := path.Dir(e.Path)
		if _, asked := behindLink[dir]; !asked {
			behindLink[dir] = throughLink(filepath.Join(t.store.root, e.Path))
		}
		if found[i] = *e; behindLink[dir] {
			found[i] = entry{Path: e.Path, Ignored: e.Ignored}
		}
	}
	for _, name := range names {
		if _, watched := t.folders[folderOf(name)]; t.watcher != nil && (!watched || t.known[name].Linked) {
			t.again[name] = true
		}
	}
	return found, nil
}

// otherLinks returns the known files that share an inode with a found one. A watcher reports only the name that was written.
func (t *tracker) otherLinks(found []entry) (names []string) {
	inodes, seen := map[uint64]bool{}, map[string]bool{}
	for _, e := range found {
		if seen[e.Path] = true; e.Linked {
			inodes[e.Stamp.Inode], t.again[e.Path] = true, true
		}
	}
	if len(inodes) == 0 {
		return nil
	}
	for name, e := range t.known {
		if inodes[e.Stamp.Inode] && !seen[name] {
			names, t.again[name] = append(names, name), true
		}
	}
	return names
}

// isNew reports whether a name that is no known file stands for something that a listing may hold.
func (t *tracker) isNew(name string) bool {
	if _, followed := t.folders[name+"/"]; followed || t.passesOver(name) || listing.IsOwn(name) {
		return false
	}
	info, err := os.Lstat(filepath.Join(t.store.root, name))
	return err == nil && (info.IsDir() && !t.passesOver(name+"/") || info.Mode().IsRegular() || info.Mode()&os.ModeSymlink != 0)
}

func (t *tracker) passesOver(name string) bool {
	folder, isFolder := strings.CutSuffix(name, "/")
	return covers(t.skipped, name) || t.store.isOwn(folder) || path.Base(folder) == ".git" || isFolder && isToolFolder(folder)
}

// relist returns the entries of the files that are new, and brings up to date which are ignored.
func (t *tracker) relist(ctx context.Context, found []entry) ([]entry, error) {
	files, err := t.store.survey(ctx)
	if err != nil {
		return nil, err
	}
	t.skipped, t.partial = files.skipped, files.Partial != ""
	classify := func(e *entry) {
		// What was there at the start stays what it was, or a new rule could hide a change or publish a secret.
		if i, ok := find(t.start.Entries, e.Path); ok {
			e.Ignored, e.Untracked = t.start.Entries[i].Ignored, t.start.Entries[i].Untracked
		} else if e.Version.exists() {
			e.Ignored, e.Untracked = covers(files.Ignored, e.Path), true
		}
	}
	for name, e := range t.known {
		if e.Untracked {
			classify(&e)
			t.known[name] = e
		}
	}
	names := slices.DeleteFunc(slices.Concat(files.Paths, files.small), func(name string) bool {
		_, known := t.known[name]
		return known || t.store.isOwn(name)
	})
	added, err := t.restat(ctx, names)
	for _, entries := range [][]entry{found, added} {
		for i := range entries {
			classify(&entries[i])
		}
	}
	return added, err
}
