package commit

import (
	"context"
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
			readCommitted(ctx, call, contents)
			for name, data := range contents {
				if values := secrets.Added("", data); len(values) > 0 && !holdsAll(ctx, git.Repo{Dir: call.Dir}, values) {
					leaking = append(leaking, name)
				}
			}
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

// readCommitted reads what is staged already, and what git commit -a stages itself.
func readCommitted(ctx context.Context, call script.GitCall, contents map[string]string) {
	if call.Has("a", "all") {
		readAdded(ctx, script.GitCall{Dir: call.Dir, Args: []string{"-u"}}, contents)
	}
	repo := git.Repo{Dir: call.Dir}
	staged, _ := repo.Run(ctx, "diff", "--cached", "--name-only", "--relative", "--no-renames", "--diff-filter=AM", "-z")
	for _, name := range git.Records(staged) {
		if _, restaged := contents[name]; !restaged {
			contents[name], _ = repo.Run(ctx, "cat-file", "blob", ":./"+name)
		}
	}
}
