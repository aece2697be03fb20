package runner

import (
	"strings"
	"testing"
)

func TestDetectionOfPackages(t *testing.T) {
	type files = map[string]string
	const nodeTest = `{"scripts": {"test": "node --test"}}`
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"yarn.lock":                 {files{"package.json": nodeTest, "yarn.lock": ""}, "yarn test"},
		"packageManager":            {files{"package.json": `{"packageManager": "pnpm@9.0.0"}`, "a/package.json": nodeTest}, "cd a && pnpm test"},
		"devEngines":                {files{"package.json": `{"devEngines": {"packageManager": [{"name": "pnpm"}]}, ` + nodeTest[1:]}, "pnpm test"},
		"browser tests come first":  {files{"package.json": `{"scripts": {"test": "playwright test", "test:unit": "node --test"}}`}, "npm run test:unit"},
		"a comment among scripts":   {files{"package.json": `{"scripts": {"//": ["why"], "test": "node --test"}}`}, "npm test"},
		"scripts in a circle":       {files{"package.json": `{"scripts": {"test": "npm test && npm test && node --test"}}`}, "npm test"},
		"no package.json":           {files{"a.test.js": "require('node:test')"}, "node --test"},
		"root calls the members":    {files{"package.json": `{"scripts": {"test": "turbo run test"}}`, "a/package.json": nodeTest}, "cd a && npm test"},
		"root changes the folder":   {files{"package.json": `{"scripts": {"test": "cd a && npm test"}}`, "a/package.json": nodeTest}, "cd a && npm test"},
		"root tests a bare member":  {files{"package.json": nodeTest, "a/package.json": "{}", "a/a.test.js": "require('node:test')"}, "npm test"},
		"root has tests of its own": {files{"package.json": nodeTest, "a/package.json": nodeTest}, "npm test; cd a && npm test"},
	} {
		p := project(t, c.files, "bin/node", "bin/npm", "bin/pnpm", "bin/yarn")
		if got := strings.Join(collect(p.Runners(), Runner.Usage), "; "); got != c.want {
			t.Errorf("%s: found %q, want %q", name, got, c.want)
		}
	}
}

func TestUnitsOfAPackage(t *testing.T) {
	for command, want := range map[string]string{
		"node --test":                      "test/a.js test/unit/b.test.js",
		"node --import tsx --test 'src/*'": "src/c.spec.ts",
		"node --test $(find test)":         "",
		"node --test dist/":                "",
		"vitest run --config v.js unit":    "test/unit/b.test.js",
		"jest":                             "src/c.spec.ts test/a.js test/unit/b.test.js",
	} {
		p := project(t, map[string]string{
			"package.json": `{"main": "dist/index.js", "scripts": {"test": "` + command + `"}}`, "src/c.spec.ts": "", "test/a.js": "it('is')",
			"test/helper.js": "exports.same = assert.equal", "test/unit/b.test.js": "",
			"member/package.json": `{"scripts": {"test": "node --test"}}`, "member/d.test.js": "",
		}, "bin/node", "bin/jest", "bin/vitest")
		if got := strings.Join(p.Runners()[0].Units(nil), " "); got != want {
			t.Errorf("%s: the units are %q, want %q", command, got, want)
		}
	}
}
