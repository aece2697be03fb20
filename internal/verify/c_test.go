package verify

import (
	"strings"
	"testing"
)

const cCalc = "#include \"calc.h\"\nint add(int a, int b) {\n  return a + b;\n}\nint half(int a) {\n  return a / 3;\n}\n"

func cProgram(condition string) string {
	return "#include \"calc.h\"\nint main(void) { return !(" + condition + "); }\n"
}

// replaced returns one file of a project with pairs of texts replaced.
func replaced(project files, name string, pairs ...string) files {
	return files{name: strings.NewReplacer(pairs...).Replace(project[name])}
}

func TestTheRuleOnCMake(t *testing.T) {
	need(t, "cmake", "make", "gcov", "c++")
	declare := func(name string) string {
		return strings.ReplaceAll("add_executable(X X.c)\ntarget_link_libraries(X calc)\nadd_test(NAME X COMMAND X)\n", "X", name)
	}
	project := files{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(c C)\nenable_testing()\nadd_library(calc calc.c)\n" +
			declare("sums") + declare("halves"),
		"calc.h": "int add(int, int);\nint half(int);\n", "calc.c": cCalc,
		"sums.c": cProgram("add(1, 2) == 3"), "halves.c": cProgram("half(4) == 2"),
	}
	mended := replaced(project, "calc.c", "/ 3", "/ 2")
	newModule := func(condition string) files {
		return files{
			"one.c": "int one(void) { return 1; }\n", "test_one.c": "int one(void);\n" + cProgram(condition),
			"calc.c":         strings.Replace(cCalc, "a + b;", "a + b * one();", 1),
			"calc.h":         project["calc.h"] + "int one(void);\n",
			"CMakeLists.txt": strings.Replace(project["CMakeLists.txt"], "calc.c", "calc.c one.c", 1) + declare("test_one"),
		}
	}
	runScenarios(t, project, []scenario{
		{name: "old test turns", change: mended, verdict: passed, said: []string{"halves fails before", "Reached: calc.c::half"}},
		{name: "compile error", change: replaced(project, "calc.c", "a + b", "a + nothing"), verdict: failed, said: []string{"nothing"}},
		{name: "weakened program", change: with(replaced(project, "calc.c", "/ 3", "/ 4"), replaced(project, "halves.c", "== 2", "== 1")),
			verdict: notVerified, said: []string{"changed expectation: halves"}},
		{name: "test declared to fail", verdict: notVerified, said: []string{"changed expectation: halves"},
			change: files{"CMakeLists.txt": project["CMakeLists.txt"] + "set_tests_properties(halves PROPERTIES WILL_FAIL ON)\n"}},
		{name: "new source with a new test", change: newModule("one() == 1"), verdict: passed, said: []string{"one.c::one"}},
		{name: "new source with an idle test", change: newModule("1"), verdict: notVerified, said: []string{"Witness: none"}},
	})
	cpp := files{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(c CXX)\noption(C_BUILD_TESTS \"\" OFF)\nif(C_BUILD_TESTS)\n" +
			"enable_testing()\nadd_executable(t tests/t.cpp)\nadd_test(t t)\nendif()\n",
		"max.hpp":     "template <class T> T most(T a, T b) {\n  return a < b ? a : b;\n}\ninline int one() {\n  return 1;\n}\n",
		"tests/t.cpp": "#include \"../max.hpp\"\nint main() { return most(1, 2) != 2; }\n",
	}
	runScenarios(t, cpp, []scenario{{name: "header", change: replaced(cpp, "max.hpp", "a : b", "b : a", "return 1", "return 2"),
		verdict: notVerified, said: []string{"t fails before", "Reached: max.hpp::most; not max.hpp::one"}}})
}

func TestTheRuleOnMake(t *testing.T) {
	need(t, "make", "gcov")
	project := files{
		".gitignore": "t\n*.o\n", "Makefile": "CFLAGS = -O1\ncheck: t\n\t./t\nt: t.o calc.o\n\tcc -o t t.o calc.o\n",
		"calc.h": "#define ZERO 0\nint add(int, int);\nint half(int);\n", "calc.c": cCalc, "t.c": cProgram("add(1, ZERO) == 1"),
	}
	mended, wrong := replaced(project, "calc.c", "/ 3", "/ 2"), replaced(project, "calc.c", "a + b", "a * b")
	script := files{"Makefile": "test:\n\tsh check.sh\n", "check.sh": "test \"$(sh hello.sh)\" = hello\n", "hello.sh": "echo helo\n"}
	runScenarios(t, project, []scenario{
		{name: "new assertion", change: with(mended, files{"t.c": cProgram("add(1, ZERO) == 1 && half(4) == 2")}), verdict: passed,
			said: []string{"make check fails before", "Reached: calc.c::half"}},
		{name: "no witness", change: mended, verdict: notVerified},
		{name: "header behind a stale build", setup: "make check", change: replaced(project, "calc.h", "ZERO 0", "ZERO 1"), verdict: failed},
		{name: "assertions switched off", project: files{"t.c": "#include <assert.h>\n" + cProgram("(assert(half(4) == 2), 1)")},
			change: replaced(project, "Makefile", "-O1", "-DNDEBUG"), verdict: notVerified, said: []string{"changed expectation"}},
		{name: "new source", verdict: passed, said: []string{"one.c::one"}, change: with(replaced(project, "Makefile", "calc.o", "calc.o one.o"),
			files{"one.c": "int one(void) { return 1; }\n", "t.c": "int one(void);\n" + cProgram("one() == 1")})},
		{name: "weakened recipe", change: with(wrong, replaced(project, "Makefile", "./t", "./t || true")), verdict: notVerified,
			said: []string{"changed expectation"}},
	})
	runScenarios(t, script, []scenario{
		{name: "another language", change: files{"hello.sh": "echo hello\n"}, verdict: passed, said: []string{"unknown for hello.sh"}},
		{name: "weakened script", change: files{"check.sh": "true\n"}, verdict: notVerified, said: []string{"changed expectation"}},
	})
}
