package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"twa/internal/host/git"
	"twa/internal/jobs/bench/swebench"
	"twa/internal/jobs/isolate"
	"twa/internal/verify/testlog"
)

// checkout is an instance at its base commit, in which patches are tried one after another.
type checkout struct {
	isolate.Place
	task   *swebench.Task
	repo   git.Repo
	loaded time.Time // when a patch was last applied
}

func checkOut(ctx context.Context, task *swebench.Task) (*checkout, error) {
	place, err := task.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	c := &checkout{Place: place, task: task, repo: git.Repo{Dir: place.Dir, Isolated: true}}
	// What the set-up made is committed, or the gate would take it for part of the change.
	_, notAdded := c.repo.Run(ctx, "add", "--all")
	_, notCommitted := c.repo.Run(ctx, "-c", "user.name=twa", "-c", "user.email=", "-c", "maintenance.auto=false",
		"commit", "--quiet", "--allow-empty", "--message=Set up")
	if err := errors.Join(notAdded, notCommitted, os.Mkdir(c.Aside("home"), 0o755), os.Mkdir(c.Aside("tmp"), 0o755)); err != nil {
		return nil, errors.Join(err, c.Remove())
	}
	return c, nil
}

// load makes the files those of the base commit with the patches applied.
func (c *checkout) load(ctx context.Context, patches ...string) error {
	if !c.loaded.IsZero() {
		time.Sleep(time.Second - time.Since(c.loaded)) // Python knows stale bytecode by a file's size and its time in seconds
		_, notReset := c.repo.Run(ctx, "reset", "--hard", "--quiet")
		_, notCleaned := c.repo.Run(ctx, "clean", "-ffdq")
		if err := errors.Join(notReset, notCleaned); err != nil {
			return err
		}
	}
	defer func() { c.loaded = time.Now() }()
	for _, patch := range patches {
		if err := isolate.Apply(ctx, c.Dir, patch); err != nil {
			return fmt.Errorf("the patch does not apply: %w", err)
		}
	}
	return nil
}

// oldTests runs test files, as they are at the base commit, on the code with a patch.
// It reports whether the runner found nothing wrong.
func (c *checkout) oldTests(ctx context.Context, patch string, files []string) (log testlog.Log, ok bool, err error) {
	if err := c.load(ctx, patch); err != nil {
		return log, false, err
	}
	listed, err := c.repo.Run(ctx, slices.Concat([]string{"--literal-pathspecs", "ls-files", "-z", "--"}, files)...)
	if err != nil || listed == "" || len(files) == 0 {
		return log, true, err
	}
	if _, err := c.repo.Pipe(ctx, strings.NewReader(listed), "checkout-index", "--force", "-z", "--stdin"); err != nil {
		return log, false, err
	}
	return c.tests(ctx, git.Records(listed))
}

func (c *checkout) tests(ctx context.Context, files []string) (log testlog.Log, ok bool, err error) {
	// Two runs must not differ by the order of a set.
	return c.task.RunFiles(ctx, c.Place, files, c.confined("env", "PYTHONHASHSEED=0"))
}

// confined returns a command line that has no network, a home of its own, and only the instance's variables.
func (c *checkout) confined(args ...string) []string {
	return slices.Concat(bubblewrap(),
		[]string{"env", "-i", "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=" + c.Aside("home"), "TMPDIR=" + c.Aside("tmp")},
		c.Env, args)
}

// bubblewrap is used directly because twa's own sandbox goes on with a warning where it cannot cut off the network.
func bubblewrap() []string {
	return []string{
		"bwrap", "--ro-bind", "/", "/", "--bind", os.TempDir(), os.TempDir(), "--dev", "/dev", "--proc", "/proc",
		"--unshare-net", "--unshare-pid", "--die-with-parent", "--",
	}
}

func checkConfinement(ctx context.Context) error {
	args := append(bubblewrap(), "true")
	if out, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("bubblewrap is needed to keep the tests off the network: %w %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}
