package runner

import (
	"io"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/verify/testlog"
)

// maven tests from the outermost pom.xml, since its modules need each other built.
type maven struct {
	module
	program string
}

func newMaven(m module) Runner {
	switch {
	case m.nested("pom.xml"):
		return nil
	case m.program("mvn") != "":
		return maven{m, "mvn"}
	case executable(path.Join(m.Root, m.dir, "mvnw")):
		return maven{m, "./mvnw"}
	}
	return nil
}

func (r maven) Usage() string { return r.in(r.program + " -q test") }

func (maven) Probe() string { return "" }

func (r maven) Owns(file string) bool { return r.owns(file, jvmEndings()...) }

func jvmEndings() []string { return []string{".java", ".kt", ".scala", ".groovy"} }

func (r maven) Select(scope Scope) (Job, bool) {
	tests := lists.Keep(r.testFiles(jvmEndings()...), r.Owns)
	if len(scope.Changed) > 0 && len(tests) <= smallSuite || slices.Contains(scope.Named, ".") {
		return Job{Command: r.run(nil)}, true
	}
	chosen := lists.Keep(tests, func(file string) bool {
		return subpath.WithinAny(file, scope.Named) || slices.Contains(scope.Related, file)
	})
	classes := collect(chosen, func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) })
	return Job{Command: r.run(classes), Targets: classes}, len(classes)+len(scope.Changed) > 0
}

func (r maven) Retry(_ Job, tests []testlog.ID, _ string) string {
	return r.run(collect(tests, func(id testlog.ID) string { return id.Suite }))
}

func (r maven) run(classes []string) string {
	command := r.program + " -B test -Dsurefire.reportFormat=plain -Dsurefire.useFile=false -Dmaven.test.failure.ignore"
	if len(classes) > 0 {
		command = words(command, "-Dtest="+strings.Join(classes, ","), "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
	}
	return r.in(command)
}

func (maven) Parse(r io.Reader) testlog.Log { return testlog.Maven(r) }

func (maven) LogFormat() string { return "maven" }
