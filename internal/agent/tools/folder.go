package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"twa/internal/host/workspace"
	"twa/internal/text/distill"
	"twa/internal/text/spelling"
)

// folder is the files beneath one folder that are not ignored.
type folder struct {
	prefix string   // of every path: "" for the root, else the folder's name and a slash
	paths  []string // as the model names them
	note   string   // says so if the listing is partial
}

// filesUnder lists a folder. One that is ignored or outside the workspace is
// listed too, since it was asked for by name.
func (s *Set) filesUnder(ctx context.Context, dir string) (folder, error) {
	inner, err := workspace.Open(s.Workspace.Abs(dir))
	if err != nil {
		return folder{}, fmt.Errorf("%s is not a folder that can be read", s.Workspace.Name(dir))
	}
	listing, err := inner.Files(ctx)
	if err != nil {
		return folder{}, err
	}
	var f folder
	if inner.Root() != s.Workspace.Root() {
		f.prefix = strings.TrimSuffix(s.Workspace.Name(dir), "/") + "/"
	}
	for _, name := range listing.WithoutCopies() {
		f.paths = append(f.paths, f.prefix+name)
	}
	if listing.Partial != "" {
		f.note = "[partial: " + listing.Partial + "]"
	}
	return f, nil
}

// matching returns the paths that match a pattern, which starts at the folder.
// Brackets also match themselves, as in the route app/[locale].
func (f folder) matching(pattern string) []string {
	literal := strings.NewReplacer(`\[`, `\[`, `\]`, `\]`, "[", `\[`, "]", `\]`).Replace(pattern)
	return slices.DeleteFunc(slices.Clone(f.paths), func(name string) bool {
		name = name[len(f.prefix):]
		return !doublestar.MatchUnvalidated(pattern, name) && (literal == pattern || !doublestar.MatchUnvalidated(literal, name))
	})
}

// entries lists what lies directly in the folder: subfolders with their sizes, then files.
func (f folder) entries() []string {
	var subfolders, files []string
	counts := map[string]int{}
	for _, name := range f.paths {
		first, _, nested := strings.Cut(name[len(f.prefix):], "/")
		if !nested {
			files = append(files, first)
		} else if counts[first]++; counts[first] == 1 {
			subfolders = append(subfolders, first)
		}
	}
	for i, name := range subfolders {
		subfolders[i] = fmt.Sprintf("%s/ (%d)", name, counts[name])
	}
	return append(subfolders, files...)
}

// summarised adds their summaries to a folder's entries, unless that would crowd some out.
func (s *Set) summarised(f folder) []string {
	entries := f.entries()
	if s.Summary == nil {
		return entries
	}
	described := slices.Clone(entries)
	for i, entry := range entries {
		name := entry
		if subfolder, _, found := strings.Cut(entry, "/"); found {
			name = subfolder + "/"
		}
		if line := s.Summary(f.prefix + name); line != "" {
			described[i] += ": " + line
		}
	}
	if distill.Tokens(strings.Join(described, "\n")) > s.limit(resultCap) {
		return entries
	}
	return described
}

// fileFailure words an error about a path. A missing one comes with the nearest that exist.
func (s *Set) fileFailure(ctx context.Context, name string, err error) string {
	if !errors.Is(err, fs.ErrNotExist) {
		if !strings.Contains(err.Error(), name) {
			return name + ": " + err.Error()
		}
		return err.Error()
	}
	text := name + " does not exist."
	if all, err := s.filesUnder(ctx, "."); err == nil {
		if near := spelling.NearestBy(name, all.paths, stem); len(near) > 0 {
			text += " Nearest: " + strings.Join(near[:min(len(near), maxSuggestions)], ", ")
		}
	}
	return text
}

const maxSuggestions = 3

// stem is a file's name without its folder and extension.
func stem(name string) string {
	base := path.Base(name)
	return cmp.Or(strings.TrimSuffix(base, path.Ext(base)), base)
}
