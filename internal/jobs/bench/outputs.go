package bench

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/jobs"
)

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
	return cmp.Or(err, jobs.CheckOutput(p.Save, jobs.HasKeys("0.task", "0.submitted")))
}

// CheckDir refuses a Dir in which the run would write over a file that no run wrote.
func (p Plan) CheckDir() error {
	if err := cmp.Or(jobs.CheckOutput(filepath.Join(p.Dir, manifestFile), jobs.HasKeys("run_id", "arms", "tasks")), checkResults(p.Dir)); err != nil {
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
			return jobs.InTheWay(filepath.Join(dir, names[0]))
		}
	}
	for k := range p.attempts() {
		if !isNew(k.arm) {
			continue
		}
		if entries, _ := os.ReadDir(k.folder(p.Dir)); len(entries) > 0 { // a folder that is not there has none
			return jobs.InTheWay(k.folder(p.Dir))
		}
	}
	return nil
}

func checkResults(dir string) error {
	isRow := func(start string) bool { // a kill may have left only a part of the first
		return jobs.HasKeys("task", "arm", "repeat")(start) || strings.HasPrefix(start, `{"task":`) && !gjson.Valid(start) &&
			!strings.Contains(start, "\n")
	}
	return cmp.Or(
		jobs.CheckOutput(filepath.Join(dir, ResultsFile), isRow),
		jobs.CheckOutput(filepath.Join(dir, arrayFile), jobs.HasKeys("0.task", "0.arm", "0.repeat")),
	)
}
