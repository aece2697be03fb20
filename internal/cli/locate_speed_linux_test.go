package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"twa/internal/cli/clitest"
	"twa/internal/testenv"
)

// BenchmarkLocate times twa locate beside ctags and ripgrep, turn by turn, in
// the checkout of Django that TWA_BENCH_TREE names. It reports medians.
func BenchmarkLocate(b *testing.B) {
	tree := os.Getenv("TWA_BENCH_TREE")
	if tree == "" {
		b.Skip("needs TWA_BENCH_TREE")
	}
	const (
		task  = "QuerySet.bulk_create() ignores the db_column of update_fields\nThe ON CONFLICT clause names the field, so the insert fails."
		other = "The admin's date filter shows the wrong day\nDateFieldListFilter does not convert to the current time zone."
	)
	ctags, rg := testenv.Program(b, "ctags"), testenv.Program(b, "rg")
	seconds, peak := map[string][]float64{}, map[string]int64{}
	measure := func(name string, cmd *exec.Cmd) {
		cmd.Dir = tree
		start := time.Now()
		// Output goes to a pipe: ripgrep stops early when it writes to /dev/null.
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", name, err, out)
		}
		seconds[name] = append(seconds[name], time.Since(start).Seconds())
		peak[name] = max(peak[name], cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	for b.Loop() {
		user := clitest.NewUser(b)
		measure("ctags", exec.Command(ctags, "-R", "--languages=Python", "-f", filepath.Join(user.Home, "tags"), "."))
		measure("rg", exec.Command(rg, "bulk_create", "."))
		measure("cold", user.Command(tree, "locate", task))
		measure("warm", user.Command(tree, "locate", task))
		// The index is warm, but this task's files have yet to be parsed.
		measure("new-task", user.Command(tree, "locate", other))
	}
	median := func(name string) float64 { return slices.Sorted(slices.Values(seconds[name]))[len(seconds[name])/2] }
	for name := range seconds {
		b.ReportMetric(1000*median(name), name+"-ms")
	}
	b.ReportMetric(median("cold")/median("ctags"), "cold/ctags")
	b.ReportMetric(median("warm")/median("rg"), "warm/rg")
	b.ReportMetric(median("new-task")/median("rg"), "new-task/rg")
	b.ReportMetric(float64(peak["cold"])/1024, "cold-MiB")
	b.ReportMetric(float64(peak["warm"])/1024, "warm-MiB")
	b.ReportMetric(0, "ns/op")
}
