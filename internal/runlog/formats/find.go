package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"twa/internal/runlog"
)

// Finder knows where runs are kept.
type Finder struct {
	Logs         string // twa's run logs, as ID.jsonl
	Trajectories string // token-wise-agent's last run, and its folders by run id
}

// Find turns names into files, each once. A name is a file, a folder, a run
// id, or a log's id or a unique part of it. No name means the last run.
func (f Finder) Find(names ...string) ([]string, error) {
	if len(names) == 0 {
		return f.last()
	}
	var files []string
	listed := map[string]bool{}
	for _, name := range names {
		found, err := f.find(name)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			if key, _ := filepath.Abs(path); !listed[key] {
				listed[key], files = true, append(files, path)
			}
		}
	}
	return files, nil
}

func (f Finder) find(name string) ([]string, error) {
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return filesIn(name)
	case err == nil:
		return []string{name}, nil
	case !errors.Is(err, fs.ErrNotExist) || !filepath.IsLocal(name):
		return nil, err
	}
	logs := list(f.Logs, ".jsonl")
	if found := keep(logs, func(path string) bool { return runID(path) == name }); len(found) > 0 {
		return found, nil
	}
	if found, err := filesIn(filepath.Join(f.Trajectories, name)); err == nil {
		return found, nil
	}
	found := keep(logs, func(path string) bool {
		return strings.Contains(Stem(path), name)
	})
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("%s is no file, folder or id of a run in %s", name, f.Logs)
	case 1:
		return found, nil
	default:
		return nil, fmt.Errorf("%s is part of %d logs' ids, from %s to %s", name, len(found), filepath.Base(found[0]), filepath.Base(found[len(found)-1]))
	}
}

// Stem is a file's name without the endings that formats give it.
func Stem(path string) string {
	name := filepath.Base(path)
	for _, ending := range []string{".gz", ".parquet", ".jsonl", ".json", ".traj", ".trajectory", ".output"} {
		name = cmp.Or(strings.TrimSuffix(name, ending), name)
	}
	return name
}

// last goes by when a log was written to, since a resumed run keeps its name.
func (f Finder) last() ([]string, error) {
	if log := newest(list(f.Logs, ".jsonl")); log != "" {
		return []string{log}, nil
	}
	if last := list(f.Trajectories, "last_twa_run.traj.json"); len(last) > 0 {
		return last[:1], nil
	}
	folders := keep(list(f.Trajectories, ""), func(path string) bool { return len(list(path, ".traj.json")) > 0 })
	if len(folders) == 0 {
		return nil, fmt.Errorf("there is no run in %s yet: name a file or a folder", f.Logs)
	}
	return list(newest(folders), ".traj.json"), nil
}

// filesIn lists a folder and those below it, but for hidden ones.
func filesIn(folder string) ([]string, error) {
	var files []string
	root := folder + string(filepath.Separator) // so that a link to a folder is followed
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == root:
			return err
		case err != nil:
			files = append(files, path) // reading it will name it and say why it is skipped
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !entry.IsDir():
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
				files = append(files, path)
			}
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s is empty", folder)
	}
	return files, err
}

func list(folder, suffix string) []string {
	entries, _ := os.ReadDir(folder) // a folder that is not there holds no run
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

func keep(paths []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !wanted(path) })
}

func newest(paths []string) string {
	var best string
	var latest time.Time
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 && !info.ModTime().Before(latest) {
			best, latest = path, info.ModTime()
		}
	}
	return best
}

func runID(log string) string {
	for event := range runlog.ReadFile(log) {
		if event.Start != nil {
			return cmp.Or(event.Start.RunID, event.Start.ID)
		}
		break
	}
	return ""
}
