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
	repo, err := repoAt(root)
	if err != nil {
		return changes, err
	}
	base, err := branchPoint(ctx, repo, revision, "HEAD")
	if err != nil {
		return changes, err
	}
	filters := switchOffFilters(ctx, &repo)
	tracked, err := gitDiff(ctx, repo, false, base)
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
	for _, change := range tracked.Files {
		before[change.Path] = change.Before
	}
	filtered, err := filteredBy(ctx, repo, filters, pathsOf(tracked.Files))
	if err != nil {
		return changes, err
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		after, err := disk.Load(filepath.Join(root, name), maxFileSize)
		switch {
		case err != nil && !errors.Is(err, disk.ErrFolder):
			changes.Unread = append(changes.Unread, name)
		case after.Data == before[name].Data && git.Mode(after) == git.Mode(before[name]):
		case filtered[name] && after.Exists && before[name].Exists: // only the filter could tell whether it has changed
			changes.Unread = append(changes.Unread, name)
		default:
			changes.Files = append(changes.Files, disk.Change{Path: name, Before: before[name], After: after})
		}
	}
	return changes, nil
}

// Between returns what the commits up to last have changed in the workspace at root since they branched from first.
func Between(ctx context.Context, root, first, last string) (Changes, error) {
	repo, err := repoAt(root)
	if err != nil {
		return Changes{}, err
	}
	base, err := branchPoint(ctx, repo, first, last)
	if err != nil {
		return Changes{}, err
	}
	return gitDiff(ctx, repo, true, "--end-of-options", base, last)
}

// Staged returns what the next commit would change in the workspace at root.
func Staged(ctx context.Context, root string) (Changes, error) {
	repo, err := repoAt(root)
	if err != nil {
		return Changes{}, err
	}
	// `git commit -a` gives its hooks an index of its own.
	if here, _ := os.Getwd(); os.Getenv("GIT_INDEX_FILE") != "" && git.Top(disk.WithoutLinks(here)) == git.Top(root) {
		index := os.Getenv("GIT_INDEX_FILE")
		if !filepath.IsAbs(index) {
			index = filepath.Join(git.Top(root), index)
		}
		repo.Env = []string{"GIT_INDEX_FILE=" + index}
	}
	return gitDiff(ctx, repo, true, "--cached")
}

func repoAt(root string) (git.Repo, error) {
	if git.Top(root) == "" {
		return git.Repo{}, errors.New(root + " is in no git repository, so there is nothing to compare it with")
	}
	return git.Repo{Dir: root}, nil
}

// branchPoint returns the last commit that two revisions share. Before the first commit, HEAD is the empty tree.
func branchPoint(ctx context.Context, repo git.Repo, first, last string) (string, error) {
	base, err := repo.Line(ctx, "merge-base", "--end-of-options", first, last)
	if err == nil {
		return base, nil
	}
	if branch, _ := repo.Line(ctx, "symbolic-ref", "HEAD"); branch != "" && first == "HEAD" && last == "HEAD" {
		if found, err := repo.Line(ctx, "for-each-ref", branch); err == nil && found == "" {
			return repo.Line(ctx, "hash-object", "-t", "tree", "--stdin")
		}
	}
	if shallow, _ := repo.Line(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		err = errors.New("this clone is shallow, and `git fetch --unshallow` brings the rest")
	}
	return "", fmt.Errorf("%q is no commit that shares history with %s: %w", first, last, err)
}

// gitDiff returns the files that `git diff` lists for args. Stored says that git also holds their new texts.
func gitDiff(ctx context.Context, repo git.Repo, stored bool, args ...string) (changes Changes, err error) {
	options := []string{"diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=all"}
	listed, err := repo.Run(ctx, slices.Concat(options, args, []string{"--"})...)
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
		change := disk.Change{Path: record[1], Before: stateOf(fields[0], fields[2])}
		if stored && fields[4] == "U" {
			return changes, errors.New(change.Path + " has a conflict: resolve it first")
		} else if stored {
			change.After = stateOf(fields[1], fields[3])
		}
		changes.Files = append(changes.Files, change)
	}
	return changes, err
}

// switchOffFilters keeps git from running, outside the sandbox, the filters that the repository's
// own settings define. It returns their names.
func switchOffFilters(ctx context.Context, repo *git.Repo) (names []string) {
	listed, _ := repo.Run(ctx, "config", "-z", "--show-scope", "--name-only", "--get-regexp", `^filter\..+\.`) // it fails if there is none
	for record := range slices.Chunk(git.Records(listed), 2) {
		if scope, key := record[0], record[1]; scope == "local" || scope == "worktree" {
			n := len(names)
			repo.Env = append(repo.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", n),
				fmt.Sprint("GIT_CONFIG_COUNT=", n+1))
			names = append(names, key[len("filter."):strings.LastIndexByte(key, '.')])
		}
	}
	return names
}

// filteredBy tells which of the files have one of the filters.
func filteredBy(ctx context.Context, repo git.Repo, filters, files []string) (map[string]bool, error) {
	if len(filters) == 0 {
		return nil, nil
	}
	listed, err := repo.Pipe(ctx, strings.NewReader(strings.Join(files, "\x00")), "check-attr", "-z", "--stdin", "filter")
	filtered := map[string]bool{}
	for record := range slices.Chunk(git.Records(listed), 3) { // the path, the attribute and its value
		filtered[record[0]] = slices.Contains(filters, record[2])
	}
	return filtered, err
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
