// Package snapshot remembers the files of a workspace, to tell later what has
// changed and whose change it is, and to take twa's back. author.go has the rules.
//
// A snapshot names each file's content by its git blob id, computed here from
// the bytes on disk, so that git's filters and its index play no part. Content
// that the repository's HEAD holds is linked from there; the rest is copied:
//
//	DIR/lock                    shared by writers, exclusive while pruning
//	DIR/WORKSPACE/ID.snapshot   the list of files
//	DIR/WORKSPACE/ID.turn       the journal of the turn that the snapshot began
//	DIR/WORKSPACE/ID.lock       held while that turn runs
//	DIR/WORKSPACE/ID.rescued/   what that turn destroyed, and the snapshot had no room for
//	DIR/WORKSPACE/copies/BLOB   content
//	DIR/WORKSPACE/git/          hard links to the repository's objects
//
// Every file appears by a rename, and copies before the list that needs them,
// so a process may be killed at any point.
package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"twa/internal/base/subpath"
	"twa/internal/host/disk"
)

const (
	snapshotSuffix = ".snapshot"
	turnSuffix     = ".turn"
	lockSuffix     = ".lock"
	rescuedSuffix  = ".rescued"
	gitFolder      = "git"
	versionsFolder = "versions"
	copiesFolder   = "copies"
	lockFile       = "lock"
)

var errDamaged = errors.New("is damaged")

// limits bound the time and the space that snapshots take.
type limits struct {
	fileBytes  int64 // a larger file is known by its size and time alone
	readBytes  int64 // read by one scan
	copyBytes  int64 // copied by one snapshot
	copyFiles  int
	storeBytes int64 // held in copies for one workspace
	// Up to this many files are copied even if git has them. That is as fast
	// as asking git.
	fewFiles int
	fewBytes int64
	// Of the ignored files, this much is saved.
	ignoredFiles int
	ignoredBytes int64
	watchFrom    int // with fewer files, looking at all of them is as cheap as a watcher
}

// Store holds the snapshots of one workspace. It is safe for concurrent use,
// also by several processes.
type Store struct {
	root   string
	dir    string
	own    []string // twa's paths inside the workspace, relative to it
	limits limits

	heldBytes atomic.Int64 // in copies, roughly
	packers   sync.Pool

	mu     sync.Mutex
	recent []entry // the last scan, which spares the next one reading unchanged files
}

// NewStore returns the store under dir for the workspace at root, a path free
// of links. own names further files and folders that twa writes for itself:
// they are left out if they lie in the workspace. Nothing is created yet.
func NewStore(dir, root string, own ...string) *Store {
	key := sha256.Sum256([]byte(root))
	s := &Store{
		root: root,
		dir:  filepath.Join(dir, fmt.Sprintf("%x", key[:8])),
		limits: limits{
			fileBytes: 32 << 20, readBytes: 1 << 30,
			copyBytes: 256 << 20, copyFiles: 20_000, storeBytes: 2 << 30,
			fewFiles: 64, fewBytes: 1 << 20,
			ignoredFiles: 1000, ignoredBytes: 64 << 20, watchFrom: 1000,
		},
	}
	for _, path := range append([]string{dir}, own...) {
		if name, ok := subpath.Rel(root, disk.WithoutLinks(path)); ok && name != "." {
			s.own = append(s.own, name)
		}
	}
	return s
}

func (s *Store) isOwn(name string) bool { return subpath.WithinAny(name, s.own) }

// writing runs write with the folders in place and pruning held off, since
// pruning would take a copy that no list names yet for rubbish.
func (s *Store) writing(ctx context.Context, write func() error) error {
	top := filepath.Dir(s.dir)
	if err := os.MkdirAll(top, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(top, lockFile))
	defer lock.Close()
	if _, err := lock.TryRLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(s.dir, copiesFolder), 0o700); err != nil {
		return err
	}
	return write()
}

// ids returns the ids of the records in dir that have the suffix, newest first.
func ids(dir, suffix string) []string {
	files, _ := os.ReadDir(dir) // a store that is not there holds nothing
	var found []string
	for _, file := range slices.Backward(files) {
		if id, ok := strings.CutSuffix(file.Name(), suffix); ok {
			found = append(found, id)
		}
	}
	return found
}

// Records are in gob because JSON would corrupt file names that are not UTF-8.
func writeRecord(path string, record any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(record); err != nil {
		return err
	}
	return writeFile(path, data.String())
}

func readRecord(path string, record any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(record); err != nil {
		return fmt.Errorf("%s %w: %w", path, errDamaged, err)
	}
	return nil
}

// writeFile does not wait for the disk. What a power cut damages is noticed on reading.
func writeFile(path, data string) error { return disk.Replace(path, []byte(data), 0o600) }
