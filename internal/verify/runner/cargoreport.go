package runner

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

// cargoArtifact is a target of one of the project's packages that has been built.
type cargoArtifact struct {
	Reason     string
	Success    bool   // of the build, in the last message
	Manifest   string `json:"manifest_path"`
	Filenames  []string
	Executable string
	Target     struct {
		Kind   []string
		Name   string
		Source string `json:"src_path"`
	}

	dir string // of its package
}

func (r cargo) artifacts(job Job, pass int) (artifacts []cargoArtifact, built bool) {
	data, _ := os.ReadFile(r.artifactsFile(job, pass))
	for line := range strings.Lines(string(data)) {
		var a cargoArtifact
		if json.Unmarshal([]byte(line), &a) != nil {
			continue
		}
		built = built || a.Reason == "build-finished" && a.Success
		if manifest, ok := subpath.Rel(job.Root, a.Manifest); ok && a.Reason == "compiler-artifact" {
			a.dir = path.Dir(manifest)
			artifacts = append(artifacts, a)
		}
	}
	return artifacts, built
}

func (r cargo) Read(job Job, output Output) Report {
	var log testlog.Log
	var all []cargoArtifact
	for pass, text := range strings.Split("\n"+output.Text, "\n"+cargoPassMark+" ")[1:] {
		artifacts, built := r.artifacts(job, pass)
		if !built && pass == 0 {
			break
		} else if !built {
			for _, file := range lists.Keep(job.Changed, func(file string) bool { return r.UnitOf(file) != "" }) {
				log.Add(testlog.Test{ID: testlog.ID{Suite: r.UnitOf(file)}, Status: testlog.Failed})
			}
			continue
		}
		all = append(all, artifacts...)
		starts := append(cargoTargetLine().FindAllStringSubmatchIndex(text, -1), []int{len(text)})
		for i, at := range starts[:len(starts)-1] {
			readCargoTarget(&log, artifacts, text[at[0]:starts[i+1][0]])
		}
	}
	log.Aborted = log.Aborted || output.ExitCode != 0 && len(log.With(testlog.Failed)) == 0
	return Report{Log: log, Text: cargoProgress().ReplaceAllString(output.Text, ""), Coverage: r.coverage(job, all)}
}

var (
	cargoTargetLine = lazy.Regexp(`(?m)^ +(?:Running (?:unittests )?(.*) \(.*/([^/\n]+)\)|Doc-tests (\S+))$`)
	cargoProgress   = lazy.Regexp(`(?m)^ +(?:Compiling|Executable|Finished) .*\n|^.*\n\nrunning 0 tests\n\ntest result: ok.*\n\n`)
)

// readCargoTarget reads the output of one test program, or of a library's doc examples.
func readCargoTarget(log *testlog.Log, artifacts []cargoArtifact, text string) {
	m := cargoTargetLine().FindStringSubmatch(text)
	source, program, library := m[1], m[2], m[3]
	i := slices.IndexFunc(artifacts, func(a cargoArtifact) bool {
		isLibrary := !slices.Contains([]string{"bin", "test", "example", "bench"}, cmp.Or(a.Target.Kind...))
		return filepath.Base(a.Executable) == program ||
			isLibrary && strings.ReplaceAll(a.Target.Name, "-", "_") == strings.ReplaceAll(library, "-", "_")
	})
	if i < 0 {
		return // a test has run cargo itself
	}
	suffix := " (" + source + ")"
	if library != "" || source == "src/lib.rs" {
		suffix = ""
	}
	for _, test := range testlog.Cargo(strings.NewReader(text)).Tests {
		log.Add(testlog.Test{ID: testlog.ID{Suite: artifacts[i].dir, Name: test.Name + suffix}, Status: test.Status})
	}
	if !strings.Contains(text, "\ntest result: ") { // it has a harness of its own, or has crashed
		whole := testlog.Test{ID: testlog.ID{Suite: artifacts[i].dir, Name: source}, Status: testlog.Passed}
		if lists.AnyIn(text, []string{"\nerror: test failed", "\nerror: doctest failed"}) {
			whole.Status = testlog.Failed
		}
		if usesLibtest := strings.Contains(text, "\nrunning ") || library != ""; usesLibtest {
			log.Aborted = true
		} else {
			log.Add(whole)
		}
	}
}

// coverage adds to what was measured the files that no target has compiled, which is known even without LLVM's tools.
func (r cargo) coverage(job Job, artifacts []cargoArtifact) coverage.Files {
	if len(job.Watch) == 0 || len(artifacts) == 0 {
		return nil
	}
	files, compiled := job.ReadRust(), map[string]bool{}
	for _, a := range artifacts {
		for _, file := range r.sourcesOf(job, a) {
			compiled[file] = true
			if kind := cmp.Or(a.Target.Kind...); kind == "proc-macro" || kind == "custom-build" {
				delete(files, file) // it runs while the tests are built
			}
		}
	}
	for file := range job.Watch {
		if dir := r.UnitOf(file); dir != "" && !compiled[file] && (len(job.Units) == 0 || slices.Contains(job.Units, dir)) {
			files[file] = coverage.File{}
		}
	}
	return files
}

// sourcesOf reads the list of files that the compiler leaves beside what it builds.
func (r cargo) sourcesOf(job Job, a cargoArtifact) (files []string) {
	sources := []string{a.Target.Source}
	for _, product := range a.Filenames {
		dir, name := filepath.Split(strings.TrimSuffix(product, filepath.Ext(product)))
		listings := []string{dir + name + ".d", dir + strings.TrimPrefix(name, "lib") + ".d"}
		if cmp.Or(a.Target.Kind...) == "custom-build" {
			listings, _ = filepath.Glob(dir + "*.d")
		}
		for _, listing := range listings {
			data, _ := os.ReadFile(listing)
			for line := range strings.Lines(string(data)) {
				if source, ok := strings.CutSuffix(line, ":\n"); ok {
					sources = append(sources, strings.ReplaceAll(source, `\ `, " "))
				}
			}
		}
	}
	return collect(sources, func(source string) string {
		if !filepath.IsAbs(source) {
			source = filepath.Join(job.Root, r.dir, source)
		}
		file, _ := subpath.Rel(job.Root, filepath.Clean(source))
		return file
	})
}
