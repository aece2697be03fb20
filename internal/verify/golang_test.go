package verify

import (
	"strings"
	"testing"
)

func goTestFile(pkg, imports string, tests ...string) string {
	text := "package " + pkg + "\n\nimport \"testing\"\n" + imports + "\n"
	for _, test := range tests {
		name, condition, _ := strings.Cut(test, ": ")
		text += "func " + name + "(t *testing.T) {\n\tif !(" + condition + ") {\n\t\tt.Error(\"wrong\")\n\t}\n}\n"
	}
	return text
}

func TestTheRuleOnGo(t *testing.T) {
	const source = "package m\n\nfunc Add(a, b int) int { return a + b }\n\nfunc Half(a int) int {\n\treturn a / 3\n}\n"
	project := files{"go.mod": "module m\n\ngo 1.22\n", "m.go": source, "m_test.go": goTestFile("m", "", "TestAdd: Add(1, 2) == 3", "TestHalf: Half(4) == 2")}
	edited := func(old, replacement string) files {
		return files{"m.go": strings.Replace(source, old, replacement, 1)}
	}
	mended, broken := edited("/ 3", "/ 2"), edited("a + b", "a * b")
	runScenarios(t, project, []scenario{
		{name: "old test turns", change: mended, verdict: passed, said: []string{"TestHalf fails before", "Reached: m.go::Half"}},
		{name: "regression shows its test", change: broken, verdict: failed,
			said: []string{"m_test.go:5-9\nfunc TestAdd(t *testing.T) {\n\tif !(Add(1, 2) == 3) {\n", "!Half(4)"}},
		{name: "new function", verdict: passed, said: []string{"TestOne fails before"},
			change: files{"one.go": "package m\n\nfunc One() int { return 1 }\n", "one_test.go": goTestFile("m", "", "TestOne: One() == 1")}},
		{name: "new field", verdict: passed, said: []string{"TestField fails before", "!TestIdle"},
			project: files{"box.go": "package m\n\ntype Box struct{}\n\nfunc (b Box) Size() int { return 0 }\n"},
			change: files{"box.go": "package m\n\ntype Unit = int\n\ntype Box struct{ Side Unit }\n\nfunc (b Box) Size() int { return b.Side }\n",
				"box_test.go": goTestFile("m", "", "TestIdle: Box{}.Size() == 0", "TestField: Box{Side: 2}.Size() == 2")}},
		{name: "only a failing test runs it", change: edited("/ 3", "/ 4"), refactor: true, verdict: notVerified, said: []string{"ran m.go::Half"}},
		{name: "file that is not compiled", change: with(mended, files{"m_plan9.go": "package m\n\nconst Limit = 1\n"}),
			verdict: notVerified, said: []string{"m_plan9.go"}},
		{name: "package that no test imports", project: files{"limits/l.go": "package limits\n\nconst Most = 1\n"},
			change: with(mended, files{"limits/l.go": "package limits\n\nconst Most = 2\n"}), verdict: notVerified, said: []string{"ran the top level of limits/l.go"}},
		{name: "constant of another package", verdict: passed, change: files{"limits/l.go": "package limits\n\nconst Most = 2\n"},
			project: files{"limits/l.go": "package limits\n\nconst Most = 1\n", "x_test.go": goTestFile("m", `import "m/limits"`, "TestMost: limits.Most == 2")}},
		{name: "vet", change: files{"p.go": "package m\n\nfunc P(a int) { a = a }\n"}, verdict: failed, said: []string{"p.go:3: self-assignment"}},
		{name: "same name in the external tests", project: files{"x_test.go": goTestFile("m_test", `import "m"`, "TestHalf: m.Add(2, 3) == 5"),
			"m_test.go": goTestFile("m", "", "TestHalf: Half(4) == 2")}, change: broken, verdict: failed, said: []string{"TestHalf (2)"}},
		{name: "old panic", project: files{"z_test.go": goTestFile("m", "", "TestPanic: []bool{}[Add(0, 0)]")}, change: mended,
			verdict: notVerified, said: []string{"ends early"}},
		{name: "another module of the workspace", change: files{"m.go": strings.Replace(source, "a + b", "2*a + 1", 1)}, verdict: failed, said: []string{"app TestFive"},
			project: files{"go.work": "go 1.22\n\nuse (\n\t.\n\t./app\n)\n", "app/go.mod": "module app\n\ngo 1.22\n",
				"app/app_test.go": goTestFile("app", `import "m"`, "TestFive: m.Add(1, 4) == 5")}},
	})
}
