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
	Logs         runlog.Folder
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
	logs, err := f.Logs.Find(name)
	if err == nil {
		return logs, nil
	}
	if found, err := filesIn(filepath.Join(f.Trajectories, name)); err == nil {
		return found, nil
	}
	return nil, fmt.Errorf("%s is no file or folder, and %w", name, err)
}

// Title is what tells a file from those of other runs: its name or, where that
// says nothing, its folder. A benchmark's folders are ARM/TASK/REPEAT.
func Title(path string) string {
	name, folder := stem(path), filepath.Dir(path)
	if folder == "." || !slices.Contains([]string{"run", "trajectory", "output"}, name) {
		return name
	}
	folders, depth := strings.Split(filepath.ToSlash(folder), "/"), 1
	if last := filepath.Base(folder); strings.Trim(last, "0123456789") == "" || last == "agent" {
		depth = 3
	}
	return strings.Join(folders[max(len(folders)-depth, 0):], "/")
}

// stem is a file's name without the endings that formats give it.
func stem(path string) string {
	name := filepath.Base(path)
	for _, ending := range []string{".gz", ".parquet", ".jsonl", ".json", ".traj", ".trajectory", ".output"} {
		name = cmp.Or(strings.TrimSuffix(name, ending), name)
	}
	return name
}

func (f Finder) last() ([]string, error) {
	for _, log := range f.Logs.List() {
		if hasMessage(log) {
			return []string{log}, nil
		}
	}
	if last := list(f.Trajectories, "last_twa_run.traj.json"); len(last) > 0 {
		return last[:1], nil
	}
	folders := slices.DeleteFunc(list(f.Trajectories, ""), func(path string) bool { return len(list(path, ".traj.json")) == 0 })
	if len(folders) == 0 {
		return nil, fmt.Errorf("there is no run in %s yet: name a file or a folder", f.Logs)
	}
	return list(newest(folders), ".traj.json"), nil
}

// filesIn lists a folder and those below it, but for what is hidden.
func filesIn(folder string) ([]string, error) {
	var files []string
	root := folder + string(filepath.Separator) // so that a link to a folder is followed
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch hidden := strings.HasPrefix(filepath.Base(path), "."); {
		case path == root:
			return err
		case err != nil:
			files = append(files, path) // reading it will name it and say why it is skipped
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case !hidden && !entry.IsDir():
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

func newest(paths []string) string {
	var best string
	var latest time.Time
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.ModTime().Before(latest) {
			best, latest = path, info.ModTime()
		}
	}
	return best
}

// hasMessage is false for a chat that was left before anything was asked.
func hasMessage(log string) bool {
	for event, err := range runlog.ReadFile(log) {
		if err != nil || event.Message != nil || event.Spend != nil {
			return true // reading a damaged log will name the damage
		}
	}
	return false
}
