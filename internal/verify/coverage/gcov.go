package coverage

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/text/script"
)

// The endings of C and C++ files.
var (
	CSources = []string{".c", ".cc", ".cpp", ".cxx"}
	CHeaders = []string{".h", ".hh", ".hpp", ".hxx"}
)

// ClearGcov is a command that forgets what has run so far, in the current folder.
const ClearGcov = "find . -name '*.gcda' -delete"

func (p Probe) watchedC() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Watch)), func(file string) bool {
		return !slices.Contains(CSources, path.Ext(file)) && !slices.Contains(CHeaders, path.Ext(file))
	})
}

// GcovScript returns the shell text that reports on the current folder, after tests built with --coverage.
// It is empty if no C or C++ file is watched.
func (p Probe) GcovScript() string {
	mentions := []string{"grep", "-qF"}
	for _, file := range p.watchedC() {
		mentions = append(mentions, "-e", path.Base(file))
	}
	if len(p.watchedC()) == 0 {
		return ""
	}
	notes, report := script.Quote(filepath.Join(p.Dir, "gcov.notes")), script.Quote(filepath.Join(p.Dir, "gcov.json"))
	return `find . -name '*.gcno' ! -path '*CompilerId*' >` + notes + `
while IFS= read -r notes; do
	if ` + script.Join(mentions...) + ` "$notes"; then gcov --json-format --stdout "$notes" || echo unreadable; fi
done <` + notes + ` >` + report + ` 2>/dev/null`
}

type gcovReport struct {
	Dir   string `json:"current_working_directory"`
	Files []struct {
		File  string
		Lines []struct {
			Number int `json:"line_number"`
			Count  float64
		}
	}
}

// ReadGcov returns what ran of the watched files. owns tells those that the build should have compiled.
func (p Probe) ReadGcov(owns func(file string) bool) Files {
	notes, _ := os.ReadFile(filepath.Join(p.Dir, "gcov.notes"))
	data, err := os.ReadFile(filepath.Join(p.Dir, "gcov.json"))
	if err != nil || len(notes) == 0 {
		return nil
	}
	files := Files{}
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var report gcovReport
		if decoder.Decode(&report) != nil || report.Dir == "" { // this gcov is not the compiler's
			return nil
		}
		p.addGcov(files, report)
	}
	for _, file := range p.watchedC() {
		if _, seen := files[file]; seen || !owns(file) {
			continue
		}
		// Of data, macros and declarations gcov knows nothing, but a function that it has not seen did not run.
		stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
		if p.watchesFunction(file) || slices.Contains(CSources, path.Ext(file)) && !bytes.Contains(notes, []byte(stem+".")) {
			files[file] = File{}
		}
	}
	return files
}

func (p Probe) addGcov(files Files, report gcovReport) {
	for _, source := range report.Files {
		if !filepath.IsAbs(source.File) {
			source.File = filepath.Join(report.Dir, source.File)
		}
		if file := p.watchedAt(filepath.Clean(source.File)); file != "" {
			for _, line := range source.Lines {
				files.Mark(file, line.Number, ranIf(line.Count > 0))
			}
		}
	}
}

func (p Probe) watchesFunction(file string) bool {
	text, _ := os.ReadFile(filepath.Join(p.Root, file))
	return slices.ContainsFunc(syntax.Parse(file, text).Definitions, func(d syntax.Definition) bool {
		return d.Kind.Callable() && slices.ContainsFunc(p.Watch[file], func(r syntax.Range) bool { return r.Contains(d.Line) })
	})
}
