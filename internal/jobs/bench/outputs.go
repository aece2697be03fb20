package bench

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// CheckOutput refuses to replace a file that holds something, unless isOurs
// knows its start for that of an earlier output.
func CheckOutput(path string, isOurs func(start string) bool) error {
	info, err := os.Stat(path)
	if err != nil {
		return nil // there is nothing to lose, and writing reports any other fault
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1<<20))
	if text := strings.TrimSpace(string(start)); err != nil || text == "" || text == "[]" || isOurs(text) {
		return err
	}
	return inTheWay(path)
}

func inTheWay(path string) error {
	return fmt.Errorf("%s would be overwritten, and is not an earlier output of this command: move it, or name another", path)
}

// HasKeys knows a JSON text by its keys. Those of an array's first item start with "0.".
func HasKeys(keys ...string) func(start string) bool {
	return func(start string) bool {
		return strings.ContainsAny(start[:1], "[{") && !slices.ContainsFunc(keys, func(key string) bool { return !gjson.Get(start, key).Exists() })
	}
}

// CheckSave refuses a Save that holds anything but results, token-wise-agent's
// included, or that the run needs for itself.
func (p Plan) CheckSave() error {
	if p.Save == "" {
		return nil
	}
	// The file is replaced after each task, which must not befall a link, a pipe or a device.
	if info, err := os.Lstat(p.Save); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", p.Save)
	}
	save, err := filepath.Abs(p.Save)
	if save == filepath.Join(p.Dir, ResultsFile) || save == filepath.Join(p.Dir, manifestFile) {
		return fmt.Errorf("the run keeps its own record in %s: name another file", p.Save)
	}
	return cmp.Or(err, CheckOutput(p.Save, HasKeys("0.task", "0.submitted")))
}

// CheckDir refuses a Dir in which the run would write over a file that no run wrote.
func (p Plan) CheckDir() error {
	if err := cmp.Or(CheckOutput(filepath.Join(p.Dir, manifestFile), HasKeys("run_id", "arms", "tasks")), checkResults(p.Dir)); err != nil {
		return err
	}
	// The store reports what cannot be read. A folder that Assemble made has only the results.
	m, _ := readManifest(p.Dir)
	earlier, _ := ReadResults(filepath.Join(p.Dir, ResultsFile))
	assembled, _ := ByArm(earlier)
	isNew := func(arm string) bool { return !slices.Contains(m.Order, arm) && !slices.Contains(assembled, arm) }
	for _, arm := range p.Arms {
		dir := filepath.Join(p.Dir, arm.Name)
		if names, _ := fs.Glob(os.DirFS(dir), "predictions*.jsonl"); len(names) > 0 && isNew(arm.Name) { // the pattern is sound
			return inTheWay(filepath.Join(dir, names[0]))
		}
	}
	for k := range p.attempts() {
		if !isNew(k.arm) {
			continue
		}
		if entries, _ := os.ReadDir(k.folder(p.Dir)); len(entries) > 0 { // a folder that is not there has none
			return inTheWay(k.folder(p.Dir))
		}
	}
	return nil
}

func checkResults(dir string) error {
	isRow := func(start string) bool { // a kill may have left only a part of the first
		return HasKeys("task", "arm", "repeat")(start) || strings.HasPrefix(start, `{"task":`) && !gjson.Valid(start) && !strings.Contains(start, "\n")
	}
	return cmp.Or(
		CheckOutput(filepath.Join(dir, ResultsFile), isRow),
		CheckOutput(filepath.Join(dir, arrayFile), HasKeys("0.task", "0.arm", "0.repeat")),
	)
}
