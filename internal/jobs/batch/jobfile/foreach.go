package jobfile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"twa/internal/base/lists"
	"twa/internal/config"
	"twa/internal/host/git"
)

// forEach says where an entry's items come from. One of its sources is set.
type forEach struct {
	files, packages []string // globs
	command         string
	items           []string
	exclude         []string

	place config.Node
}

func readForEach(n config.Node) (*forEach, error) {
	f := &forEach{place: n}
	if _, err := n.Entries(); err != nil {
		return nil, n.Errorf("expected one of files:, packages:, command: and items: under it")
	}
	err := n.Fields(readers{
		"files":    into(&f.files, globs),
		"packages": into(&f.packages, globs),
		"command":  into(&f.command, whole(config.Node.Text)),
		"items":    into(&f.items, whole(names)),
		"exclude":  into(&f.exclude, globs),
	})
	sources := min(len(f.files), 1) + min(len(f.packages), 1) + min(len(f.command), 1) + min(len(f.items), 1)
	if err == nil && sources != 1 {
		err = n.Errorf("give exactly one of files, packages, command and items")
	}
	return f, err
}

// expand returns the entry's jobs.
func (e *entry) expand(ctx context.Context, options Options) ([]Job, error) {
	if e.forEach == nil {
		return []Job{e.job(e.with)}, nil
	}
	items, err := e.items(ctx, options)
	if err != nil {
		return nil, e.forEach.place.Errorf("%w", err)
	}
	items = slices.DeleteFunc(items, func(name string) bool {
		return within(e.forEach.exclude, strings.TrimLeft(path.Clean("/"+name), "/"))
	})
	slugs, series := slugs(items), e.job(e.with).Digest()
	jobs := make([]Job, len(items))
	for i, name := range items {
		v := maps.Clone(e.with)
		v[item] = e.asOperand(ctx, name)
		jobs[i] = e.job(v)
		jobs[i].Item, jobs[i].Series = v[item], series
		if slices.ContainsFunc(jobs[i].Paths, func(glob string) bool { return !filepath.IsLocal(glob) }) {
			return nil, e.Errorf("paths", "the item %q must be relative to the repository's root, and inside it", name)
		}
		if jobs[i].ID = (values{item: slugs[i]}).text(e.ID); jobs[i].ID == e.ID {
			jobs[i].ID = strings.TrimPrefix(e.ID+"-"+slugs[i], "-")
		}
	}
	return jobs, nil
}

// asOperand keeps a command from taking a file's name for an option.
func (e *entry) asOperand(ctx context.Context, name string) string {
	if strings.HasPrefix(name, "-") {
		if _, err := (git.Repo{GitDir: e.GitDir}).Run(ctx, "cat-file", "-e", e.Commit+":"+name); err == nil {
			return "./" + name
		}
	}
	return name
}

func (e *entry) items(ctx context.Context, options Options) ([]string, error) {
	f := e.forEach
	switch {
	case f.items != nil:
		return lists.Distinct(f.items), nil
	case f.command != "":
		lister := e.job(e.with)
		// Set-up that depends on the item cannot run before there is one.
		lister.Setup = slices.DeleteFunc(lister.Setup, values{item: ""}.standIn)
		output, err := options.Output(ctx, lister, values(e.with).command(f.command))
		return lists.Distinct(each(strings.Split(output, "\n"), strings.TrimSpace)), err
	}
	listed, err := git.Repo{GitDir: e.GitDir}.Run(ctx, "ls-tree", "-r", "-z", "--full-tree", "--name-only", e.Commit)
	if err != nil {
		return nil, err
	}
	names, patterns, kind := git.Records(listed), f.files, "file"
	if f.packages != nil {
		names, patterns, kind = packagesOf(names), f.packages, "package"
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return !matches(patterns, name) }); len(names) == 0 {
		return nil, fmt.Errorf("no %s of commit %.10s matches %s; ** stands for any depth of folders",
			kind, e.Commit, strings.Join(patterns, ", "))
	}
	return names, nil
}

// packagesOf returns the folders that hold Go code, a Python package or a project file.
func packagesOf(files []string) (folders []string) {
	marks := []string{
		"__init__.py", "pyproject.toml", "setup.py", "package.json", "Cargo.toml", "pom.xml",
		"build.gradle", "build.gradle.kts", "composer.json",
	}
	for _, file := range files {
		if ext := path.Ext(file); ext == ".go" || ext == ".gemspec" || slices.Contains(marks, path.Base(file)) {
			folders = append(folders, path.Dir(file))
		}
	}
	return lists.Distinct(folders)
}

// slugs turns items into parts of ids. One that is too long, or like another, ends in a digest.
func slugs(items []string) []string {
	const longest = 64
	made := each(items, func(name string) string {
		words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' })
		return strings.Join(words, "-")
	})
	uses := map[string]int{}
	for _, slug := range made {
		uses[strings.ToLower(slug)]++
	}
	for i, slug := range made {
		if items[i] == "." && uses["root"] == 0 {
			made[i] = "root"
		} else if slug == "" || len(slug) > longest || uses[strings.ToLower(slug)] > 1 {
			tail := strings.ToValidUTF8(slug[max(0, len(slug)-longest):], "")
			made[i] = strings.TrimLeft(fmt.Sprintf("%s-%.3x", tail, sha256.Sum256([]byte(items[i]))), "-")
		}
	}
	return made
}
