// Package ranking measures the ranker on issues whose fixes are known, and fits its weights.
package ranking

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"twa/internal/code/index"
	"twa/internal/jobs/bench/swebench"
)

// Instance is an issue and the places that its fix edits.
type Instance struct {
	ID     string `json:"instance_id"`
	Repo   string `json:"repo"`
	Commit string `json:"base_commit"`
	Task   string `json:"problem_statement"`
	// ApplyFirst is a patch that puts the fault back, if Commit is already fixed.
	ApplyFirst string `json:"apply_first"`
	// Patch is the fix, in SWE-bench's own schema. Files and Lines are derived from it if absent.
	Patch string   `json:"patch"`
	Files []string `json:"gold_files"`
	// Functions are written path::Class.method. If absent, they are derived from Lines.
	Functions []string `json:"gold_functions"`
	// Lines holds the edited ranges of each file at Commit, ends included.
	Lines map[string][][2]int `json:"gold_lines"`
	// Set is the file that the instance came from.
	Set string `json:"-"`
}

// Load reads a file of instances. A bad row is named in skipped, unless no row is good.
func Load(path string) (instances []Instance, skipped []error, err error) {
	instances, skipped, err = swebench.ReadAll(path, func(in *Instance) error {
		in.Set = path
		return in.complete()
	})
	if err == nil && len(instances) == 0 {
		err = append(skipped, fmt.Errorf("%s holds no instances", path))[0]
	}
	return instances, skipped, err
}

func (in *Instance) complete() error {
	switch {
	case in.Repo == "" || in.Commit == "" || in.Task == "":
		return errors.New("repo, base_commit and problem_statement are required")
	case len(in.Files) == 0 && in.Patch == "":
		return errors.New("either gold_files or patch is required")
	case len(in.Files) > 0:
		return nil
	}
	in.Lines = editedLines(in.Patch)
	in.Files = slices.Sorted(maps.Keys(in.Lines))
	// A fix's change log and documentation follow from its code.
	if code := slices.DeleteFunc(slices.Clone(in.Files), func(file string) bool { return index.RoleOf(file) != index.Source }); len(code) > 0 {
		in.Files = code
	}
	return nil
}

// editedLines returns the lines of each existing file that a unified diff
// removes, or inserts after.
func editedLines(patch string) map[string][][2]int {
	edited := map[string][][2]int{}
	file, line, left, replacing := "", 0, 0, false
	for text := range strings.Lines(patch) {
		switch {
		case left == 0 && strings.HasPrefix(text, "--- "):
			name, _, _ := strings.Cut(strings.TrimRight(text[4:], "\r\n"), "\t")
			if unquoted, err := strconv.Unquote(name); err == nil { // git quotes a name that is not plain ASCII
				name = unquoted
			}
			file, line = strings.TrimPrefix(name, "a/"), 0
		case strings.HasPrefix(text, "@@ -"):
			line, left = oldRange(text)
			replacing = false
		case line == 0 || file == "/dev/null" || strings.HasPrefix(text, `\`):
		case text[0] == '+':
			if !replacing {
				edited[file] = append(edited[file], [2]int{max(1, line-1), max(1, line-1)})
			}
			replacing = true
		case left > 0:
			if replacing = text[0] == '-'; replacing {
				edited[file] = append(edited[file], [2]int{line, line})
			}
			line, left = line+1, left-1
		}
	}
	return edited
}

// oldRange reads the first line and the length of the old text from a hunk's header.
func oldRange(header string) (first, length int) {
	bounds, _, _ := strings.Cut(strings.TrimPrefix(header, "@@ -"), " ")
	start, count, counted := strings.Cut(bounds, ",")
	first, _ = strconv.Atoi(start)
	if length, _ = strconv.Atoi(count); !counted {
		length = 1
	}
	if length == 0 {
		first++ // an empty range is named by the line before it
	}
	return first, length
}
