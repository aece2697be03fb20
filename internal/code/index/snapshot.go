package index

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"twa/internal/base/lists"
	"twa/internal/code/syntax"
	"twa/internal/host/listing"
)

// Snapshot is a tree's files at one moment. It is safe for concurrent use.
type Snapshot struct {
	// Files is sorted by path.
	Files []*File
	// Limits says, a sentence each, what was left out. It is empty if nothing was.
	Limits []string

	tree    Tree
	parser  *parser
	history *history
	patient bool
	// commits is how many of them History reads. earlyHistory is set if that has begun.
	commits      int
	earlyHistory func() (commits []Commit, late bool)

	sharing sync.Once
	shared  *Snapshot
}

// Shared returns the snapshot less the files that an agent's ignore file, such as
// .cursorignore, excludes. Only what is left may be sent to a model unasked.
func (s *Snapshot) Shared() *Snapshot {
	s.sharing.Do(func() {
		s.shared = s
		root, onDisk := s.tree.(folder)
		if !onDisk {
			return
		}
		var nested []string
		for _, file := range s.Files {
			if listing.IsAgentIgnoreFile(file.Path) {
				nested = append(nested, file.Path)
			}
		}
		if ignored := listing.AgentIgnored(string(root), nested); ignored != nil {
			s.shared = &Snapshot{
				Files: lists.Keep(s.Files, func(file *File) bool { return !ignored(file.Path) }), Limits: s.Limits,
				tree: s.tree, parser: s.parser, history: s.history, patient: s.patient, commits: s.commits, earlyHistory: s.earlyHistory,
			}
		}
	})
	return s.shared
}

// File returns the file at a slash-separated path, or nil.
func (s *Snapshot) File(path string) *File {
	i, found := slices.BinarySearchFunc(s.Files, path, func(f *File, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return nil
	}
	return s.Files[i]
}

// Text returns up to MaxFileSize bytes of a file as it is now.
func (s *Snapshot) Text(path string) ([]byte, error) {
	file := s.File(path)
	if file == nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	text := bytes.NewBuffer(make([]byte, 0, min(file.Size, MaxFileSize)+bytes.MinRead))
	err := s.tree.Read(Entry{file.Path, file.Size, file.version}, MaxFileSize, text)
	return text.Bytes(), err
}

// Parse returns the definitions and imports of a file. The result is shared: do not change it.
func (s *Snapshot) Parse(path string) (*syntax.File, error) {
	text, err := s.Text(path)
	if err != nil {
		return nil, err
	}
	parsed := s.parser.parse(path, text)
	if len(text) == MaxFileSize && parsed.Partial == "" {
		cut := *parsed
		cut.Partial = fmt.Sprintf("only the first %d MiB were parsed", MaxFileSize>>20)
		return &cut, nil
	}
	return parsed, nil
}

// ParseAll is Parse for several files at once, on all cores. A file that cannot be read gives nil.
func (s *Snapshot) ParseAll(ctx context.Context, files []*File) []*syntax.File {
	parsed := make([]*syntax.File, len(files))
	// Starting with the largest keeps the cores busy to the end.
	order := make([]int, len(files))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return int(files[b].Size - files[a].Size) })
	inParallel(ctx, len(files), func() func(int) {
		return func(job int) { parsed[order[job]], _ = s.Parse(files[order[job]].Path) }
	})
	return parsed
}

func (s *Snapshot) noteLimits(overBudget, late int) {
	if overBudget > 0 {
		s.Limits = append(s.Limits, fmt.Sprintf("%d files were left out: the index holds at most %d MiB of text", overBudget, maxTotalSize>>20))
	}
	if late > 0 {
		s.Limits = append(s.Limits, fmt.Sprintf("%d files were not scanned within %s: the next search goes on with them", late, maxScanTime))
	}
	var large []string
	for _, file := range s.Files {
		if file.Size > maxDataSize && !file.Binary && file.Role <= Other && file.Size > scanSize(file.Path, file.Role) {
			large = append(large, file.Path)
		}
	}
	if len(large) > 0 {
		s.Limits = append(s.Limits, "too large to scan to the end: "+lists.Some(large, ", ", 3))
	}
}
