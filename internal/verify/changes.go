package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/host/disk"
	"twa/internal/host/snapshot"
)

// Changes is the difference between the old code and the workspace.
type Changes struct {
	Files []disk.Change
	// Unread have changed too, but are too large or cannot be read.
	Unread []string
}

// Since suits Options.Changes. Build products are no part of a change.
func Since(start *snapshot.Snapshot) func(context.Context) (Changes, error) {
	return func(ctx context.Context) (changes Changes, err error) {
		var omitted []snapshot.Omission
		changes.Files, omitted, err = start.Source(ctx)
		for _, o := range omitted {
			if o.Reason != snapshot.BuildProduct {
				changes.Unread = append(changes.Unread, o.Path)
			}
		}
		return changes, err
	}
}

// startState is that of a workspace with no change.
const startState = "start"

func (c Changes) state() string {
	if len(c.Unread) > 0 {
		return ""
	} else if len(c.Files) == 0 {
		return startState
	}
	hash := sha256.New()
	for _, file := range c.Files {
		fmt.Fprintf(hash, "%q %v %v %d\n%s", file.Path, file.After.Exists, file.After.Mode, len(file.After.Data), file.After.Data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// readChanges reports whether there is a change to test.
func (c *check) readChanges(ctx context.Context) bool {
	changes, err := c.opts.Changes(ctx)
	if err != nil {
		c.doubt("cannot tell what changed: %v", err)
		return false
	}
	c.changes, c.state = changes.Files, changes.state()
	unread := changes.Unread
	if len(c.changes) > 0 { // large data beside a change is most often what its tests wrote
		unread = lists.Keep(unread, func(file string) bool { return index.RoleOf(file) == index.Source })
	}
	switch {
	case len(unread) > 0 && len(c.opts.Commands) == 0:
		c.doubt("cannot test %s: unreadable, or beyond a snapshot's limits; %s", list(unread), verifyHint)
	case len(c.changes)+len(unread) == 0:
		c.doubt("nothing changed")
	}
	c.splits = c.project.Splits(c.changes, isTestSide)
	for _, change := range c.changes {
		if !change.After.Exists && isTestSide(change.Path) { // the old tests still need their runner
			c.project.Files = append(c.project.Files, change.Path)
		}
		if code, ok := readCodeChange(c.withoutTests(change)); ok && len(c.opts.Commands) == 0 {
			c.code = append(c.code, code)
		}
	}
	return len(c.changes) > 0
}

// forgetOutdatedRuns is needed because the state covers only the change. The user may have saved any other file.
func (c *check) forgetOutdatedRuns() {
	changed := pathsOf(c.changes)
	differ := func(a, b *index.Snapshot) bool {
		return slices.ContainsFunc(a.Files, func(file *index.File) bool {
			return !file.Same(b.File(file.Path)) && !slices.Contains(changed, file.Path)
		})
	}
	if c.seen == nil || c.files == nil || differ(c.seen, c.files) || differ(c.files, c.seen) {
		clear(c.baseline)
		clear(c.settled)
		clear(c.passing)
	}
	c.seen = c.files
}

// isTestSide reports whether a file belongs to the tests, and not to the code that they test.
func isTestSide(file string) bool {
	name, within := path.Base(file), func(folders ...string) bool { return lists.AnyIn("/"+file, folders) }
	// In Go and Python, spec and fixtures are ordinary words.
	switch path.Ext(file) {
	case ".go":
		return strings.HasSuffix(name, "_test.go") || within("/testdata/", "/tests/", "/test/", "/e2e/")
	case ".py":
		return name == "conftest.py" || index.RoleOf(file) == index.Test && strings.Contains(file, "test")
	}
	return index.RoleOf(file) == index.Test || path.Ext(file) == ".snap" || within("/__snapshots__/")
}

// isCode reports whether a file is a program's source, wherever it lies.
func isCode(file string) bool {
	return !isTestSide(file) && index.RoleOf("x"+path.Ext(file)) == index.Source && index.RoleOf(file) != index.Generated
}

// data returns the changed files that are neither code nor tests.
func (c *check) data() []string {
	return lists.Keep(pathsOf(c.changes), func(file string) bool { return !isTestSide(file) && !isCode(file) && !c.onlyTestsOf(file) })
}

func pathsOf(changes []disk.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// formerPath returns the path that a file had at the start. A new file counts as
// a deleted one that was moved if it has its name or its text.
func (c *check) formerPath(file string) string {
	i := slices.IndexFunc(c.changes, func(change disk.Change) bool { return !change.Before.Exists && change.Path == file })
	if i < 0 {
		return file
	}
	for _, gone := range c.changes {
		sameText := strings.TrimSpace(gone.Before.Data) != "" && gone.Before.Data == c.changes[i].After.Data
		if !gone.After.Exists && (path.Base(gone.Path) == path.Base(file) || sameText) {
			return gone.Path
		}
	}
	return file
}
