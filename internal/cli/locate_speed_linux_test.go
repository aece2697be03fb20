package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
)

const timedTask = "QuerySet.bulk_create() ignores the db_column of update_fields\nThe ON CONFLICT clause names the field, so the insert fails."

// BenchmarkLocate times twa locate beside ctags and ripgrep, turn by turn, in
// the checkout of Django that TWA_BENCH_TREE names. It reports medians.
func BenchmarkLocate(b *testing.B) {
	const other = "The admin's date filter shows the wrong day\nDateFieldListFilter does not convert to the current time zone."
	tree, runs := timedTree(b), timedRuns{}
	ctags, rg := testenv.Program(b, "ctags"), testenv.Program(b, "rg")
	for b.Loop() {
		user := clitest.NewUser(b)
		runs.measure(b, "ctags", tree, exec.Command(ctags, "-R", "--languages=Python", "-f", filepath.Join(user.Home, "tags"), "."))
		runs.measure(b, "rg", tree, exec.Command(rg, "bulk_create", "."))
		runs.measure(b, "cold", tree, user.Command(tree, "locate", timedTask))
		runs.measure(b, "warm", tree, user.Command(tree, "locate", timedTask))
		// The index is warm, but this task's files have yet to be parsed.
		runs.measure(b, "new-task", tree, user.Command(tree, "locate", other))
	}
	runs.report(b, [2]string{"cold", "ctags"}, [2]string{"warm", "rg"}, [2]string{"new-task", "rg"})
}

// BenchmarkLocateTenfold compares one copy of that checkout's files with ten, without git.
func BenchmarkLocateTenfold(b *testing.B) {
	tree, runs := timedTree(b), timedRuns{}
	folders := map[int]string{1: b.TempDir(), 10: b.TempDir()}
	for copies, folder := range folders {
		for i := range copies {
			testenv.Git(b, tree, "checkout-index", "--all", fmt.Sprintf("--prefix=%s/copy%d/", folder, i))
		}
	}
	for b.Loop() {
		for copies, folder := range folders {
			user := clitest.NewUser(b)
			for _, cache := range []string{"cold", "warm"} {
				runs.measure(b, fmt.Sprint(cache, copies), folder, user.Command(folder, "locate", timedTask))
			}
		}
	}
	runs.report(b, [2]string{"cold10", "cold1"}, [2]string{"warm10", "warm1"})
}

func timedTree(b *testing.B) string {
	tree := os.Getenv("TWA_BENCH_TREE")
	if tree == "" {
		b.Skip("needs TWA_BENCH_TREE")
	}
	return tree
}

// timedRuns holds, by name, the milliseconds and the peak memory of each run of a command.
type timedRuns map[string]struct{ ms, mebibytes []float64 }

func (r timedRuns) measure(b *testing.B, name, dir string, cmd *exec.Cmd) {
	cmd.Dir = dir
	start := time.Now()
	// Output goes to a pipe: ripgrep stops early when it writes to /dev/null.
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", name, err, out)
	}
	runs := r[name]
	runs.ms = append(runs.ms, 1000*time.Since(start).Seconds())
	runs.mebibytes = append(runs.mebibytes, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	r[name] = runs
}

// report gives each command's median time and highest memory, and the ratio of the times of each pair.
func (r timedRuns) report(b *testing.B, pairs ...[2]string) {
	median := func(name string) float64 { return slices.Sorted(slices.Values(r[name].ms))[len(r[name].ms)/2] }
	for name, runs := range r {
		b.ReportMetric(median(name), name+"-ms")
		b.ReportMetric(slices.Max(runs.mebibytes), name+"-MiB")
	}
	for _, pair := range pairs {
		b.ReportMetric(median(pair[0])/median(pair[1]), pair[0]+"/"+pair[1])
	}
	b.ReportMetric(0, "ns/op")
}
