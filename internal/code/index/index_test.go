package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"twa/internal/base/testenv"
)

func snapshotOf(t *testing.T, ix *Index) *Snapshot {
	t.Helper()
	snapshot, err := ix.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func mentions(t *testing.T, ix *Index, word string) string {
	t.Helper()
	var paths []string
	for _, file := range snapshotOf(t, ix).Mentions(t.Context(), word) {
		paths = append(paths, file.Path)
	}
	return strings.Join(paths, " ")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEditsShowAtOnce(t *testing.T) {
	for name, create := range map[string]func(testing.TB, map[string]string) string{"git": testenv.Repo, "plain": testenv.Dir} {
		t.Run(name, func(t *testing.T) {
			dir, cache := create(t, map[string]string{"a.py": "apple = 1\n", "b.py": "apple = 2\n"}), t.TempDir()
			ix := Open(dir, cache)
			time.Sleep(30 * time.Millisecond) // so that the files' times are trusted
			if got := mentions(t, ix, "apple"); got != "a.py b.py" {
				t.Fatalf("before the edits: %q", got)
			}

			// The size and the modification time stay as they were.
			edited := filepath.Join(dir, "a.py")
			info, err := os.Stat(edited)
			must(t, err)
			testenv.Write(t, edited, "lemon = 1\n")
			must(t, os.Chtimes(edited, info.ModTime(), info.ModTime()))
			must(t, os.Remove(filepath.Join(dir, "b.py")))
			testenv.Write(t, filepath.Join(dir, "new/c.py"), "lemon = 3\n")

			for _, ix := range []*Index{Open(dir, cache), ix} {
				if apple, lemon := mentions(t, ix, "apple"), mentions(t, ix, "lemon"); apple != "" || lemon != "a.py new/c.py" {
					t.Errorf("apple is in %q and lemon in %q", apple, lemon)
				}
			}
		})
	}
}

// memoryTree counts how often it is read.
type memoryTree struct {
	files map[string]string
	reads atomic.Int64
}

func (m *memoryTree) List(context.Context) (entries []Entry, _ string, _ error) {
	for path, text := range m.files {
		entries = append(entries, Entry{path, int64(len(text)), checksum([]byte(text)) | 1})
	}
	return entries, "", nil
}

func (m *memoryTree) Read(entry Entry, limit int64, into *bytes.Buffer) error {
	m.reads.Add(1)
	into.WriteString(m.files[entry.Path][:min(entry.Size, limit)])
	return nil
}

func (*memoryTree) Repository() (dir, revision string) { return "", "" }

func TestCacheSparesUnchangedFiles(t *testing.T) {
	tree, cache := &memoryTree{files: map[string]string{"a.py": "def one(): pass\n", "b.py": "def two(): pass\n"}}, t.TempDir()
	snapshotOf(t, New(tree, "tree", cache))
	tree.files["b.py"] = "def three(): pass\n"
	tree.reads.Store(0)
	ix := New(tree, "tree", cache)
	snapshotOf(t, ix)
	if reads := tree.reads.Load(); reads != 1 {
		t.Errorf("%d files were read, want only the changed one", reads)
	}
	if got := mentions(t, ix, "one"); got != "a.py" {
		t.Errorf("the cached file is not found: %q", got)
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied": func([]byte) []byte { return nil },
		"cut":     func(data []byte) []byte { return data[:len(data)/2] },
		"flipped": func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
	} {
		t.Run(name, func(t *testing.T) {
			tree, cache := &memoryTree{files: map[string]string{"a.py": strings.Repeat("# filler\n", 300) + "def target(): pass\n"}}, t.TempDir()
			find := func() {
				t.Helper()
				if found, _ := snapshotOf(t, New(tree, "tree", cache)).Definitions(t.Context(), "target"); len(found) != 1 || found[0].Start != 301 {
					t.Fatalf("found %v", found)
				}
			}
			find()
			damaged := map[string]string{}
			must(t, filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					damaged[path] = string(damage([]byte(testenv.Read(t, path))))
					testenv.Write(t, path, damaged[path])
				}
				return err
			}))
			if len(damaged) != 2 {
				t.Fatalf("the cache has %d files, want an index and a parsed file", len(damaged))
			}
			find()
			for path, text := range damaged {
				if testenv.Read(t, path) == text {
					t.Errorf("%s was not rebuilt", path)
				}
			}
		})
	}
}

func TestUnwritableCacheIsDoneWithout(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"a.py": "apple = 1\n"})
	if got := mentions(t, Open(dir, filepath.Join(dir, "a.py", "cache")), "apple"); got != "a.py" {
		t.Errorf("got %q", got)
	}
}

func TestIndexesShareOneCache(t *testing.T) {
	dir, cache := testenv.Dir(t, nil), t.TempDir()
	shared := Open(dir, cache)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for round := range 5 {
				file, word := fmt.Sprintf("w%d.py", writer), fmt.Sprintf("name_%d_%d", writer, round)
				if err := os.WriteFile(filepath.Join(dir, file), []byte(word+" = 1\n"), 0o644); err != nil {
					t.Error(err)
				}
				for _, ix := range []*Index{Open(dir, cache), shared} {
					if snapshot, err := ix.Snapshot(t.Context()); err != nil || len(snapshot.Mentions(t.Context(), word)) != 1 {
						t.Errorf("%s is not found: %v", word, err)
					}
				}
			}
		})
	}
	writers.Wait()
}

func TestStoreDropsTheOldest(t *testing.T) {
	s := store{t.TempDir(), 250}
	for i, key := range []string{"old", "used", "new"} {
		s.write(key, make([]byte, 100))
		then := time.Now().Add(time.Duration(i-5) * time.Hour)
		must(t, os.Chtimes(filepath.Join(s.dir, key), then, then))
	}
	s.read("used")
	s.write("newest", make([]byte, 100))
	s.write("too large", make([]byte, 300))
	for key, kept := range map[string]bool{"old": false, "new": false, "used": true, "newest": true, "too large": false} {
		if (s.read(key) != nil) != kept {
			t.Errorf("%s: kept should be %v", key, kept)
		}
	}
}

func TestAwkwardFiles(t *testing.T) {
	outside := testenv.Dir(t, map[string]string{"secret.py": "needle = 0\n"})
	dir := testenv.Dir(t, map[string]string{
		"huge.py":     "needle = 1\n" + strings.Repeat("# filler\n", MaxFileSize/8),
		"binary.py":   "needle\x00\x01",
		"bundle.js":   strings.Repeat("var needle=1;", 1000),
		"latin1.txt":  "caf\xe9 needle\n",
		"empty.py":    "",
		"odd\nname.c": "int needle;\n",
	})
	must(t, os.Symlink(".", filepath.Join(dir, "loop")))
	must(t, os.Symlink(filepath.Join(outside, "secret.py"), filepath.Join(dir, "link.py")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe.py"), 0o644))

	ix := Open(dir, "")
	if got, want := mentions(t, ix, "needle"), "huge.py odd\nname.c latin1.txt bundle.js"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	snapshot := snapshotOf(t, ix)
	if !slices.Equal(snapshot.Limits, []string{"too large to scan to the end: huge.py"}) {
		t.Errorf("limits: %q", snapshot.Limits)
	}
	if !snapshot.File("binary.py").Binary || snapshot.File("bundle.js").Role != Generated {
		t.Error("a binary or minified file is taken for source")
	}
}

func TestOversizedTreeKeepsItsSource(t *testing.T) {
	var entries []Entry
	for i := range 400 {
		entries = append(entries, Entry{Path: fmt.Sprintf("docs/%d.md", i), Size: MaxFileSize})
	}
	kept := withinBudget(append(entries, Entry{Path: "src/main.go", Size: 100}))
	if len(kept) != maxTotalSize/MaxFileSize || kept[0].Path != "src/main.go" {
		t.Errorf("kept %d files, starting with %s", len(kept), kept[0].Path)
	}
}

func TestCancelledSnapshot(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(testenv.Dir(t, map[string]string{"a.py": "x"}), "").Snapshot(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHistoryFollowsHead(t *testing.T) {
	files := map[string]string{}
	for i := range minFilesForHistory + 1 {
		files[fmt.Sprintf("app/f%d.py", i)] = ""
	}
	dir, cache := testenv.Repo(t, files), t.TempDir()
	history := func() (changed []string) {
		snapshot, err := Open(filepath.Join(dir, "app"), cache).SnapshotWithHistory(t.Context())
		must(t, err)
		commits, late := snapshot.History(t.Context())
		for late {
			commits, late = snapshotOf(t, Open(filepath.Join(dir, "app"), cache)).History(t.Context())
		}
		for _, commit := range commits {
			changed = append(changed, fmt.Sprint(len(commit.Subject), commit.Files))
		}
		return changed
	}
	if got := history(); !slices.Equal(got, []string{"1 []"}) {
		t.Errorf("at first: %q", got)
	}
	testenv.Write(t, filepath.Join(dir, "app/f1.py"), "x = 1\n")
	testenv.Git(t, dir, "commit", "-qam", "Mend rounding")
	if got := history(); !slices.Equal(got, []string{"2 [f1.py]", "1 []"}) {
		t.Errorf("after a commit: %q", got)
	}
}
