package review

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/verify"
)

// Staged returns what the next commit would change in the workspace at root.
func Staged(ctx context.Context, root string) (changes verify.Changes, err error) {
	if git.Top(root) == "" {
		return changes, errors.New(root + " is in no git repository, so nothing is staged")
	}
	repo := git.Repo{Dir: root}
	// `git commit -a` gives its hooks an index of its own.
	if here, _ := os.Getwd(); os.Getenv("GIT_INDEX_FILE") != "" && git.Top(disk.WithoutLinks(here)) == git.Top(root) {
		index := os.Getenv("GIT_INDEX_FILE")
		if !filepath.IsAbs(index) {
			index = filepath.Join(git.Top(root), index)
		}
		repo.Env = []string{"GIT_INDEX_FILE=" + index}
	}
	listed, err := repo.Run(ctx, "diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=all")
	if err != nil {
		return changes, err
	}
	objects := repo.Objects(ctx)
	defer objects.Close()
	stateOf := func(mode, blob string) (state disk.State) {
		modes := map[string]fs.FileMode{"100644": 0o644, "100755": 0o755, "120000": fs.ModeSymlink}
		if state.Mode, state.Exists = modes[mode]; state.Exists && err == nil {
			state.Data, err = objects.Read(blob)
		}
		return state
	}
	for record := range slices.Chunk(git.Records(listed), 2) { // ":MODE MODE BLOB BLOB STATUS", and the path
		fields := strings.Fields(record[0][1:])
		changes.Files = append(changes.Files, disk.Change{Path: record[1], Before: stateOf(fields[0], fields[2]), After: stateOf(fields[1], fields[3])})
	}
	return changes, err
}
