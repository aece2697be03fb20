package verify

import "testing"

func TestOptionsMayComeBeforeTheTargets(t *testing.T) {
	need(t, "go")
	for command, gateRuns := range map[string]int{"go test -v -count=1 ./...": 0, "go test -v -run TestA ./...": 1, "go test -v ./... -run TestA": 1} {
		b := newBench(t, goProject, Options{})
		b.prepare()
		b.edit(files{"m.go": "package m\n\nconst One = 1\n"})
		b.modelRuns(command)
		b.expect("", passed)
		if b.count("-vet=off") != gateRuns {
			t.Errorf("ran %q", b.ran)
		}
	}
}

func TestWhatSurefireProves(t *testing.T) {
	const passes = "[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 0\n"
	for output, want := range map[string]bool{
		passes: true,
		"[INFO] Tests run: 0, Failures: 0, Errors: 0, Skipped: 0\n":             false,
		passes + "[WARNING] Tests run: 4, Failures: 0, Errors: 0, Skipped: 1\n": false,
		passes + "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0\n":   false,
		passes + "[INFO] Tests are skipped.\n":                                  false,
	} {
		if allPassed(output) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
	if args, ok := argumentsAfter("mvn -q test", "mvn -B test"); !ok || len(args) > 0 {
		t.Errorf("got %q, %v", args, ok)
	}
}

func TestAWorkspaceThatTheRootHasTested(t *testing.T) {
	const test = "require('node:test')('works', {skip: !require('./index')}, () => {})\n"
	for script, runs := range map[string]int{"npm test --workspaces": 1, "npm test -w b": 2} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			need(t, "npm")
			project := files{"package.json": `{"workspaces": ["a", "b"], "scripts": {"test": "` + script + `"}}`}
			for _, name := range []string{"a", "b"} {
				project[name+"/package.json"] = `{"name": "` + name + `", "version": "1.0.0", "scripts": {"test": "node --test"}}`
				project[name+"/index.js"], project[name+"/index.test.js"] = "module.exports = 1\n", test
			}
			b := newBench(t, project, Options{})
			b.edit(files{"a/index.js": "module.exports = 2\n"})
			b.expect("", passed)
			if b.count("npm test") != runs {
				t.Errorf("ran %q", b.ran)
			}
			b.edit(files{"a/index.js": "module.exports = 0\n"})
			b.expect("", notVerified, "no test ran")
		})
	}
}
