package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"twa/internal/host/git"
)

// outliveRepository makes content that only the repository holds safe from a
// command that removes or rewrites it. Git never changes an object file, so a
// hard link is as good as a copy and takes no room. Where none can be made, files are copied.
func (s *Store) outliveRepository(ctx context.Context, entries []entry) error {
	return s.writing(ctx, func() error {
		if s.linkObjects(ctx, entries) == nil {
			return nil
		}
		var wanted []*entry
		for i, e := range entries {
			if !s.holds(e.Version.Blob, e.Stamp.Size) {
				wanted = append(wanted, &entries[i])
			}
		}
		_, err := s.copyWithinLimits(ctx, wanted) // the rest stays as safe as the repository is
		return err
	})
}

// linkObjects links the repository's packs, and the entries' loose objects, into a bare repository of the store.
func (s *Store) linkObjects(ctx context.Context, entries []entry) error {
	common, err := git.Repo{Dir: s.root}.Line(ctx, "rev-parse", "--git-common-dir")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(common) {
		common = filepath.Join(s.root, common)
	}
	bare := filepath.Join(s.dir, gitFolder)
	if err := os.MkdirAll(filepath.Join(bare, "refs"), 0o700); err != nil {
		return err
	}
	if err := writeFile(filepath.Join(bare, "HEAD"), "ref: refs/heads/none\n"); err != nil {
		return err
	}
	wanted := make(map[string]bool, len(entries))
	for _, e := range entries {
		wanted[e.Version.Blob] = true
	}
	folders, err := os.ReadDir(filepath.Join(common, "objects"))
	for _, folder := range folders {
		name := folder.Name()
		from, to := filepath.Join(common, "objects", name), filepath.Join(bare, "objects", name)
		err = errors.Join(err, linkFiles(from, to, func(file string) bool {
			return wanted[name+file] || name == "pack" && (strings.HasSuffix(file, ".pack") || strings.HasSuffix(file, ".idx"))
		}))
	}
	return err
}

func linkFiles(from, to string, wanted func(name string) bool) error {
	files, _ := os.ReadDir(from) // what is no folder holds no objects
	linked, err := os.ReadDir(to)
	if err != nil {
		if err := os.MkdirAll(to, 0o700); err != nil {
			return err
		}
	}
	have := map[string]bool{}
	for _, file := range linked {
		have[file.Name()] = true
	}
	for _, file := range files {
		if name := file.Name(); wanted(name) && !have[name] {
			if err := os.Link(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

// pruneObjects removes the object files that the repository had dropped before
// the oldest snapshot was taken. Losing a link sets a file's time of change.
func pruneObjects(dir string, oldest time.Time) (err error) {
	files, _ := filepath.Glob(filepath.Join(dir, gitFolder, "objects", "*", "*")) // the pattern is well formed
	for _, file := range files {
		var st unix.Stat_t
		if unix.Lstat(file, &st) == nil && st.Nlink == 1 && st.Ctim.Nano() < oldest.Add(-clockTick).UnixNano() {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return err
}
