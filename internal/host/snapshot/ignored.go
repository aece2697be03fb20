package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/derived"
	"twa/internal/host/listing"
)

// survey is a listing, with its ignored part divided in two.
type survey struct {
	listing.Listing

	small   []string // the ignored files that are saved like any other, such as .env or a local database
	skipped []string // the rest, sorted, a folder as one path that ends in a slash
}

// survey goes breadth first, so that a crowded folder cannot use up the room of a file beside it.
func (s *Store) survey(ctx context.Context) (survey, error) {
	files, err := listing.Survey(ctx, s.root)
	found := survey{Listing: files}
	queue := slices.Clone(files.Ignored)
	slices.SortStableFunc(queue, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	var candidates []*entry
	for room := s.limits.ignoredFiles; len(queue) > 0; queue, room = queue[1:], room-1 {
		switch name := queue[0]; {
		case room <= 0 || rebuildable(name) || listing.IsOwn(name) || s.isOwn(strings.TrimSuffix(name, "/")):
			found.skipped = append(found.skipped, name)
			room++
		case strings.HasSuffix(name, "/"):
			inside, ok := s.readSmallFolder(name)
			if queue = append(queue, inside...); !ok {
				found.skipped = append(found.skipped, name)
			}
		default:
			candidates = append(candidates, new(stat(s.root, name)))
		}
	}
	fit, rest := smallestFirst(candidates, len(candidates), s.limits.ignoredBytes, s.limits.fileBytes)
	for _, e := range fit {
		found.small = append(found.small, e.Path)
	}
	for _, e := range rest {
		found.skipped = append(found.skipped, e.Path)
	}
	slices.Sort(found.skipped)
	return found, err
}

// readSmallFolder refuses a crowded folder, and a virtualenv of any name.
func (s *Store) readSmallFolder(name string) (inside []string, ok bool) {
	dir, err := os.Open(filepath.Join(s.root, name) + "/")
	if err != nil {
		return nil, false
	}
	defer dir.Close()
	most := s.limits.ignoredFiles / 4
	entries, _ := dir.ReadDir(most + 1) // an empty folder gives io.EOF
	if len(entries) > most || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return derived.MarksEnvironment(e.Name()) }) {
		return nil, false
	}
	for _, e := range entries {
		if e.IsDir() {
			inside = append(inside, name+e.Name()+"/")
		} else {
			inside = append(inside, name+e.Name())
		}
	}
	return inside, true
}

// rebuildable reports whether an ignored path is one that a tool makes, or keeps for itself.
func rebuildable(name string) bool {
	folder, isFolder := strings.CutSuffix(name, "/")
	if !isFolder {
		return derived.IsOutputFile(name)
	}
	return isToolFolder(folder) || derived.IsOutputFolder(folder, func(string) bool { return true })
}

// isToolFolder holds for the folders that no listing enters, whatever the rules say.
func isToolFolder(name string) bool {
	return derived.IsCache(name) || derived.IsDependencies(name) || slices.Contains([]string{".git", ".hg", ".svn"}, path.Base(name))
}

// IgnoredFiles returns the ignored files that the snapshot holds.
func (s *Snapshot) IgnoredFiles() (names []string) {
	for _, e := range s.manifest.Entries {
		if e.Ignored {
			names = append(names, e.Path)
		}
	}
	return names
}

// Unsaved returns the files and folders that are too large for the snapshot, and that no tool rebuilds.
func (s *Snapshot) Unsaved() []string {
	names := slices.Clone(s.manifest.skipped())
	for _, e := range s.manifest.Entries {
		if e.Untracked && e.Version.unread() {
			names = append(names, e.Path)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return rebuildable(name) || listing.IsOwn(name) || s.manifest.inOutputFolder(name)
	})
}
