package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"twa/internal/code/index"
	"twa/internal/host/workspace"
)

// match is the first match on a line, by its bytes within that line.
type match struct{ line, start, end int }

type fileMatches struct {
	path    string
	count   int
	matches []match // the first maxMatchesShown
}

// searchScope returns the files that a path covers: itself, a folder's, or those of a pattern.
func (s *Set) searchScope(ctx context.Context, where, include string) (folder, error) {
	name := s.target(cmp.Or(where, ".")).path
	_, err := s.Workspace.Read(name)
	switch {
	case err == nil:
		return folder{paths: []string{name}}, nil
	case errors.Is(err, fs.ErrNotExist) && include == "" && strings.ContainsAny(name, "*{"):
		name, include = doublestar.SplitPattern(name)
	case !errors.Is(err, workspace.ErrFolder):
		return folder{}, err
	}
	scope, err := s.filesUnder(ctx, name)
	if err != nil || include == "" {
		return scope, err
	}
	if !doublestar.ValidatePattern(include) {
		return folder{}, fmt.Errorf("%s is not a valid file pattern", include)
	}
	scope.prefix = "" // so that include may name the folder too
	scope.paths = scope.matching(path.Join("**", include))
	return scope, nil
}

// search returns the text files with a matching line: source before tests, and
// within each role those with most matches first. It names those that are too large to search.
func (s *Set) search(ctx context.Context, paths []string, pattern *regexp.Regexp) (found []fileMatches, tooLarge []string) {
	found, tooLarge = make([]fileMatches, len(paths)), make([]string, len(paths))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range paths {
		if ctx.Err() != nil {
			break
		}
		workers.Go(func() error {
			if text, err := s.Workspace.Read(name); err == nil {
				found[i] = searchText(name, text, pattern)
			} else if errors.Is(err, workspace.ErrTooLarge) {
				tooLarge[i] = name
			}
			return nil
		})
	}
	_ = workers.Wait() // a file that cannot be read has no match

	found = slices.DeleteFunc(found, func(file fileMatches) bool { return file.count == 0 })
	roles := map[string]index.Role{}
	for _, file := range found {
		roles[file.path] = index.RoleOf(file.path)
	}
	slices.SortStableFunc(found, func(a, b fileMatches) int {
		return cmp.Or(cmp.Compare(roles[a.path], roles[b.path]), cmp.Compare(b.count, a.count))
	})
	return found, slices.DeleteFunc(tooLarge, func(name string) bool { return name == "" })
}

func searchText(name, text string, pattern *regexp.Regexp) fileMatches {
	file := fileMatches{path: name}
	if prefix, _ := pattern.LiteralPrefix(); !strings.Contains(text, prefix) {
		return file
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if at := pattern.FindStringIndex(strings.TrimRight(line, "\r\n")); at != nil {
			if file.count++; file.count <= maxMatchesShown {
				file.matches = append(file.matches, match{number, at[0], at[1]})
			}
		}
	}
	return file
}
