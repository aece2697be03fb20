package runner

import (
	_ "embed"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
)

//go:embed gradle_init.gradle
var gradleInit []byte

var gradleFiles = []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}

// gradle tests a build from its root project.
type gradle struct{ java }

func newGradle(m module) Runner {
	start := m.launcher("gradlew", "gradle/wrapper/gradle-wrapper.jar", "gradle")
	if start == "" || slices.ContainsFunc(gradleFiles, m.nested) || m.has(path.Join(m.dir, "pom.xml")) && newMaven(m) != nil {
		return nil
	}
	return gradle{java{m, start, true}}
}

func (r gradle) Usage() string { return r.in(r.start + " test") }

// Command passes its settings as properties, since Gradle compiles each new text of a script.
func (r gradle) Command(job Job) (string, error) {
	var patterns []string
	classes, methods := r.selection(job)
	for _, class := range classes {
		if len(methods[class]) == 0 {
			patterns = append(patterns, class, class+"$*")
		}
		for _, method := range methods[class] {
			patterns = append(patterns, class+"."+method)
		}
	}
	initScript := filepath.Join(job.Dir, "twa.gradle")
	args := []string{
		"--no-daemon", "--console=plain", "--quiet", "--continue", "--init-script", initScript, "-Ptwa.tests=" + strings.Join(patterns, ","),
		"-Dorg.gradle.configuration-cache=false", "-Pkotlin.compiler.execution.strategy=in-process",
	}
	if len(job.Watch) > 0 {
		args = append(args, "-Ptwa.coverage")
	}
	return r.in(words(r.start+" test", args...)), errors.Join(r.removeReports(job), os.WriteFile(initScript, gradleInit, 0o600))
}

var gradleFailedTask = lazy.Regexp(`(?m)^Execution failed for task '(?:[^']*:)?([^':]+)'`)

func (r gradle) Read(job Job, output Output) Report {
	// A part of the suite may fall short of the project's rules on coverage.
	tasks := gradleFailedTask().FindAllStringSubmatch(output.Text, -1)
	onlyJaCoCo := len(tasks) > 0 && !slices.ContainsFunc(tasks, func(m []string) bool { return !strings.HasPrefix(m[1], "jacoco") })
	return r.report(job, output, output.ExitCode != 0 && !onlyJaCoCo)
}
