package commit

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/text/script"
	"twa/internal/text/secret"
)

// maxScreened bounds the files that Screen reads. Larger ones are data, and not settings.
const maxScreened = 1 << 20

// Screen returns the files from which a script that starts in dir may put a secret into a git commit. It judges
// the files as they are before the script runs, so a script that handles secrets first is suspected too.
func Screen(ctx context.Context, dir, text string, secrets *secret.Masker) (leaking []string) {
	calls := script.GitCalls(dir, text)
	if !slices.ContainsFunc(calls, func(call script.GitCall) bool { return call.Verb == "commit" }) {
		return nil
	}
	contents := map[string]string{} // of what the script has staged so far, by path
	for _, call := range calls {
		switch call.Verb {
		case "add":
			readAdded(ctx, call, contents)
		case "commit":
			if call.Has("a", "all") {
				readAdded(ctx, script.GitCall{Dir: call.Dir, Args: []string{"-u"}}, contents)
			}
			leaking = append(leaking, screenIndex(ctx, git.Repo{Dir: call.Dir}, contents, secrets)...)
			clear(contents)
		}
	}
	leaking = append(leaking, secretsHandled(text)...)
	slices.Sort(leaking)
	return slices.Compact(leaking)
}

// secretsHandled names what a script could copy before it commits.
func secretsHandled(text string) (sources []string) {
	for _, call := range script.Calls(text) {
		switch call.Words[0] {
		case "cp", "mv", "cat", "sed":
			sources = append(sources, lists.Keep(call.Words[1:], secret.IsFile)...)
		case "env", "printenv":
			if len(call.Words) == 1 {
				sources = append(sources, "the environment")
			}
		}
	}
	return sources
}

// readAdded reads the files that git add would take.
func readAdded(ctx context.Context, call script.GitCall, contents map[string]string) {
	list := []string{"ls-files", "-v", "-z", "--cached"}
	if !call.Has("u", "update") {
		list = append(list, "--others")
	}
	if !call.Has("f", "force") {
		list = append(list, "--exclude-standard")
	}
	paths := lists.Keep(call.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	listed, _ := git.Repo{Dir: call.Dir}.Run(ctx, slices.Concat(list, []string{"--"}, paths)...) // the script will meet the same error
	for _, record := range git.Records(listed) {
		// The other tags mark the files whose edits the user hides from git.
		if tag, name, _ := strings.Cut(record, " "); tag == "H" || tag == "?" {
			state, _ := disk.Load(filepath.Join(call.Dir, name), maxScreened)
			contents[name] = state.Data
		}
	}
}

// MessageFile is written by git commit once it has staged all that it will, and before it makes the commit.
const MessageFile = ".git/COMMIT_EDITMSG"

// ScreenPending is Screen for a git commit in the repository at top that is about to write MessageFile.
func ScreenPending(ctx context.Context, top string, secrets *secret.Masker) (leaking []string) {
	repo := git.Repo{Dir: top}
	// A commit of named paths has an index of its own, and git commit -a has staged into the lock.
	for _, pattern := range []string{".git/index.lock", ".git/next-index-*.lock"} {
		if found, _ := fs.Glob(os.DirFS(top), pattern); len(found) > 0 { // the patterns are well formed
			repo.Env = []string{"GIT_INDEX_FILE=" + filepath.Join(top, found[0])}
		}
	}
	return screenIndex(ctx, repo, map[string]string{}, secrets)
}

// screenIndex returns the staged files that hold a new secret. Contents has those that are yet to be staged.
func screenIndex(ctx context.Context, repo git.Repo, contents map[string]string, secrets *secret.Masker) (leaking []string) {
	staged, _ := repo.Run(ctx, "diff", "--cached", "--name-only", "--relative", "--no-renames", "--diff-filter=AM", "-z")
	objects := repo.Objects(ctx)
	defer objects.Close()
	for _, name := range git.Records(staged) {
		switch _, restaged := contents[name]; {
		case restaged:
		case strings.ContainsAny(name, "\r\n"): // Objects takes one name a line
			contents[name], _ = repo.Run(ctx, "cat-file", "blob", ":./"+name)
		default:
			contents[name], _ = objects.Read(":./" + name) // a submodule has no content
		}
	}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if values := secretsAdded(secrets, "", contents[name]); len(values) > 0 && !holdsAll(ctx, repo, values) {
			leaking = append(leaking, name)
		}
	}
	return leaking
}
