package verify

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

const (
	calcJS   = "exports.add = (a, b) => a + b;\nexports.half = (a) => a / 3;\nexports.twice = (a) => a * 2;\n"
	nodeHead = "const { describe, it } = require('node:test');\n"
)

// jsTests returns a test for each "title: condition", in which c is the module under test.
func jsTests(module string, tests ...string) string {
	text := "const assert = require('assert'), c = require('" + module + "');\n"
	for _, test := range tests {
		title, condition, _ := strings.Cut(test, ": ")
		text += fmt.Sprintf("it(%q, () => assert.ok(%s));\n", title, condition)
	}
	return text
}

// scripts returns a package.json with names and their scripts.
func scripts(pairs ...string) string {
	var entries []string
	for i := 0; i < len(pairs); i += 2 {
		entries = append(entries, fmt.Sprintf("%q: %q", pairs[i], pairs[i+1]))
	}
	return `{"scripts": {` + strings.Join(entries, ", ") + `}}`
}

// linkModules returns a script that gives a project the node_modules in which a program is installed.
func linkModules(t *testing.T, program string) string {
	t.Helper()
	return "ln -s " + filepath.Dir(filepath.Dir(testenv.Program(t, program))) + " node_modules"
}

func editCalc(pairs ...string) files {
	return files{"calc.js": strings.NewReplacer(pairs...).Replace(calcJS)}
}

func TestEachJavaScriptRunner(t *testing.T) {
	for program, command := range map[string]string{
		"node": "node --test --watch", "jest": "jest --watchAll --bail --coverage", "vitest": "vitest watch --globals", "mocha": "mocha -w --bail",
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			need(t, program)
			head, setup, calc := nodeHead, "", calcJS
			tests := jsTests("../calc.js", "old: false", "same: c.add(2, 3) === 5", "same: c.half(4) === 2")
			if program != "node" {
				head, setup = "", linkModules(t, program)
			}
			if program == "vitest" { // it measures only what it imports itself
				calc = strings.ReplaceAll(calc, "exports.", "export const ")
				tests = "import * as c from '../calc.js';\n" + strings.Replace(tests, ", c = require('../calc.js')", "", 1)
			}
			edit := func(pairs ...string) files { return files{"calc.js": strings.NewReplacer(pairs...).Replace(calc)} }
			runScenarios(t, files{
				".gitignore": "node_modules\n", "package.json": scripts("test", "npm run -s unit", "unit", command), "calc.js": calc,
				"test/calc.test.js": head + tests, "test/broken.test.js": "require('./gone');\n",
			}, []scenario{
				{name: "one function is only defined", setup: setup, change: edit("/ 3", "/ 2", "a * 2", "a + a"), verdict: notVerified,
					said: []string{"same (2) fails before", "Reached: calc.js::half; not calc.js::twice", "2 failed before"}},
				{name: "regression beside old failures", setup: setup, change: edit("a + b", "a * b"), verdict: failed,
					said: []string{"since your change: test/calc.test.js same\n"}},
			})
		})
	}
}

func TestTheRuleOnJavaScript(t *testing.T) {
	need(t, "node")
	project := files{".gitignore": "node_modules\n", "package.json": scripts("test", "node --test"), "calc.js": calcJS,
		"calc.test.js": nodeHead + jsTests("./calc.js", "adds: c.add(2, 3) === 5", "halves: c.half(4) === 2")}
	mended, many := editCalc("/ 3", "/ 2"), files{"test/plain.js": "require('assert').equal(require('../calc.js').twice(3), 6);\n"}
	for i := range smallSuite {
		many[fmt.Sprintf("test/t%d.test.js", i)] = nodeHead + "it('is', () => {});\n"
	}
	runScenarios(t, project, []scenario{
		{name: "old test turns", change: mended, verdict: passed, said: []string{"calc.test.js halves fails before", "Reached: calc.js::half"}},
		{name: "removed method with a common name", change: with(mended, files{"set.js": "exports.Bag = class Bag {};\n"}), verdict: notVerified,
			said: []string{"a.js still uses Bag.from", "b.js still uses Bag.from", "!c.js still", "!d.js still"},
			project: files{"set.js": "exports.Bag = class Bag {\n  static from() {}\n};\n",
				"a.js": "import { Bag } from './set.js';\nBag.from();\n", "b.js": "import { Bag as Sack } from './set.js';\nSack.from();\n",
				"c.js": "export { Bag } from './set.js';\n", "d.js": "import { Bag } from './set.js';\nArray.from(new Bag());\n"}},
		{name: "file that nothing loads", change: with(mended, files{"idle.js": "exports.limit = 1;\n"}), verdict: notVerified,
			said: []string{"ran the top level of idle.js"}},
		{name: "handler that no test calls", verdict: notVerified, said: []string{"ran calc.js::callback for 'rare'"},
			change: files{"calc.js": mended["calc.js"] + "const limit = 1;\nprocess.on('rare', () => {\n  console.log(limit);\n});\n"}},
		{name: "only a failing test runs it", change: editCalc("/ 3", "/ 4"), refactor: true, verdict: notVerified, said: []string{"ran calc.js::half"}},
		{name: "large suite with a test that has no mark", project: many, change: editCalc("a * 2", "a * 3"), verdict: failed, said: []string{"test/plain.js"}},
		{name: "old failure stops the chain", project: files{"package.json": scripts("test", "node --test && false && node more.js")},
			change: mended, verdict: notVerified, said: []string{"ends early"}},
		{name: "step after an old failure", change: editCalc("a * 2", "a * 3"), verdict: failed, project: files{
			"package.json": scripts("pretest", "npm ci", "test", "run-s test:*", "test:a", "cross-env A=1 c8 node --test", "test:b", "node more.js"),
			"more.js":      "require('assert').equal(require('./calc.js').twice(3), 6);\n"}},
		{name: "script of its own", change: mended, verdict: passed, said: []string{"npm test fails before", "Reached: calc.js::half"},
			project: files{"package.json": scripts("test", `node -e "process.exit(require('./calc').half(4) - 2 ? 1 : 0)"`)}},
		{name: "syntax error", change: files{"web/app.js": "import a from 'a';\nconsole.log(a;\n"}, verdict: failed, said: []string{"web/app.js:2: SyntaxError"}},
		{name: "syntax that is not Node's", verdict: notVerified, change: files{"jsx.js": "export default () => <p>it's</p>;\n",
			"esm.js": "export const a = await 1;\n", "flow.js": "// @flow\nlet a: number;\n", "cli.js": "#!/usr/bin/env node\nreturn;\n"}},
	})
}

func TestChecksInNodeAreReplayed(t *testing.T) {
	need(t, "node")
	needSeal(t)
	check := []string{`node -e "require('assert').equal(require('./calc.js').half(4), 2)"`}
	runScenarios(t, files{"calc.js": calcJS}, []scenario{
		{name: "witness", change: editCalc("/ 3", "/ 2"), commands: check, verdict: passed, said: []string{"the check `node -e"}},
		{name: "idle function", change: editCalc("/ 3", "/ 2", "a * 2", "a + a"), commands: check, verdict: notVerified, said: []string{"ran calc.js::twice"}},
	})
}

func TestJavaScriptWorkspaces(t *testing.T) {
	need(t, "pnpm", "tsc")
	const source = "export const add = (a: number, b: number): number => a + b;\n\nexport function half(a: number): number {\n  return a / 3;\n}\n"
	edit := func(pairs ...string) files {
		return files{"packages/lib/src/index.ts": strings.NewReplacer(pairs...).Replace(source)}
	}
	const setup = "HOME=$PWD/node_modules/.home pnpm install --offline --no-lockfile && tsc -p packages/lib"
	runScenarios(t, with(edit(), files{
		".gitignore": "node_modules\nout\n", "package.json": scripts("test", "pnpm -r test"), "pnpm-workspace.yaml": "packages: ['packages/*']\n",
		"packages/lib/package.json":  `{"name": "lib", "main": "out/index.js", "scripts": {"build": "tsc"}}`,
		"packages/lib/tsconfig.json": `{"compilerOptions": {"outDir": "out", "types": [], "lib": ["es5"], "skipLibCheck": true}, "include": ["src"]}`,
		"packages/app/package.json":  `{"name": "app", "dependencies": {"lib": "workspace:*"}, "scripts": {"test": "node --test"}}`,
		"packages/app/app.test.js":   nodeHead + jsTests("lib", "adds: c.add(2, 3) === 5", "halves: c.half(4) === 2"),
	}), []scenario{
		{name: "each side is built from its own sources", setup: setup, change: edit("/ 3", "/ 2", "a + b", "b + a + 0"), verdict: passed,
			commands: []string{"tsc -p packages/lib"}, said: []string{"index.ts::add, packages/lib/src/index.ts::half", "2 existing tests pass"}},
		{name: "type error", setup: setup, change: edit("a / 3", "'a'"), verdict: failed, said: []string{"packages/lib/src/index.ts:4: TS2322"}},
	})
}

func TestWaysOfMochaAndJest(t *testing.T) {
	project := files{".gitignore": "node_modules\n", "calc.js": calcJS, "test/calc.test.js": jsTests("../calc.js", "adds: c.add(2, 3) === 5")}
	mended := editCalc("/ 3", "/ 2")
	runScenarios(t, project, []scenario{
		{name: "only", setup: linkModules(t, "mocha"), project: files{"package.json": scripts("test", "mocha")}, verdict: failed, said: []string{"halves has .only"},
			change: with(mended, files{"test/new.js": strings.Replace(jsTests("../calc.js", "halves: c.half(4) === 2"), "it(", "it.only(", 1)})},
		{name: "set-up in another file", setup: linkModules(t, "mocha"), verdict: passed,
			project: files{"package.json": scripts("test", "mocha"), "test/setup.js": "before(() => { global.four = 4; });\n"},
			change:  with(mended, files{"test/new.js": jsTests("../calc.js", "halves: c.half(four) === 2")})},
		{name: "new snapshot", setup: linkModules(t, "jest"), project: files{"package.json": scripts("test", "jest --ci")}, verdict: passed,
			change: with(mended, files{"test/new.test.js": "it('halves', () => expect(require('../calc').half(4)).toMatchSnapshot());\n"})},
	})
}

func TestVitestWithItsTypeCheckOn(t *testing.T) {
	const source = "export function half(a: number): number {\n  return a / 3;\n}\n"
	runScenarios(t, files{".gitignore": "node_modules\n", "package.json": scripts("test", "vitest run --globals"), "calc.ts": source,
		"tsconfig.json":     `{"compilerOptions": {"types": [], "lib": ["es5"], "skipLibCheck": true}}`,
		"vitest.config.mjs": "export default { test: { typecheck: { enabled: true } } };\n", "calc.test-d.ts": "export {};\n",
		"calc.test.js": "import { half } from './calc';\nit('halves', () => expect(half(4)).toBe(2));\n",
	}, []scenario{{name: "passes", setup: linkModules(t, "vitest"), change: files{"calc.ts": strings.Replace(source, "3", "2", 1)}, verdict: passed}})
}

func TestAnOldFindingInTheTestScriptHidesNoTest(t *testing.T) {
	runScenarios(t, files{".gitignore": "node_modules\n", "package.json": scripts("test", "eslint old.js && node --test"), "old.js": "old();\n",
		"eslint.config.js": "module.exports = [{ rules: { 'no-undef': 'error' } }];\n",
		"calc.js":          calcJS, "calc.test.js": nodeHead + jsTests("./calc.js", "halves: c.half(4) === 2"),
	}, []scenario{
		{name: "eslint", setup: linkModules(t, "eslint"), change: editCalc("/ 3", "/ 2"), verdict: passed},
		{name: "stricter options still count", setup: linkModules(t, "eslint"), verdict: failed,
			change: files{"calc.js": editCalc("/ 3", "/ 2")["calc.js"] + "var spare;\n"},
			project: files{"package.json": scripts("test", "eslint --max-warnings 0 calc.js && node --test"),
				"eslint.config.js": "module.exports = [{ rules: { 'no-var': 'warn' } }];\n"}},
	})
}

func TestESLintBlocksOnlyOnNewErrors(t *testing.T) {
	runScenarios(t, files{".gitignore": "node_modules\n", "package.json": scripts("lint", "eslint --fix src"), "src/a.js": "old();\n",
		"eslint.config.js": "module.exports = [{ rules: { 'no-undef': 'error', 'no-var': 'warn' } }];\n",
	}, []scenario{{name: "new error", setup: linkModules(t, "eslint"), change: files{"src/a.js": "var a;\nold();\nfresh();\n", "tools/b.js": "other();\n"},
		verdict: failed, said: []string{"src/a.js:3: no-undef: 'fresh'", "!'old'", "!no-var", "!other"}}})
}
