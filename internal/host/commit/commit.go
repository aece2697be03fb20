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

	"twa/internal/host/git"
	"twa/internal/host/snapshot"
	"twa/internal/text/plain"
	"twa/internal/text/secret"
)

// ErrNothing means that twa changed nothing that HEAD lacks.
var ErrNothing = errors.New("nothing to commit")

// Result describes a commit.
type Result struct {
	ID    string // abbreviated
	Paths []string
	// Unnamed is those of Paths that changed while a command ran that does not name them.
	Unnamed []string
	Omitted []snapshot.Omission
}

// Create commits twa's changes to source files since the snapshot, but no new secret. If it refuses,
// HEAD, the index and the files are as they were.
func Create(ctx context.Context, since *snapshot.Snapshot, message string, secrets *secret.Masker) (Result, error) {
	result, err := create(ctx, since, message, secrets)
	if err != nil && !errors.Is(err, ErrNothing) && result.ID == "" {
		err = fmt.Errorf("cannot commit: %w", err)
	}
	return result, err
}

func create(ctx context.Context, since *snapshot.Snapshot, message string, secrets *secret.Masker) (result Result, err error) {
	repo, err := open(ctx, since.Root())
	if err != nil {
		return result, err
	}
	if repo.scratch, err = os.MkdirTemp("", "twa-commit-"); err != nil {
		return result, err
	}
	defer os.RemoveAll(repo.scratch)

	changes, err := since.Changes(ctx)
	if err != nil {
		return result, err
	}
	// What a command may have done is verified, but is in doubt after a kill, and in a file that the user is at work in.
	changes = slices.DeleteFunc(changes, func(c snapshot.Change) bool { return c.Unnamed && (c.Interrupted || c.InUse) })
	unnamed := map[string]bool{}
	for _, c := range changes {
		if unnamed[c.Path] = c.Unnamed; (c.Mixed || c.Interrupted) && !c.Product {
			return result, fmt.Errorf("%s: %w", c.Path, errEntangled)
		}
	}
	deltas, omitted, err := since.SourceAmong(ctx, changes)
	if err != nil {
		return result, err
	}
	foreign, err := since.Foreign(ctx, changes)
	if err != nil {
		return result, err
	}
	deltas, leaking := repo.withoutSecrets(ctx, deltas, secrets)
	plan, err := repo.plan(ctx, deltas)
	if err != nil {
		return result, err
	}
	result.Omitted = slices.Concat(omitted, foreign, leaking, plan.omitted)
	if len(plan.updates) == 0 {
		return result, ErrNothing
	}
	for _, u := range plan.updates {
		name := strings.TrimPrefix(u.path, repo.prefix)
		if result.Paths = append(result.Paths, name); unnamed[name] {
			result.Unnamed = append(result.Unnamed, name)
		}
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
	// No editor has shown the message, so a line that starts with # is no comment.
	if _, err := r.run(ctx, plain.Text(message), "commit", "--quiet", "--cleanup=whitespace", "--file=-"); err != nil {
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
	flags, err := r.run(ctx, "", "ls-files", "-v", "-z")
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
		err = r.restoreFlags(ctx, updates, git.Records(flags))
	}
	if err == nil {
		// The new entries have no file times, so git's plumbing would call them modified.
		_, err = r.run(ctx, "", "update-index", "-q", "--refresh")
	}
	return err
}

// restoreFlags hides again the files whose local edits the user hides from git, often a
// password. Replacing an entry clears its flags. Each record is "TAG PATH", as from ls-files -v.
func (r repository) restoreFlags(ctx context.Context, updates []update, records []string) (err error) {
	staged := map[string]bool{}
	for _, u := range updates {
		staged[u.path] = u.staged != object{}
	}
	for flag, tags := range map[string]string{"--skip-worktree": "Ss", "--assume-unchanged": "hs"} {
		var paths strings.Builder
		for _, record := range records {
			if tag, path, _ := strings.Cut(record, " "); staged[path] && strings.Contains(tags, tag) {
				paths.WriteString(path + "\x00")
			}
		}
		if paths.Len() > 0 && err == nil {
			_, err = r.run(ctx, paths.String(), "update-index", flag, "-z", "--stdin")
		}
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
