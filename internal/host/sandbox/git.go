package sandbox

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
	"twa/internal/text/script"
)

// CheckGit refuses a script in which git would have to rewrite files that the sandbox protects, as a checkout
// does when the workspace is one package of a repository. Git would change the rest, and leave the tree in neither state.
func (s *Sandbox) CheckGit(ctx context.Context, dir, text string) error {
	if s == nil || s.start == nil || !strings.Contains(text, "git") {
		return nil
	}
	for _, call := range script.GitCalls(dir, text) {
		top := git.Top(disk.WithoutLinks(call.Dir))
		if top == "" || subpath.WithinAny(top, s.writable) {
			continue
		}
		diff, rewrites := diffOf(call)
		if !rewrites {
			continue
		}
		protected := lists.Keep(s.differing(ctx, call.Dir, diff), func(name string) bool {
			return !subpath.WithinAny(filepath.Join(top, name), s.writable)
		})
		if len(protected) > 0 {
			return fmt.Errorf("git %s would change %s, outside the sandbox. Limit it to paths with --, or the user can give --allow-write %s",
				call.Verb, lists.Some(protected, ", ", 3), script.Quote(top))
		}
	}
	return nil
}

// diffOf returns the arguments with which git diff lists the files that a call rewrites all over the repository.
func diffOf(call script.GitCall) (args []string, rewrites bool) {
	if slices.Contains(call.Args, "--") {
		return nil, false
	}
	operands := lists.Keep(call.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	switch call.Verb {
	case "stash":
		if len(operands) > 0 && (operands[0] == "pop" || operands[0] == "apply") {
			return []string{"stash^", "stash"}, len(operands) == 1
		}
		hasMessage := call.Has("m", "message") && len(operands) <= 2
		return []string{"HEAD"}, len(operands) == 0 || hasMessage || operands[0] == "save" || slices.Equal(operands, []string{"push"})
	case "reset":
		return append(operands, "HEAD")[:1], call.Has("", "hard")
	case "checkout", "switch":
		if call.Has("bBcC", "create") && len(operands) > 0 {
			operands = operands[1:] // the new branch's name
		}
		return append([]string{"HEAD"}, operands...), len(operands) == 1
	case "merge", "rebase":
		return []string{"HEAD..." + strings.Join(operands, "")}, len(operands) == 1
	}
	return nil, false
}

// differing runs git diff in the sandbox, since the repository's filters may run. It lists nothing for a bad revision.
func (s *Sandbox) differing(ctx context.Context, dir string, revisions []string) []string {
	var output strings.Builder
	args := slices.Concat([]string{"diff", "--name-only", "--no-relative", "--no-renames", "-z"}, revisions, []string{"--"})
	cmd := git.Repo{Dir: dir}.Command(ctx, args...)
	cmd.Stdout = &output
	if s.Start(cmd) != nil || cmd.Wait() != nil {
		return nil
	}
	return git.Records(output.String())
}
