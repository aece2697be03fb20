package batch

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/jobs"
	"twa/internal/text/script"
)

var (
	// unreadFile matches a search that cannot read the file in a group.
	unreadFile = lazy.Regexp(`(?m)^(?:e?grep|rg): ([^:\n]+): (?:No such file|Is a directory)|^fatal: ambiguous argument '([^']+)'`)
	// invertsFailure matches a command that may pass because a part of it has failed.
	invertsFailure = lazy.Regexp("(?:^|[\\s;&('\"])(?:!|if) |\\|\\||\\$[(?]|`")
	changesFolder  = lazy.Regexp(`\b(?:cd|pushd|git -C) `)
)

// checkFiles returns an error for a check that passes only because there is nothing to look at, as `! git grep old -- typo` does.
// If the job has work to do, a file that its task names may be one that it is to write.
func (w *worker) checkFiles(ctx context.Context, o outcome, hasWork bool) error {
	for _, name := range w.missingFiles(ctx, o) {
		toWrite := hasWork && speaksOf(w.job.Task, name) && w.mayWrite(name) && (!w.isItem(name) || !w.othersExist())
		if !toWrite && !w.expectsAbsence(name) {
			return fmt.Errorf("verify: `%s` passes only for want of its file: it cannot read %s", jobs.FirstLine(o.command, 100), name)
		}
	}
	return nil
}

// expectsAbsence reports whether the job has thought of a file's absence: a check tests for it or makes it, or the task removes it.
func (w *worker) expectsAbsence(name string) bool {
	name = `(?:\./)?` + regexp.QuoteMeta(path.Clean(name))
	handled := regexp.MustCompile(`(?:(?:test|\[|!) -[efdsr]|>|\btee|\brm(?: -\w+)*) *['"]?` + name)
	removed := regexp.MustCompile(`(?i)\b(?:delete|remove|rename|move|convert|split|merge) (?:the \w+ )?\W?` + name + `\W*(?:\s|$)`)
	return handled.MatchString(strings.Join(w.job.Verify, "\n")) || removed.MatchString(w.job.Task)
}

// missingFiles returns the files that a check was to read, and that the checkout lacks.
func (w *worker) missingFiles(ctx context.Context, o outcome) (missing []string) {
	if found := unreadFile().FindStringSubmatch(o.output); found != nil && strings.Contains(o.command, found[1]+found[2]) {
		return []string{found[1] + found[2]}
	}
	if !invertsFailure().MatchString(o.command) {
		return nil
	}
	lacks := func(name string) bool {
		if !filepath.IsLocal(name) || strings.HasPrefix(name, ":") || w.has(name) { // a colon starts git's own syntax
			return false
		}
		if changesFolder().MatchString(o.command) {
			return !w.matches(ctx, "*"+path.Clean(name)+"*")
		}
		return !w.matches(ctx, name)
	}
	for _, words := range commandsIn(o.command) {
		files, isSearch := searchedFiles(words)
		asksIfThere := slices.Contains([]string{"test", "[", "ls", "stat", "find", "git", "echo", "printf"}, words[0])
		if !isSearch && !asksIfThere && slices.Contains(words[1:], w.job.Item) && w.itemIsPath(ctx) {
			files = []string{w.job.Item}
		}
		gone := lists.Keep(files, lacks)
		if len(gone) < len(files) { // one glob of several may well match nothing
			gone = slices.DeleteFunc(gone, func(name string) bool { return strings.Contains(name, "*") })
		}
		missing = append(missing, gone...)
	}
	return missing
}

// commandsIn returns the words of a script's simple commands, those of substitutions and inner shells included.
func commandsIn(text string) (commands [][]string) {
	file, err := script.Parse(text)
	if err != nil {
		return nil
	}
	calls := script.Calls(text)
	for node := range syntax.Preorder(file) {
		if inner, ok := node.(*syntax.CmdSubst); ok && len(inner.Stmts) > 0 {
			calls = append(calls, script.Calls(text[inner.Stmts[0].Pos().Offset():inner.Right.Offset()])...)
		}
	}
	for _, call := range calls {
		if words := call.Words; len(words) == 3 && words[1] == "-c" && (words[0] == "bash" || words[0] == "sh") {
			commands = append(commands, commandsIn(words[2])...)
		} else {
			commands = append(commands, words)
		}
	}
	return commands
}

// searchedFiles returns the words that are surely a search's files, and not its pattern or the value of an option.
func searchedFiles(words []string) (files []string, isSearch bool) {
	if words[0] == "git" && slices.Contains(words, "grep") {
		if at := slices.Index(words, "--"); at > 0 { // without the dashes, git complains by itself
			files = words[at+1:]
		}
		return files, true
	}
	const valued = "efmABCdD"
	letters, isSearch := map[string]string{"grep": valued, "egrep": valued, "fgrep": valued, "rg": valued + "gtTjMrE"}[words[0]]
	needsPattern := true
	for i := 1; isSearch && i < len(words); i++ {
		switch word := words[i]; {
		case word == "--" || word == "-" || strings.HasPrefix(word, "--") && strings.Contains(word, "="):
		case strings.HasPrefix(word, "--"):
			i++
		case strings.HasPrefix(word, "-"):
			if last := word[len(word)-1:]; strings.Contains(letters, last) {
				needsPattern, i = needsPattern && last != "e" && last != "f", i+1
			}
		case needsPattern:
			needsPattern = false
		default:
			files = append(files, word)
		}
	}
	return files, isSearch
}

func (w *worker) has(name string) bool { return disk.Exists(filepath.Join(w.Site.Place.Dir, name)) }

// matches reports whether the checkout has a file for a pathspec of git's.
func (w *worker) matches(ctx context.Context, pathspec string) bool {
	names, err := git.Repo{Dir: w.Site.Place.Dir}.Run(ctx, "ls-files", "-z", "--cached", "--others", "--", pathspec)
	return err != nil || slices.ContainsFunc(git.Records(names), w.has)
}

func (w *worker) isItem(name string) bool {
	return w.job.Item != "" && path.Clean(name) == path.Clean(w.job.Item)
}

// itemIsPath tells a file's name from an item such as a symbol or a package.
func (w *worker) itemIsPath(ctx context.Context) bool {
	ext := path.Ext(w.job.Item)
	return w.job.Item != "" && (slices.Contains(w.job.Paths, w.job.Item) || w.othersExist() || ext != "" && w.matches(ctx, "*"+ext))
}

// othersExist reports whether items of the job's for_each are in the checkout. One that is not is then mistyped or gone.
func (w *worker) othersExist() bool {
	const enough = 20
	tried := 0
	for _, other := range w.Jobs {
		if other.Series == w.job.Series && other.Item != w.job.Item && filepath.IsLocal(other.Item) {
			if tried++; w.has(other.Item) || tried == enough {
				return w.has(other.Item)
			}
		}
	}
	return false
}
