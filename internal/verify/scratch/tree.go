package scratch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"twa/internal/host/disk"
)

// Tree is one copy of a workspace.
type Tree struct {
	// Root is the copy of the workspace's root.
	Root string

	plan    *Plan
	prefix  string
	placed  map[string]stamp // by original path, what was put there
	overlay map[string]disk.State
}

// stamp tells whether a run has touched a file.
type stamp struct {
	mode     fs.FileMode
	size     int64
	modified time.Time
}

func stampOf(name string) stamp {
	info, err := os.Lstat(name)
	switch {
	case err != nil:
		return stamp{}
	case info.IsDir():
		return stamp{mode: fs.ModeDir}
	}
	return stamp{info.Mode(), info.Size(), info.ModTime()}
}

// Tree returns a copy that will lie under dir. Reset writes it. The copies of
// one plan share files, so use one at a time, and Reset it before each use.
func (p *Plan) Tree(dir string) *Tree {
	tree := &Tree{Root: dir + p.root, plan: p, prefix: dir, placed: map[string]stamp{}}
	p.first = cmp.Or(p.first, tree)
	return tree
}

// Reset makes the copy what the workspace is, but for the files in overlay,
// which must name the same files each time. Whatever an earlier run changed is
// undone, so that no run depends on another. Only the output of builds stays.
func (t *Tree) Reset(ctx context.Context, overlay map[string]disk.State) error {
	if len(t.placed) == 0 {
		if err := t.create(); err != nil {
			return err
		}
	}

	for _, name := range t.Written() {
		if err := disk.RemoveTree(filepath.Join(t.Root, name)); err != nil {
			return err
		}
	}
	for _, e := range t.plan.entries {
		_, overlaid := overlay[strings.TrimPrefix(e.path, t.plan.root+"/")]
		if was, ok := t.placed[e.path]; overlaid && !e.mode.IsDir() || ok && (e.built || was == stampOf(t.prefix+e.path)) {
			continue
		}
		if err := cmp.Or(ctx.Err(), t.place(e)); err != nil {
			return err
		}
	}
	return t.apply(overlay)
}

func (t *Tree) create() error {
	err := os.MkdirAll(t.Root, 0o700)
	if repo := t.plan.repo; err == nil && repo.top != "" {
		err = repo.writeTo(filepath.Join(t.prefix, repo.top, ".git"))
	}
	return err
}

func (t *Tree) place(e entry) (err error) {
	to := t.prefix + e.path
	if _, again := t.placed[e.path]; again {
		if parent := filepath.Dir(to); disk.WithoutLinks(parent) != parent {
			return nil // a run has put a link in the way
		}
		err = disk.RemoveTree(to)
	}
	switch {
	case err != nil:
	case e.mode.IsDir():
		err = os.MkdirAll(to, 0o777)
	case e.link != "":
		err = os.Symlink(e.link, to)
	case e.from == "":
		err = disk.WriteNew(to, disk.State{Exists: true, Mode: e.mode, Data: e.text})
	case t.linkToFirst(e):
	default:
		err = copyFile(e.from, to, e.mode)
	}
	t.placed[e.path] = stampOf(to)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // a file that has gone since, or that tests could not read either
	}
	return err
}

// linkToFirst is several times as fast as copying. If a run writes through the link, both copies notice at their next Reset.
func (t *Tree) linkToFirst(e entry) bool {
	first := t.plan.first
	_, overlaid := first.overlay[strings.TrimPrefix(e.path, t.plan.root+"/")]
	was, placed := first.placed[e.path]
	return t != first && placed && !overlaid && !e.built && was == stampOf(first.prefix+e.path) &&
		os.Link(first.prefix+e.path, t.prefix+e.path) == nil
}

// copyFile keeps the time of modification, by which build tools tell what is out of date.
func copyFile(from, to string, mode fs.FileMode) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	return cmp.Or(disk.CopyNew(from, to, mode.Perm()), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// apply gives each file that it writes the present time, so that whatever was built from it is built again.
func (t *Tree) apply(overlay map[string]disk.State) error {
	names := slices.Sorted(maps.Keys(overlay))
	// Files go before others come, since a folder may take the place of a file.
	for _, wanted := range []bool{false, true} {
		for _, name := range names {
			state, original := overlay[name], filepath.Join(t.plan.root, name)
			was, placed := t.placed[original]
			if state.Exists != wanted || placed && t.overlay[name] == state && was == stampOf(t.prefix+original) {
				continue
			}
			if err := t.write(original, state); err != nil {
				return err
			}
		}
	}
	t.overlay = overlay
	return nil
}

// write goes through no link, which might lead out of the copy.
func (t *Tree) write(original string, state disk.State) error {
	to := t.prefix + original
	dir := t.plan.root
	for step := range strings.SplitSeq(strings.TrimPrefix(filepath.Dir(original), dir), "/") {
		if dir = filepath.Join(dir, step); stampOf(t.prefix + dir).mode.IsDir() {
			continue
		}
		if !state.Exists {
			return nil
		}
		if err := cmp.Or(disk.RemoveTree(t.prefix+dir), os.Mkdir(t.prefix+dir, 0o777)); err != nil {
			return err
		}
		t.placed[dir] = stamp{mode: fs.ModeDir}
	}
	var err error
	switch {
	case state.Exists:
		err = cmp.Or(disk.RemoveTree(to), disk.WriteNew(to, state))
	case !stampOf(to).mode.IsDir():
		_ = os.Remove(to) // it may never have been there
	}
	t.placed[original] = stampOf(to)
	// Python would take the other side's bytecode for current if the two have the same size and second.
	if module, ok := strings.CutSuffix(filepath.Base(to), ".py"); ok {
		cache := filepath.Join(filepath.Dir(to), bytecodeFolder)
		compiled, _ := os.ReadDir(cache)
		for _, file := range compiled {
			if strings.HasPrefix(file.Name(), module+".") && stampOf(cache).mode.IsDir() {
				err = cmp.Or(err, os.Remove(filepath.Join(cache, file.Name())))
			}
		}
	}
	return err
}

// Written returns what runs have added to the copy, relative to its root, apart from the output of builds.
func (t *Tree) Written() (names []string) {
	if len(t.placed) == 0 {
		return nil
	}
	_ = filepath.WalkDir(t.Root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == t.Root {
			return nil //nolint:nilerr // a folder that cannot be read is left as it is
		}
		_, placed := t.placed[strings.TrimPrefix(name, t.prefix)]
		kept := entry.Name() == ".git" || entry.IsDir() && isOutput(name)
		if !placed && !kept {
			names = append(names, strings.TrimPrefix(name, t.Root+"/"))
		}
		if entry.IsDir() && (kept || !placed) {
			return fs.SkipDir
		}
		return nil
	})
	return names
}

// Origins maps each folder that the copy stands in for to the copy.
func (t *Tree) Origins() map[string]string {
	origins := map[string]string{}
	for _, origin := range t.plan.origins() {
		origins[origin] = t.Root
	}
	return origins
}
