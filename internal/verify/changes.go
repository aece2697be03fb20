package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/host/snapshot"
)

// change is a source file that differs from the start of the task.
type change struct {
	path           string
	before, after  string
	added, deleted bool
}

// readChanges returns what has changed, and the state of the workspace: a string
// that is the same for the same files. Build products count for neither.
// The unread files have changed too, but the snapshot's limits keep their content from it.
func (g *Gate) readChanges(ctx context.Context) (changes []change, unread []string, state string, err error) {
	all, err := g.opts.Start.Changes(ctx)
	if err != nil {
		return nil, nil, "", err
	}
	all = slices.DeleteFunc(all, func(c snapshot.Change) bool { return c.Product })
	if len(all) == 0 {
		return nil, nil, startState, nil
	}
	deltas, omitted, err := g.opts.Start.SourceAmong(ctx, all)
	if err != nil {
		return nil, nil, "", err
	}
	for _, d := range deltas {
		changes = append(changes, change{d.Path, d.Before.Data, d.After.Data, !d.Before.Exists, !d.After.Exists})
	}
	for _, o := range omitted {
		unread = append(unread, o.Path)
	}
	hash := sha256.New()
	for _, c := range all {
		fmt.Fprintf(hash, "%q %v\n", c.Path, c.After)
	}
	return changes, unread, fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// The states that are not hashes.
const (
	startState = "start" // the workspace before any change
	oldState   = "old"   // the scratch copy of it
)

func pathsOf(changes []change) []string {
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

func (p *pass) added(file string) bool {
	return slices.ContainsFunc(p.changes, func(c change) bool { return c.added && c.path == file })
}

// formerPath returns the path that a file had at the start. A new file counts as
// a deleted one that was moved if it has its name or its text.
func (p *pass) formerPath(file string) string {
	i := slices.IndexFunc(p.changes, func(c change) bool { return c.added && c.path == file })
	if i < 0 {
		return file
	}
	for _, c := range p.changes {
		if c.deleted && (path.Base(c.path) == path.Base(file) || strings.TrimSpace(c.before) != "" && c.before == p.changes[i].after) {
			return c.path
		}
	}
	return file
}

// moved reports whether a deleted file lives on under another path.
func (p *pass) moved(gone change) bool {
	return gone.deleted && slices.ContainsFunc(p.changes, func(c change) bool { return c.added && p.formerPath(c.path) == gone.path })
}
