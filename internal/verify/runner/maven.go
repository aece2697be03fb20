package runner

import (
	"path"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/verify/testlog"
)

// maven tests from the outermost pom.xml, since its modules need each other built.
type maven struct {
	module
	whole
	start string
}

func newMaven(m module) Runner {
	switch {
	case m.nested("pom.xml"):
		return nil
	case m.program("mvn") != "":
		return maven{module: m, start: "mvn"}
	case executable(path.Join(m.Root, m.dir, "mvnw")):
		return maven{module: m, start: "./mvnw"}
	}
	return nil
}

func (r maven) Module() Module { return Module{r.dir, []string{".java", ".kt", ".scala", ".groovy"}} }

func (r maven) Usage() string { return r.in(r.start + " -q test") }

const mavenOptions = " -B test -Dsurefire.reportFormat=plain -Dsurefire.useFile=false -Dmaven.test.failure.ignore"

func (r maven) Command(Job) (string, error) { return r.in(r.start + mavenOptions), nil }

func (r maven) Read(_ Job, output Output) Report {
	log := testlog.Maven(strings.NewReader(output.Text))
	log.Aborted = output.ExitCode != 0
	return Report{Log: log}
}

func (r maven) Plain(files []string) (command, logFormat string) {
	tests := lists.Keep(files, func(file string) bool { return r.Module().Owns(file) && isTestFile(file, r.Module().Endings...) })
	classes := collect(tests, func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) })
	if len(classes) == 0 {
		return "", ""
	}
	return r.in(words(r.start+mavenOptions,
		"-Dtest="+strings.Join(classes, ","), "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")), "maven"
}
