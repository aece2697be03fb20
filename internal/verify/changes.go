package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
)

// change is a source file that differs from the start of the task.
type change struct {
	path           string
	before, after  string
	added, deleted bool
}

// readChanges returns what has changed, and the state of the workspace: a string
// that is the same for the same files. Build products count for neither.
func (g *Gate) readChanges(ctx context.Context) (changes []change, state string, err error) {
	deltas, _, err := g.opts.Start.Source(ctx)
	if err != nil {
		return nil, "", err
	}
	hash := sha256.New()
	for _, d := range deltas {
		changes = append(changes, change{d.Path, d.Before.Data, d.After.Data, !d.Before.Exists, !d.After.Exists})
		fmt.Fprintf(hash, "%q %v %q\n", d.Path, d.After.Mode, d.After.Data)
	}
	if len(changes) == 0 {
		return nil, startState, nil
	}
	return changes, fmt.Sprintf("%x", hash.Sum(nil)), nil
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
