package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/host/snapshot"
)

var errEntangled = errors.New("twa's change cannot be separated from your uncommitted work in this file; commit it yourself")

// update is what one path is to hold in the commit, and in the user's index after it.
type update struct {
	path              string // relative to the top of the repository
	committed, staged object
}

type plan struct {
	updates []update
	omitted []snapshot.Omission
}

// plan carries each change over to HEAD and to the index.
func (r repository) plan(ctx context.Context, deltas []disk.Change) (plan, error) {
	head, err := r.headObjects(ctx)
	if err != nil {
		return plan{}, err
	}
	staged, err := r.stagedObjects(ctx)
	if err != nil {
		return plan{}, err
	}
	var p plan
	if deltas, p.omitted, err = r.committable(ctx, deltas); err != nil {
		return plan{}, err
	}
	for _, d := range deltas {
		path := r.prefix + d.Path
		u, err := r.planFile(ctx, path, d, head[path], staged[path])
		if err != nil {
			return plan{}, fmt.Errorf("%s: %w", d.Path, err)
		}
		if u.committed != head[path] {
			p.updates = append(p.updates, u)
		}
	}
	return p, nil
}

// committable sets aside the files that git add would not take either.
func (r repository) committable(ctx context.Context, deltas []disk.Change) (kept []disk.Change, omitted []snapshot.Omission, err error) {
	var ours []disk.Change
	var added []string
	for _, d := range deltas {
		if git.Top(filepath.Dir(filepath.Join(r.top, r.prefix, d.Path))) != r.top {
			omitted = append(omitted, snapshot.Omission{Path: d.Path, Reason: "in a submodule or nested repository"})
			continue
		}
		ours = append(ours, d)
		if d.After.Exists {
			added = append(added, r.prefix+d.Path)
		}
	}
	ignored, err := r.ignored(ctx, added)
	for _, d := range ours {
		if ignored[r.prefix+d.Path] {
			omitted = append(omitted, snapshot.Omission{Path: d.Path, Reason: "ignored by git"})
		} else {
			kept = append(kept, d)
		}
	}
	return kept, omitted, err
}

func (r repository) planFile(ctx context.Context, path string, d disk.Change, head, staged object) (u update, err error) {
	before, err := r.store(ctx, path, d.Before, head)
	if err != nil {
		return u, err
	}
	after, err := r.store(ctx, path, d.After, head)
	if err != nil {
		return u, err
	}
	u.path = path
	if u.committed, err = r.carry(ctx, before, after, head); err != nil {
		return u, err
	}
	// Whatever is staged for a file that twa created, twa staged.
	created := !d.Before.Exists && head == object{}
	if u.staged = u.committed; staged != head && !created {
		u.staged, err = r.carry(ctx, before, after, staged)
	}
	return u, err
}

// store writes a state to the repository as git add would, with line endings
// converted and filters applied. Like git, it leaves a file that was committed
// unconverted as it is.
func (r repository) store(ctx context.Context, path string, state disk.State, head object) (object, error) {
	if !state.Exists {
		return object{}, nil
	}
	args := []string{"hash-object", "-w", "--stdin", "--path=" + path}
	if state.IsLink() || r.committedWithCRLF(ctx, state, head) {
		args[3] = "--no-filters"
	}
	id, err := r.line(ctx, state.Data, args...)
	return object{git.Mode(state), id}, err
}

func (r repository) committedWithCRLF(ctx context.Context, state disk.State, head object) bool {
	if head.id == "" || state.IsBinary() || !strings.Contains(state.Data, "\r\n") {
		return false
	}
	data, err := r.run(ctx, "", "cat-file", "blob", head.id)
	return err == nil && strings.Contains(data, "\r\n")
}

// carry applies the change from before to after to another version of the file.
func (r repository) carry(ctx context.Context, before, after, onto object) (carried object, err error) {
	switch {
	case onto.id == before.id, onto.id == after.id:
		carried.id = after.id
	case before.id == after.id:
		carried.id = onto.id
	case before.id == "" || after.id == "" || onto.id == "":
		return carried, errEntangled
	default:
		carried.id, err = r.merge(ctx, onto.id, before.id, after.id)
	}
	if carried.mode = onto.mode; before.mode != after.mode {
		carried.mode = after.mode
	}
	if carried.id == "" {
		return object{}, err
	}
	return carried, err
}

// merge merges three blobs, given in the order of git merge-file.
func (r repository) merge(ctx context.Context, ids ...string) (string, error) {
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, id := range ids {
		data, err := r.run(ctx, "", "cat-file", "blob", id)
		if err != nil {
			return "", err
		}
		file := filepath.Join(r.scratch, strconv.Itoa(i))
		if err := os.WriteFile(file, []byte(data), 0o600); err != nil {
			return "", err
		}
		args = append(args, file)
	}
	merged, err := r.run(ctx, "", args...)
	if _, conflict := errors.AsType[*exec.ExitError](err); conflict && ctx.Err() == nil {
		return "", errEntangled
	} else if err != nil {
		return "", err
	}
	return r.line(ctx, merged, "hash-object", "-w", "--stdin", "--no-filters")
}
