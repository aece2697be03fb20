package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/git"
)

func (s *Store) copyPath(blob string) string { return filepath.Join(s.dir, copiesFolder, blob) }

// preserve copies the content that neither the store nor HEAD holds, and
// returns the paths that the limits left without a copy.
func (s *Store) preserve(ctx context.Context, entries []entry) (unsaved []string, err error) {
	held, heldBytes := copiesIn(s.dir)
	var wanted []*entry
	for i, e := range entries {
		// A copy of the wrong size is what a power cut leaves.
		if size, ok := held[e.Version.Blob]; e.Version.unread() {
			unsaved = append(unsaved, e.Path)
		} else if !ok || size != e.Stamp.Size {
			wanted = append(wanted, &entries[i])
		}
	}
	if _, rest := smallestFirst(wanted, s.limits.fewFiles, s.limits.fewBytes, s.limits.fewBytes); len(rest) > 0 {
		committed := s.committedBlobs(ctx)
		wanted = slices.DeleteFunc(wanted, func(e *entry) bool { return committed[e.Version.Blob] })
	}
	room := min(s.limits.copyBytes, s.limits.storeBytes-heldBytes)
	wanted, rest := smallestFirst(wanted, s.limits.copyFiles, room, s.limits.fileBytes)
	for _, e := range rest {
		unsaved = append(unsaved, e.Path)
	}
	slices.Sort(unsaved)
	return unsaved, inParallel(ctx, len(wanted), func(i int) error { return s.copy(wanted[i]) })
}

// copy saves a file as it is now, and makes the entry say what was saved.
func (s *Store) copy(e *entry) error {
	data, ok := e.read(s.root, s.limits.fileBytes)
	if !ok {
		return nil // asking for this content will give ErrNoCopy
	}
	return writeFile(s.copyPath(e.Version.Blob), data)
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

// committedBlobs returns the blobs of HEAD, or none if git cannot say. The index
// would not do: what is only staged is lost to a reset and a garbage collection.
func (s *Store) committedBlobs(ctx context.Context) map[string]bool {
	if git.Top(s.root) == "" {
		return nil
	}
	output, _ := git.Repo{Dir: s.root}.Run(ctx, "ls-tree", "-r", "-z", "HEAD")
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
