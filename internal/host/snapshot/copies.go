package snapshot

import (
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/host/git"
)

// packedSuffix marks the copy of an ignored file. Those are compressed, which
// also keeps a search of the home folder from printing what .env held.
const packedSuffix = ".gz"

func (s *Store) copyPath(blob string) string { return filepath.Join(s.dir, copiesFolder, blob) }

// preserve copies the content that neither the store nor HEAD holds. It returns
// the paths that the limits left without a copy, and the entries that rely on HEAD.
func (s *Store) preserve(ctx context.Context, entries []entry) (unsaved []string, inGit []entry, err error) {
	holds := s.holds
	if len(entries) > s.limits.fewFiles || s.heldBytes.Load() == 0 {
		sizes, total := copiesIn(s.dir)
		s.heldBytes.Store(total)
		holds = func(blob string, size int64) bool {
			held, ok := sizes[blob]
			return ok && held == size || sizes[blob+packedSuffix] > 0
		}
	}
	var wanted []*entry
	for i, e := range entries {
		if e.Version.unread() {
			unsaved = append(unsaved, e.Path)
		} else if !holds(e.Version.Blob, e.Stamp.Size) {
			wanted = append(wanted, &entries[i])
		}
	}
	if _, rest := smallestFirst(wanted, s.limits.fewFiles, s.limits.fewBytes, s.limits.fewBytes); len(rest) > 0 {
		committed := committedBlobs(ctx, s.root)
		wanted = slices.DeleteFunc(wanted, func(e *entry) bool {
			if committed[e.Version.Blob] {
				inGit = append(inGit, *e)
			}
			return committed[e.Version.Blob]
		})
	}
	rest, err := s.copyWithinLimits(ctx, wanted)
	for _, e := range rest {
		unsaved = append(unsaved, e.Path)
	}
	slices.Sort(unsaved)
	return unsaved, inGit, err
}

// copyWithinLimits returns what it had no room for. Edits to tracked files go
// first, and files in crowded folders last: those are data, seldom somebody's typing.
func (s *Store) copyWithinLimits(ctx context.Context, wanted []*entry) (rest []*entry, err error) {
	tracked, untracked := lists.Split(wanted, func(e *entry) bool { return !e.Untracked })
	files, room := s.limits.copyFiles, min(s.limits.copyBytes, s.limits.storeBytes-s.heldBytes.Load())
	wanted = nil
	for _, group := range [][]*entry{tracked, untracked} {
		if len(group) > files {
			sortByCrowding(group)
			group, rest = group[:files], append(rest, group[files:]...)
		}
		fit, over := smallestFirst(group, files, room, s.limits.fileBytes)
		wanted, rest, files = append(wanted, fit...), append(rest, over...), files-len(fit)
		for _, e := range fit {
			room -= e.Stamp.Size
		}
	}
	return rest, inParallel(ctx, len(wanted), func(i int) error { return s.copy(wanted[i]) })
}

func sortByCrowding(entries []*entry) {
	below, crowding := map[string]int{}, map[*entry]int{}
	for _, e := range entries {
		for dir := path.Dir(e.Path); dir != "."; dir = path.Dir(dir) {
			below[dir]++
		}
	}
	for _, e := range entries {
		for dir := path.Dir(e.Path); dir != "."; dir = path.Dir(dir) {
			crowding[e] += below[dir]
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(crowding[a], crowding[b]) })
}

// holds reports whether there is a copy. One of the wrong size is what a power cut leaves.
func (s *Store) holds(blob string, size int64) bool {
	if info, err := os.Stat(s.copyPath(blob)); err == nil && info.Size() == size {
		return true
	}
	info, err := os.Stat(s.copyPath(blob) + packedSuffix)
	return err == nil && info.Size() > 0
}

// copy saves a file as it is now, and makes the entry say what was saved.
func (s *Store) copy(e *entry) error {
	data, ok := e.read(s.root, s.limits.fileBytes)
	if !ok {
		return nil // asking for this content will give ErrNoCopy
	}
	return s.writeCopy(e.Version.Blob, data, e.Ignored)
}

// keep saves content that the caller has in hand, whatever the limits.
func (s *Store) keep(ctx context.Context, packed bool, states ...disk.State) error {
	return s.writing(ctx, func() error {
		for _, state := range states {
			if v := versionOf(state); v.exists() && !s.holds(v.Blob, int64(len(state.Data))) {
				if err := s.writeCopy(v.Blob, state.Data, packed); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s *Store) writeCopy(blob, data string, packed bool) error {
	s.heldBytes.Add(int64(len(data)))
	if !packed {
		return writeFile(s.copyPath(blob), data)
	}
	return disk.ReplaceWith(s.copyPath(blob)+packedSuffix, 0o600, func(w io.Writer) error {
		packer, ok := s.packers.Get().(*gzip.Writer) // a new one costs more than most files do
		if !ok {
			packer, _ = gzip.NewWriterLevel(w, 2) // the fastest level that does not leave short files as they are
		}
		defer s.packers.Put(packer)
		packer.Reset(w)
		_, err := io.WriteString(packer, data)
		return cmp.Or(err, packer.Close())
	})
}

// copiesIn returns the size of each copy in a workspace's store, and their sum.
func copiesIn(dir string) (sizes map[string]int64, total int64) {
	files, _ := os.ReadDir(filepath.Join(dir, copiesFolder)) // a store that is not there holds nothing
	sizes = make(map[string]int64, len(files))
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			sizes[file.Name()] = info.Size()
			total += info.Size()
		}
	}
	return sizes, total
}

// committedBlobs returns the blobs of HEAD below dir, or none if git cannot say. The index
// would not do: what is only staged is lost to a reset and a garbage collection.
func committedBlobs(ctx context.Context, dir string) map[string]bool {
	if git.Top(dir) == "" {
		return nil
	}
	output, _ := git.Repo{Dir: dir}.Run(ctx, "ls-tree", "-r", "-z", "HEAD")
	records := git.Records(output)
	blobs := make(map[string]bool, len(records))
	for _, record := range records {
		info, _, _ := strings.Cut(record, "\t")
		if _, blob, ok := strings.Cut(info, " blob "); ok {
			blobs[blob] = true
		}
	}
	return blobs
}
