package listing

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"twa/internal/host/derived"
	"twa/internal/host/git"
)

// governedByGit reports whether root is in a repository that does not ignore it.
func governedByGit(ctx context.Context, root string) bool {
	top := git.Top(root)
	if top == "" || top == root {
		return top == root
	}
	name := "./" + strings.TrimPrefix(root[len(top):], "/")
	_, err := git.Repo{Dir: top}.Run(ctx, "check-ignore", "-q", "--no-index", name)
	return err != nil
}

// askGit lists dir, which is empty or ends in a slash. It reports false if git
// is missing or refuses the repository.
func (l *lister) askGit(ctx context.Context, dir string) bool {
	var ignored []string
	var ignoredErr error
	var group sync.WaitGroup
	limited, cancel := context.WithDeadline(ctx, l.deadline)
	defer cancel()
	if l.survey {
		group.Go(func() { ignored, ignoredErr = l.lsFiles(limited, dir, othersArgs("--ignored", "--directory")...) })
	}
	var othersErr, err error
	tracked, others, ok := l.askOnce(limited, dir)
	if !ok { // each takes a pass over the tree, so they run side by side
		group.Go(func() { others, othersErr = l.lsFiles(limited, dir, othersArgs()...) })
		tracked, err = l.lsFiles(ctx, dir, trackedArgs()...)
	}
	group.Wait()
	failed := othersErr != nil || ignoredErr != nil
	if err != nil || failed && limited.Err() == nil {
		return false
	}
	if failed {
		l.noteTimeout()
	}
	l.addIgnored(dir, ignored)
	for _, nested := range append(l.addTracked(dir, tracked), l.addUntracked(dir, others)...) {
		abs := filepath.Join(l.root, nested)
		if info, err := os.Lstat(abs); err != nil || !info.IsDir() {
			continue
		}
		if l.isWorktree(abs) {
			l.found.Worktrees = append(l.found.Worktrees, nested)
		}
		if git.Top(abs) != abs || !l.askGit(ctx, nested) {
			l.walk(ctx, nested)
		}
	}
	return true
}

// askOnce lists a small repository with one process, since starting git costs more there than its work.
func (l *lister) askOnce(ctx context.Context, dir string) (tracked, others []string, ok bool) {
	const smallIndex = 64 << 10 // some 600 files
	if index, err := os.Stat(filepath.Join(l.root, dir, ".git", "index")); err != nil || index.Size() > smallIndex {
		return nil, nil, false
	}
	records, err := l.lsFiles(ctx, dir, othersArgs(trackedArgs()...)...)
	for _, record := range records {
		if name, untracked := strings.CutPrefix(record, "? "); untracked {
			others = append(others, name)
		} else {
			tracked = append(tracked, record)
		}
	}
	return tracked, others, err == nil
}

func trackedArgs() []string { return []string{"-t", "--stage", "--cached", "--deleted"} }

func othersArgs(more ...string) []string {
	args := append(more, "--others", "--exclude-standard")
	for _, name := range skippedFolders {
		args = append(args, "--exclude="+name+"/")
	}
	return args
}

func (l *lister) lsFiles(ctx context.Context, dir string, args ...string) ([]string, error) {
	output, err := git.Repo{Dir: filepath.Join(l.root, dir)}.Run(ctx, append([]string{"ls-files", "-z"}, args...)...)
	return git.Records(output), err
}

// addTracked takes records of the form "TAG MODE ID STAGE\tPATH" and returns the submodules.
func (l *lister) addTracked(dir string, records []string) (submodules []string) {
	deleted := map[string]bool{}
	for _, record := range records {
		if strings.HasPrefix(record, "R ") {
			_, name, _ := strings.Cut(record, "\t")
			deleted[name] = true
		}
	}
	for _, record := range records {
		info, name, _ := strings.Cut(record, "\t")
		switch {
		case deleted[name]:
		case strings.HasPrefix(info, "S ") && !l.exists(dir+name): // outside a sparse checkout
		case strings.HasPrefix(info[1:], " 160000"):
			if name != "./" { // an empty submodule, seen from inside, lists itself
				submodules = append(submodules, dir+name+"/")
			}
		default:
			l.found.Paths = append(l.found.Paths, dir+name)
		}
	}
	return submodules
}

// addUntracked returns the nested repositories, which git lists as folders.
func (l *lister) addUntracked(dir string, names []string) (repositories []string) {
	environments := environmentsAmong(names)
	for _, environment := range environments {
		l.ignore(dir + environment)
	}
	for _, name := range names {
		switch {
		case slices.ContainsFunc(environments, func(e string) bool { return strings.HasPrefix(name, e) }):
		case !l.spend():
			return repositories
		case strings.HasSuffix(name, "/"):
			repositories = append(repositories, dir+name)
		default:
			l.found.Paths = append(l.found.Paths, dir+name)
			l.found.Untracked = append(l.found.Untracked, dir+name)
		}
	}
	return repositories
}

func environmentsAmong(names []string) (folders []string) {
	for _, name := range names {
		start := 0
		for part := range strings.SplitSeq(name, "/") {
			if start > 0 && derived.MarksEnvironment(part) {
				folders = append(folders, name[:start])
			}
			start += len(part) + len("/")
		}
	}
	return sorted(folders)
}

// addIgnored leaves out a folder that git names along with its content: no rule
// ignores such a folder, it only happens to hold nothing else.
func (l *lister) addIgnored(dir string, names []string) {
	slices.Sort(names)
	for i, name := range names {
		if !strings.HasSuffix(name, "/") || i+1 == len(names) || !strings.HasPrefix(names[i+1], name) {
			l.ignore(dir + name)
		}
	}
}

func (l *lister) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(l.root, name))
	return err == nil
}
