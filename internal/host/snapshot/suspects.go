package snapshot

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// suspects returns the names, of files and folders, at which something may have changed.
func (t *tracker) suspects() []string {
	names := t.again
	t.again = map[string]bool{}
	if t.folders != nil && t.watcher != nil && t.askWatcher(names) {
		return slices.Collect(maps.Keys(names))
	}
	if t.folders == nil || t.watcher != nil {
		t.followAll(names)
	} else {
		t.compareFolders(names)
	}
	all := slices.AppendSeq(make([]string, 0, len(t.known)), maps.Keys(t.known))
	for name := range names {
		if _, ok := t.known[name]; !ok {
			all = append(all, name)
		}
	}
	return all
}

// askWatcher adds the names that the watcher has seen. It reports false if some may be missing.
func (t *tracker) askWatcher(names map[string]bool) bool {
	seen, complete := t.watcher.drain()
	var replaced []string
	for _, name := range seen {
		if _, followed := t.folders[name+"/"]; followed {
			replaced = append(replaced, name+"/")
		}
		names[name] = true
	}
	if slices.Sort(replaced); len(replaced) > 0 {
		maps.DeleteFunc(t.folders, func(name string, _ stamp) bool { return covers(replaced, name) })
		for name := range t.known {
			if covers(replaced, name) {
				names[name] = true
			}
		}
	}
	return complete
}

// compareFolders adds the names in each folder whose stamp has changed.
func (t *tracker) compareFolders(names map[string]bool) {
	for folder, old := range t.folders {
		if now, ok := t.folderStamp(folder); !ok {
			delete(t.folders, folder)
		} else if now != old || now == (stamp{}) {
			for _, name := range t.follow(folder) {
				names[strings.TrimSuffix(name, "/")] = true
			}
		}
	}
}

// followAll starts afresh, and adds every name that it meets.
func (t *tracker) followAll(names map[string]bool) {
	t.watcher.close()
	t.folders, t.watcher = map[string]stamp{}, nil
	if t.partial {
		return
	}
	if len(t.known) >= t.store.limits.watchFrom && !t.stopped {
		t.watcher = newWatcher(t.store.root)
	}
	t.followTree("", names)
}

// followNew follows the folders among the names. What is in them is looked at
// again next time, since it could change unseen until now.
func (t *tracker) followNew(names []string) {
	for _, name := range names {
		if t.folders != nil && !t.partial {
			t.followTree(name+"/", t.again)
		}
	}
}

func (t *tracker) followTree(folder string, names map[string]bool) {
	if folder != "" && t.passesOver(folder) {
		return
	}
	for _, name := range t.follow(folder) {
		if strings.HasSuffix(name, "/") {
			t.followTree(name, names)
		} else if _, known := t.known[name]; !known {
			names[name] = true
		}
	}
}

// follow starts to follow one folder, and returns what is in it.
func (t *tracker) follow(folder string) (names []string) {
	now, ok := t.folderStamp(folder)
	if !ok {
		return nil
	}
	if t.folders[folder] = now; t.watcher != nil && !t.watcher.add(folder) {
		t.stopWatching()
	}
	entries, _ := os.ReadDir(filepath.Join(t.store.root, folder)) // no listing enters a folder that cannot be read
	for _, e := range entries {
		if e.IsDir() {
			names = append(names, folder+e.Name()+"/")
		} else {
			names = append(names, folder+e.Name())
		}
	}
	return names
}

// folderStamp is zero for a folder that could still change without its stamp showing it.
func (t *tracker) folderStamp(folder string) (_ stamp, isFolder bool) {
	var st unix.Stat_t
	if unix.Lstat(filepath.Join(t.store.root, folder), &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFDIR {
		return stamp{}, false
	}
	if s := stampOf(&st); s.settledBy(time.Now()) {
		return s, true
	}
	return stamp{}, true
}

func (t *tracker) stopWatching() {
	t.watcher.close()
	t.watcher, t.stopped = nil, true
}

func folderOf(name string) string { return name[:strings.LastIndexByte(name, '/')+1] }
