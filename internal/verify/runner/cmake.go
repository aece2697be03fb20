package runner

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/text/script"
	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

// cmake builds a project and runs CTest.
type cmake struct {
	module
	whole
}

var (
	cmakeTesting = lazy.Regexp(`(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)`)
	cmakeOption  = lazy.Regexp(`(?im)^\s*option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING))\s`)
	cmakeSetting = lazy.Regexp(`(?m)^CMAKE_(?:PREFIX_PATH|TOOLCHAIN_FILE|C_COMPILER|CXX_COMPILER):\w+=.+$`)
)

func newCMake(m module) Runner {
	hasTests := slices.ContainsFunc(m.foldersWith("CMakeLists.txt"), func(dir string) bool {
		return subpath.Within(dir, m.dir) && cmakeTesting().MatchString(m.read(path.Join(dir, "CMakeLists.txt")))
	})
	if m.program("cmake") == "" || m.program("ctest") == "" || m.nested("CMakeLists.txt") || !hasTests {
		return nil
	}
	return cmake{module: m}
}

func cEndings() []string { return slices.Concat(coverage.CSources, coverage.CHeaders) }

func (r cmake) Module() Module { return Module{r.dir, cEndings()} }

// options returns those that switch the project's tests on.
func (r cmake) options() []string {
	return collect(cmakeOption().FindAllStringSubmatch(r.file("CMakeLists.txt"), -1), func(m []string) string { return "-D" + m[1] + "=ON" })
}

func (r cmake) Usage() string {
	return r.in(words("cmake -B build", r.options()...) + " && cmake --build build && ctest --test-dir build --output-on-failure")
}

// buildFolder lies in the copy, since CMake ties a build to the path of its sources. A copy keeps these folders between runs.
func (r cmake) buildFolder() string {
	for _, name := range []string{"_build", "build", "target"} {
		if _, err := os.Lstat(filepath.Join(r.Root, r.dir, name)); err != nil {
			return name
		}
	}
	return "_build/twa"
}

// Command builds both sides with --coverage, so that it cannot be what tells them apart. If it cannot link, they do without.
func (r cmake) Command(job Job) (string, error) {
	// The user's own build knows where the compilers and libraries are.
	settings := collect(cmakeSetting().FindAllString(r.file("build/CMakeCache.txt"), -1), func(line string) string { return "-D" + line })
	folder, log := r.buildFolder(), script.Quote(filepath.Join(job.Dir, "build.log"))
	ctest := []string{"--output-on-failure", "--output-junit", filepath.Join(job.Dir, "ctest.xml")}
	if names := collect(job.Tests, func(id testlog.ID) string { return ctestSpecial().ReplaceAllString(id.Name, `\$0`) }); len(names) > 0 {
		ctest = append(ctest, "-R", "^("+strings.Join(names, "|")+")$")
	}
	return strings.Join([]string{
		r.in("build() {"),
		`	CFLAGS="${CFLAGS-} $1" CXXFLAGS="${CXXFLAGS-} $1" ` + words("cmake -S . -B "+folder, append(settings, r.options()...)...) + " &&",
		fmt.Sprintf("	cmake --build %s --parallel %d", folder, runtime.NumCPU()),
		"} >" + log + " 2>&1",
		fmt.Sprintf(`build --coverage || { grep -qE '__gcov|-lgcov|_rt\.profile|--coverage' %s && rm -rf %s && build ''; } || { cat %[1]s; exit 1; }`,
			log, folder),
		"cd " + folder + " && " + coverage.ClearGcov,
		words("ctest", ctest...),
		"code=$?", job.GcovScript(), "exit $code",
	}, "\n"), nil
}

var ctestSpecial = lazy.Regexp(`[\\^$.|?*+()\[\]]`)

func (r cmake) Read(job Job, output Output) Report {
	report := Report{}
	data, err := os.ReadFile(filepath.Join(job.Dir, "ctest.xml"))
	if err != nil && !strings.Contains(output.Text, "No tests were found") { // the build failed, or CTest is older than 3.21
		report = readWhole("ctest", testlog.Log{}, output)
	} else {
		cases, _ := testlog.JUnit(data)
		var tests []testlog.Test
		for _, c := range cases {
			// CTest also calls a test skipped whose program is missing, or whose fixture has failed.
			if c.Status == testlog.Skipped && c.Reason != "" && !lists.AnyIn(c.Reason, []string{"SKIP_", "Disabled"}) {
				c.Status = testlog.Failed
			}
			tests = append(tests, testlog.Test{ID: testlog.ID{Name: c.Name}, Status: c.Status})
		}
		report.Log = testlog.Numbered(tests)
		report.Aborted = output.ExitCode != 0 && len(report.With(testlog.Failed)) == 0
	}
	report.Coverage = job.ReadGcov(r.Module().Owns)
	return report
}
