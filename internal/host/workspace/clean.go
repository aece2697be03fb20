package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/host/snapshot"
	"twa/internal/text/script"
)

// checkClean refuses a git clean that would sweep away what is too large for undo, such as a database or a folder of data.
func checkClean(ctx context.Context, start *snapshot.Snapshot, dir, text string) error {
	for _, call := range script.GitCalls(dir, text) {
		// --no-dry-run would turn the question below into the deed.
		if call.Verb != "clean" || call.Has("n", "dry-run") || call.Has("", "no-dry-run") {
			continue
		}
		removed := wouldRemove(ctx, call)
		lost := lists.Keep(start.Unsaved(), func(name string) bool {
			return subpath.WithinAny(filepath.Join(start.Root(), name), removed)
		})
		if len(lost) > 0 {
			return fmt.Errorf("git clean would remove %s, of which undo has no copy; exclude that with -e", lists.Some(lost, ", ", 5))
		}
	}
	return nil
}

// wouldRemove asks git for a dry run. Its options come last, so that they override the call's own.
func wouldRemove(ctx context.Context, call script.GitCall) (paths []string) {
	end := slices.Index(append(slices.Clone(call.Args), "--"), "--")
	args := slices.Concat([]string{"-c", "core.quotePath=false", "clean", "--dry-run"}, call.Args[:end],
		[]string{"--dry-run", "--no-quiet", "--no-interactive"}, call.Args[end:])
	output, _ := git.Repo{Dir: call.Dir, Env: []string{"LC_ALL=C"}}.Run(ctx, args...) // the command will meet the same error
	for line := range strings.SplitSeq(output, "\n") {
		if name, ok := strings.CutPrefix(line, "Would remove "); ok {
			paths = append(paths, filepath.Join(disk.WithoutLinks(call.Dir), name))
		}
	}
	return paths
}
