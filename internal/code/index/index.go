// Package index knows what a workspace's files hold. It scans every text file
// for its words, parses a file only when a question needs it, and caches both
// by content outside the workspace.
//
// An Index hands out Snapshots. Taking one looks at every file's size and time,
// so it reflects all edits so far; take a new one for each question.
package index

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"sync"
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

// Same reports whether another snapshot's file, which may be nil, has the same content.
func (f *File) Same(other *File) bool {
	return other != nil && f.Size == other.Size && f.sum == other.sum && (f.sum != 0 || f.version == other.version)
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
