// Package index knows what a workspace's files hold. It scans every text file
// for its words, parses a file only when a question needs it, and caches both
// by content outside the workspace.
//
// An Index hands out Snapshots. Taking one looks at every file's size and time,
// so it reflects all edits so far; take a new one for each question.
package index

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"twa/internal/code/syntax"
)

// The limits. Whatever they leave out is named in Snapshot.Limits.
const (
	// MaxFileSize is how many bytes of a file are scanned and parsed.
	MaxFileSize = syntax.MaxSize
	// maxDataSize is how much is scanned of a file that is neither code nor prose.
	maxDataSize = 256 << 10
	// maxGeneratedSize is how much is scanned of generated text that is not code.
	maxGeneratedSize = 2 << 10
	// maxTotalSize is how much text an index covers.
	maxTotalSize = 512 << 20
	// maxScanTime is how long one Snapshot scans. The next goes on from there.
	maxScanTime = 20 * time.Second

	maxIndexCache = 512 << 20
)

// Index is the knowledge of one tree of files. It is safe for concurrent use.
type Index struct {
	// Patient lifts the limits on the time spent scanning and reading history, so
	// that a busy machine cannot change a measurement. Set it before the first Snapshot.
	Patient bool

	tree    Tree
	cache   store
	key     string
	parser  *parser
	history *history

	mu      sync.Mutex
	known   map[string]*File // by path; nil until the cache has been read
	unsaved int              // bytes of records that the cache lacks
}

// Open returns the index of the folder root. It does no work until a Snapshot
// is taken. With an empty cacheDir nothing is written to disk.
func Open(root, cacheDir string) *Index {
	if absolute, err := filepath.Abs(root); err == nil {
		root = absolute
	}
	return New(folder(root), root, cacheDir)
}

// New returns the index of any tree. name tells it from others in the cache.
func New(tree Tree, name, cacheDir string) *Index {
	ix := &Index{tree: tree, key: fmt.Sprintf("%016x", checksum([]byte(build()+name))), parser: &parser{}}
	ix.history = &history{key: ix.key}
	if cacheDir != "" {
		ix.history.cache = store{filepath.Join(cacheDir, "history"), maxHistoryCache}
		ix.cache = store{filepath.Join(cacheDir, "index"), maxIndexCache}
		ix.parser.dir = filepath.Join(cacheDir, "parsed")
	}
	return ix
}

// File is a file of a Snapshot. It never changes.
type File struct {
	// Path is slash-separated and relative to the root.
	Path string
	Size int64
	Role Role
	// Binary is set for a file that holds no text.
	Binary bool

	version uint64
	sum     uint64 // of the scanned text
	record  record
}

// Code reports whether the file is written in a programming language.
func (f *File) Code() bool { return !f.Binary && (f.Role == Source || isCode(f.Path)) }

// Parsable reports whether the file may have definitions. A script without an ending has to be read to tell.
func (f *File) Parsable() bool {
	return syntax.Supported(f.Path) || f.Role == Source && path.Ext(f.Path) == ""
}

// Snapshot returns the tree as it is now.
func (ix *Index) Snapshot(ctx context.Context) (*Snapshot, error) { return ix.snapshot(ctx, false) }

// SnapshotWithHistory is Snapshot for a caller that goes on to call History:
// git reads the commits while the files are scanned.
func (ix *Index) SnapshotWithHistory(ctx context.Context) (*Snapshot, error) {
	return ix.snapshot(ctx, true)
}

func (ix *Index) snapshot(ctx context.Context, withHistory bool) (*Snapshot, error) {
	ix.mu.Lock()
	defer ix.mu.Unlock()

	var loading sync.WaitGroup
	if ix.known == nil {
		loading.Go(func() { ix.known = decodeFiles(ix.cache.read(ix.key)) })
	}
	entries, limit, err := ix.tree.List(ctx)
	loading.Wait()
	if err != nil {
		return nil, err
	}

	snapshot := &Snapshot{tree: ix.tree, parser: ix.parser, history: ix.history, patient: ix.Patient}
	if limit != "" {
		snapshot.Limits = append(snapshot.Limits, limit)
	}
	kept := withinBudget(entries)
	snapshot.commits = commitsFor(len(kept))
	if withHistory {
		snapshot.earlyHistory = sync.OnceValues(func() ([]Commit, bool) { return snapshot.readHistory(ctx) })
		go snapshot.earlyHistory()
	}
	files, late := ix.refresh(ctx, kept)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	snapshot.Files = files
	snapshot.noteLimits(len(entries)-len(kept), late)
	ix.remember(files)
	return snapshot, nil
}

// scanSize returns how many bytes of a file are worth scanning.
func scanSize(file string, role Role) int64 {
	switch {
	case isBinaryName(file):
		return 0
	case isCode(file) || isProse(path.Base(file)):
		return MaxFileSize
	case role == Generated:
		return maxGeneratedSize
	}
	return maxDataSize
}

// withinBudget drops the least useful entries of a tree that is too large.
func withinBudget(entries []Entry) []Entry {
	var total int64
	for _, entry := range entries {
		total += min(entry.Size, MaxFileSize)
	}
	if total <= maxTotalSize {
		return entries
	}
	var byRole [Generated + 1][]Entry
	for _, entry := range entries {
		role := RoleOf(entry.Path)
		byRole[role] = append(byRole[role], entry)
	}
	var kept []Entry
	total = 0
	for role, group := range byRole {
		for _, entry := range group {
			if total += min(entry.Size, scanSize(entry.Path, Role(role))); total > maxTotalSize {
				return kept
			}
			kept = append(kept, entry)
		}
	}
	return kept
}

// refresh returns a File for each entry that can be read, sorted by path, and
// the number of entries for which there was no time.
func (ix *Index) refresh(ctx context.Context, entries []Entry) (files []*File, late int) {
	files = make([]*File, len(entries))
	var stale []int
	for i, entry := range entries {
		if old := ix.known[entry.Path]; old != nil && old.version == entry.Version && entry.Version != 0 {
			files[i] = old
		} else {
			stale = append(stale, i)
		}
	}

	ctx, cancel := withTimeLimit(ctx, maxScanTime, ix.Patient)
	defer cancel()
	var done atomic.Int64
	inParallel(ctx, len(stale), func() func(int) {
		scanner, buffer := newScanner(), new(bytes.Buffer)
		return func(n int) {
			files[stale[n]] = ix.scan(entries[stale[n]], scanner, buffer)
			done.Add(1)
		}
	})
	for _, i := range stale {
		if files[i] != nil {
			ix.unsaved += len(files[i].Path) + len(files[i].record)
		}
	}
	files = slices.DeleteFunc(files, func(f *File) bool { return f == nil })
	slices.SortFunc(files, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	return files, len(stale) - int(done.Load())
}

func withTimeLimit(ctx context.Context, limit time.Duration, patient bool) (context.Context, context.CancelFunc) {
	if patient {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

// scan reads one file. It returns nil if the file is gone or forbidden.
func (ix *Index) scan(entry Entry, scanner *scanner, buffer *bytes.Buffer) *File {
	file := &File{Path: entry.Path, Size: entry.Size, Role: RoleOf(entry.Path), version: entry.Version}
	size := scanSize(file.Path, file.Role)
	buffer.Reset()
	if size > 0 && entry.Size > 0 && ix.tree.Read(entry, size, buffer) != nil {
		return nil
	}
	text := buffer.Bytes()
	if size == 0 || bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 {
		file.Binary = true
		return file
	}
	if file.Role == Source && looksGenerated(text) {
		file.Role = Generated
	}
	if file.Role == Other && path.Ext(file.Path) == "" && bytes.HasPrefix(text, []byte("#!")) {
		file.Role = Source
	}
	file.sum = checksum(text)
	if old := ix.known[file.Path]; old != nil && old.sum == file.sum && !old.Binary {
		file.record = old.record
	} else {
		file.record = scanner.scan(text, file.Code())
	}
	return file
}

// remember keeps files for the next Snapshot. The cache is rewritten only when
// it lacks enough to matter: scanning a few edited files again costs less.
func (ix *Index) remember(files []*File) {
	ix.known = make(map[string]*File, len(files))
	size := 0
	for _, file := range files {
		ix.known[file.Path] = file
		size += len(file.Path) + len(file.record)
	}
	if ix.cache.dir != "" && ix.unsaved > size/32 {
		ix.cache.write(ix.key, encodeFiles(files, size))
		ix.unsaved = 0
	}
}

// inParallel does jobs 0 to n-1 on all cores, until ctx ends. newWorker is
// called once for each core and returns the function that does a job.
func inParallel(ctx context.Context, n int, newWorker func() func(job int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			do := newWorker()
			for job := int(next.Add(1)) - 1; job < n && ctx.Err() == nil; job = int(next.Add(1)) - 1 {
				do(job)
			}
		})
	}
	workers.Wait()
}
