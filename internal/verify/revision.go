package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/derived"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/host/listing"
)

const maxFileSize = 32 << 20

// SinceRevision returns how the workspace at root differs from the commit at which it branched from a revision.
func SinceRevision(ctx context.Context, root, revision string) (changes Changes, err error) {
	if git.Top(root) == "" {
		return changes, errors.New(root + " is in no git repository, so there is nothing to compare it with")
	}
	repo := git.Repo{Dir: root}
	base, err := repo.Line(ctx, "merge-base", "--end-of-options", revision, "HEAD")
	if err != nil {
		return changes, fmt.Errorf("%q is no commit that shares history with HEAD: %w", revision, err)
	}
	tracked, err := repo.Run(ctx, "diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=all", base, "--")
	if err != nil {
		return changes, err
	}
	untracked, err := repo.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return changes, err
	}

	before := map[string]disk.State{}
	for _, name := range git.Records(untracked) {
		if !listing.IsOwn(name) && !isDerived(root, name) && !strings.HasSuffix(name, "/") {
			before[name] = disk.State{}
		}
	}
	objects := repo.Objects(ctx)
	defer objects.Close()
	for record := range slices.Chunk(git.Records(tracked), 2) { // ":MODE MODE BLOB BLOB STATUS", and the path
		fields := strings.Fields(record[0])
		modes := map[string]fs.FileMode{":100644": 0o644, ":100755": 0o755, ":120000": fs.ModeSymlink}
		var state disk.State
		if state.Mode, state.Exists = modes[fields[0]]; state.Exists {
			if state.Data, err = objects.Read(fields[2]); err != nil {
				return changes, err
			}
		}
		before[record[1]] = state
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		after, err := disk.Load(filepath.Join(root, name), maxFileSize)
		if err != nil && !errors.Is(err, disk.ErrFolder) {
			changes.Unread = append(changes.Unread, name)
		} else if after.Data != before[name].Data || git.Mode(after) != git.Mode(before[name]) {
			changes.Files = append(changes.Files, disk.Change{Path: name, Before: before[name], After: after})
		}
	}
	return changes, nil
}

// isDerived reports whether a file that git does not track was made by a tool.
func isDerived(root, name string) bool {
	exists := func(file string) bool {
		_, err := os.Lstat(filepath.Join(root, file))
		return err == nil
	}
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if derived.IsCache(dir) || derived.IsDependencies(dir) || dir != name && derived.IsOutputFolder(dir, exists) {
			return true
		}
	}
	return derived.IsOutputFile(name)
}
