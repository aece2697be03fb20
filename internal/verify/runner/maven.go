package runner

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/host/disk"
)

// maven tests from the outermost pom.xml, since its modules need each other built.
type maven struct{ java }

var (
	surefireChoice = lazy.Regexp(`(?s)maven-surefire-plugin.*?(?:</plugin>|<includes|<excludes|<suiteXmlFiles)`)
	pomInactive    = lazy.Regexp(`(?s)<!--.*?-->|<profiles>.*?</profiles>|<reporting>.*?</reporting>`)
)

func newMaven(m module) Runner {
	start := m.launcher("mvnw", ".mvn/wrapper/maven-wrapper.properties", "mvn")
	if start == "" || m.nested("pom.xml") {
		return nil
	}
	choosesTests := slices.ContainsFunc(m.foldersWith("pom.xml"), func(dir string) bool {
		return slices.ContainsFunc(surefireChoice().FindAllString(m.read(path.Join(dir, "pom.xml")), -1), func(settings string) bool {
			return !strings.HasSuffix(settings, "</plugin>")
		})
	})
	return maven{java{m, start, !choosesTests}}
}

func (r maven) Usage() string { return r.in(r.start + " -q test") }

// onlyClasses returns the arguments that choose tests, which most modules will not have.
func onlyClasses(classes []string) []string {
	if len(classes) == 0 {
		return nil
	}
	return []string{"-Dtest=" + strings.Join(classes, ","), "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"}
}

func (r maven) Command(job Job) (string, error) {
	err := r.removeReports(job)
	modules := r.foldersWith("pom.xml")
	for _, dir := range collect(job.Changed, func(file string) string { return innermost(file, modules) }) {
		// Maven leaves the classes and resources of deleted files.
		err = errors.Join(err, disk.RemoveTree(filepath.Join(job.Root, dir, "target")))
	}
	classes, methods := r.selection(job)
	args := append([]string{"--fail-at-end", "-Dmaven.test.failure.ignore"}, onlyClasses(collect(classes, func(class string) string {
		return strings.TrimSuffix(class+"#"+strings.Join(methods[class], "+"), "#")
	}))...)
	start := r.start + " -B -q"
	if len(job.Watch) == 0 || !strings.Contains(pomInactive().ReplaceAllString(r.file("pom.xml"), ""), "jacoco-maven-plugin") {
		return r.in(words(start+" test", args...)), err
	}
	// The reports come last, so that each takes in the tests of all modules.
	const jacoco = " org.jacoco:jacoco-maven-plugin:"
	data := filepath.Join(job.Dir, "jacoco.exec")
	start = words(start, "-Djacoco.destFile="+data, "-Djacoco.dataFile="+data)
	return r.in(words(start+jacoco+"prepare-agent test", args...)) + " && { " + start + jacoco + "report >/dev/null 2>&1 || true; }", err
}

func (r maven) Read(job Job, output Output) Report {
	// With failures ignored, Maven also succeeds after a test has taken the JVM down.
	return r.report(job, output, output.ExitCode != 0 || strings.Contains(output.Text, "The forked VM terminated"))
}

func (r maven) Plain(files []string) (command, logFormat string) {
	const options = " -B test -Dsurefire.reportFormat=plain -Dsurefire.useFile=false -Dmaven.test.failure.ignore"
	tests := lists.Keep(files, func(file string) bool { return r.Module().Owns(file) && isTestFile(file, r.Module().Endings...) })
	if len(tests) == 0 {
		return "", ""
	}
	return r.in(words(r.start+options, onlyClasses(collect(tests, stem))...)), "maven"
}
