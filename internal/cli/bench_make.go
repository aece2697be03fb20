package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"twa/internal/cli/help"
	"twa/internal/config"
	"twa/internal/host/disk"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/bench/history"
	"twa/internal/jobs/bench/swebench"
	"twa/internal/text/plain"
	"twa/internal/text/script"
)

// maxUnrunnable ends a search that has gone back beyond what the installed packages can test.
const maxUnrunnable = 5

type benchMakeFlags struct {
	revisions, name, out string
	limit, commits, runs int
	python, environments string
	testTimeout          *time.Duration
}

func benchMakeCommand() *cobra.Command {
	var f benchMakeFlags
	cmd := &cobra.Command{
		Use:   "make [REPOSITORY]",
		Short: "Make tasks from a repository's history",
		Long: "Make SWE-bench instances of the commits whose tests fail before them and pass after them. " +
			"The tests run on this machine, in scratch checkouts. The repository is only read.",
		Example: "  twa bench make ~/src/app -o app.jsonl\n  twa bench --instances app.jsonl --repos ~/src/app",
		Args:    takes(0, 1),
		RunE:    f.run,
	}
	set := cmd.Flags()
	set.StringVarP(&f.out, "output", "o", "", "add to the JSON Lines `FILE`, and skip what it holds (default: standard output)")
	help.Alias(set, "output", "out")
	set.StringVar(&f.revisions, "revisions", "HEAD", "the branch, commit or `RANGE` to search, newest first")
	set.IntVarP(&f.limit, "limit", "n", 20, "stop at `N` instances, those in the file included")
	set.IntVar(&f.commits, "commits", 1000, "look at no more than `N` commits")
	set.IntVar(&f.runs, "repeats", 2, "run the tests `N` times on each side, to drop flaky ones")
	help.Alias(set, "repeats", "runs")
	set.StringVar(&f.name, "name", "", "the repository's `OWNER/NAME` (default: from its origin or folder)")
	set.StringVar(&f.python, "python", "", "the `INTERPRETER` for the tests")
	set.StringVar(&f.environments, "environments", "", "YAML `FILE` with the interpreter, paths, set-up and test command")
	set.Var(optional[time.Duration]{&f.testTimeout, config.ParseDuration}, "test-timeout", "`TIME` for one run of the tests (default: 30m)")
	return cmd
}

func (f *benchMakeFlags) run(cmd *cobra.Command, args []string) error {
	maker, err := f.maker(cmd.Context(), append(args, ".")[0])
	if err != nil {
		return usageError(err)
	}
	commits, err := maker.Repository.Commits(cmd.Context(), f.revisions, f.commits)
	if err != nil {
		return usageErrorf("--revisions: %w", err)
	}
	search := instanceSearch{maker: maker, limit: f.limit, held: map[string]bool{}, out: cmd.OutOrStdout(), progress: cmd.ErrOrStderr()}
	if f.out != "" {
		file, held, err := openInstances(f.out)
		if err != nil {
			return usageErrorf("--output: %w", err)
		}
		defer file.Close()
		search.out, search.held = file, held
	}
	if err := search.run(cmd.Context(), commits); err != nil {
		return err
	}
	if f.out != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "Read the problem statements, then run:", f.benchCommandLine(maker.Repository))
	}
	return nil
}

func (f *benchMakeFlags) maker(ctx context.Context, dir string) (maker history.Maker, err error) {
	if min(f.limit, f.commits, f.runs) < 1 {
		return maker, errors.New("--limit, --commits and --repeats must be at least 1")
	}
	maker.Runs = f.runs
	if f.testTimeout != nil {
		maker.Options.TestTimeout = *f.testTimeout
	}
	if maker.Repository, err = history.Open(ctx, dir); err != nil {
		return maker, err
	}
	if f.name != "" {
		maker.Repository.Name = f.name
	}
	if owner, name, _ := strings.Cut(maker.Repository.Name, "/"); bench.CheckName(owner) != nil || bench.CheckName(name) != nil {
		return maker, fmt.Errorf("%q is not of the form OWNER/NAME: give one with --name", maker.Repository.Name)
	}
	maker.Options.Recipes, err = swebench.LoadRecipes(f.python, f.environments)
	return maker, err
}

func (f *benchMakeFlags) benchCommandLine(repository history.Repository) string {
	line := "twa bench"
	for _, flag := range [][2]string{
		{"instances", f.out}, {"repos", repository.Dir}, {"python", f.python}, {"environments", f.environments},
	} {
		if flag[1] != "" {
			line += " --" + flag[0] + " " + script.Quote(flag[1])
		}
	}
	return line
}

// openInstances opens a file for adding to, and returns the ids in it. It
// refuses a file that holds anything but instances, one to a line.
func openInstances(path string) (*os.File, map[string]bool, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0) // a pipe or a device holds nothing to skip
		if errors.Is(err, syscall.ENXIO) {
			err = fmt.Errorf("%s is a pipe that nothing reads", path)
		}
		return file, map[string]bool{}, err
	}
	data, err := disk.ReadInput(path, bench.MaxDataSize)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, nil, err
	}
	held := map[string]bool{}
	for line := range bytes.Lines(plain.TrimBOM(data)) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var row swebench.Instance
		if json.Unmarshal(line, &row) != nil || row.ID == "" || row.Commit == "" { // a prediction has an id too
			return nil, nil, fmt.Errorf("%s has a line that is not an instance", path)
		}
		held[row.ID] = true
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err == nil && len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		_, err = file.WriteString("\n")
	}
	return file, held, err
}

// instanceSearch writes each instance as it is made, and says what became of every candidate.
type instanceSearch struct {
	maker         history.Maker
	limit         int
	held          map[string]bool
	out, progress io.Writer
}

func (s instanceSearch) run(ctx context.Context, commits []history.Commit) error {
	var seen, unrunnable int
	for ; seen < len(commits) && len(s.held) < s.limit && unrunnable < maxUnrunnable; seen++ {
		commit := commits[seen]
		instance, flaky, err := s.try(ctx, commit)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, history.ErrNoCandidate) || errors.Is(err, errHeld):
		case err != nil:
			if errors.Is(err, history.ErrEnvironment) {
				unrunnable++
			}
			s.tell(commit, "skipped: %v", err)
		default:
			if err := json.NewEncoder(s.out).Encode(instance); err != nil {
				return err
			}
			s.held[instance.ID], unrunnable = true, 0
			s.tell(commit, "made %s: %d fail-to-pass, %d pass-to-pass, %d flaky",
				instance.ID, len(instance.FailToPass), len(instance.PassToPass), len(flaky))
		}
	}
	if unrunnable == maxUnrunnable {
		fmt.Fprintf(s.progress, "Stopped: the tests of %d commits did not run here. See --python, --environments and --revisions.\n",
			unrunnable)
	}
	fmt.Fprintf(s.progress, "Commits looked at: %d. Instances: %d.\n", seen, len(s.held))
	if len(s.held) == 0 {
		return errors.New("no commit changes both code and tests so that a test goes from failing to passing")
	}
	return nil
}

var errHeld = errors.New("its instance is made already")

func (s instanceSearch) try(ctx context.Context, commit history.Commit) (made history.Instance, flaky []string, err error) {
	candidate, err := s.maker.Repository.Split(ctx, commit)
	if err != nil {
		return made, nil, err
	}
	if s.held[candidate.InstanceID] {
		return made, nil, errHeld
	}
	return s.maker.Make(ctx, candidate)
}

func (s instanceSearch) tell(commit history.Commit, format string, args ...any) {
	fmt.Fprintln(s.progress, plain.Text(fmt.Sprintf("%.10s %.90s\n  %s", commit.ID, commit.Subject(), fmt.Sprintf(format, args...))))
}
