// Package commit commits twa's own change and nothing else: what the user has
// staged stays staged, and what they have not stays so, even in the same file.
//
// Unlike twa's bookkeeping, a commit is something that the user asked for, so
// the repository's hooks, filters and signing apply as they would to their own.
package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/host/snapshot"
)

// ErrNothing means that twa changed nothing that HEAD lacks.
var ErrNothing = errors.New("nothing to commit")

// Result describes a commit.
type Result struct {
	ID      string // abbreviated
	Paths   []string
	Omitted []snapshot.Omission
}

// Create commits the changes to source files since the snapshot, except for the foreign
// ones. If it refuses, HEAD, the index and the files are as they were.
func Create(ctx context.Context, since *snapshot.Snapshot, message string, foreign ...string) (Result, error) {
	result, err := create(ctx, since, message, foreign)
	if err != nil && !errors.Is(err, ErrNothing) && result.ID == "" {
		err = fmt.Errorf("cannot commit: %w", err)
	}
	return result, err
}

func create(ctx context.Context, since *snapshot.Snapshot, message string, foreign []string) (result Result, err error) {
	repo, err := open(ctx, since.Root())
	if err != nil {
		return result, err
	}
	if repo.scratch, err = os.MkdirTemp("", "twa-commit-"); err != nil {
		return result, err
	}
	defer os.RemoveAll(repo.scratch)

	deltas, omitted, err := since.Source(ctx)
	if err != nil {
		return result, err
	}
	others, deltas := lists.Split(deltas, func(d disk.Change) bool { return slices.Contains(foreign, d.Path) })
	for _, d := range others {
		omitted = append(omitted, snapshot.Omission{Path: d.Path, Reason: "it may be your change"})
	}
	plan, err := repo.plan(ctx, deltas)
	if err != nil {
		return result, err
	}
	result.Omitted = append(omitted, plan.omitted...)
	if len(plan.updates) == 0 {
		return result, ErrNothing
	}
	for _, u := range plan.updates {
		result.Paths = append(result.Paths, strings.TrimPrefix(u.path, repo.prefix))
	}
	if err := repo.commit(ctx, plan.updates, message); err != nil {
		return result, err
	}
	// With the commit made, a stale index would show it as staged in reverse.
	ctx = context.WithoutCancel(ctx)
	if result.ID, err = repo.line(ctx, "", "rev-parse", "--short", "HEAD"); err != nil {
		return result, err
	}
	if err := repo.advanceIndex(ctx, plan.updates); err != nil {
		return result, fmt.Errorf("committed %s, but could not update the index for its files: %w", result.ID, err)
	}
	return result, nil
}

// commit runs git commit on an index of its own, made of HEAD and the updates.
func (r repository) commit(ctx context.Context, updates []update, message string) error {
	r.index = filepath.Join(r.scratch, "index")
	// Starting from the user's index keeps its file times and its sparse checkout.
	if data, err := os.ReadFile(filepath.Join(r.gitDir, "index")); err == nil {
		if err := os.WriteFile(r.index, data, 0o600); err != nil {
			return err
		}
	}
	if _, err := r.run(ctx, "", "read-tree", "--reset", "HEAD"); err != nil {
		return err
	}
	if err := r.stage(ctx, updates, func(u update) object { return u.committed }); err != nil {
		return err
	}
	if _, err := r.run(ctx, message, "commit", "--quiet", "--file=-"); err != nil {
		return fmt.Errorf("git commit failed: %w", err)
	}
	return nil
}

// advanceIndex brings the user's index up to date with the new commit.
func (r repository) advanceIndex(ctx context.Context, updates []update) error {
	head, err := r.headObjects(ctx)
	if err != nil {
		return err
	}
	err = r.stage(ctx, updates, func(u update) object {
		if u.staged == u.committed {
			return head[u.path] // a hook may have reformatted it
		}
		return u.staged
	})
	if err == nil {
		// The new entries have no file times, so git's plumbing would call them modified.
		_, err = r.run(ctx, "", "update-index", "-q", "--refresh")
	}
	return err
}

func (r repository) stage(ctx context.Context, updates []update, choose func(update) object) error {
	var removals, additions strings.Builder
	for _, u := range updates {
		if o := choose(u); o == (object{}) {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", len(r.head)), u.path)
		} else {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", o.mode, o.id, u.path)
		}
	}
	_, err := r.run(ctx, removals.String()+additions.String(), "update-index", "-z", "--index-info")
	return err
}
