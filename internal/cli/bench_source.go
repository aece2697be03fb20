package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"twa/internal/config"
	"twa/internal/host/hub"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/bench/folder"
	"twa/internal/jobs/bench/swebench"
	"twa/internal/jobs/isolate"
)

// benchSource are the flags that say which tasks run.
type benchSource struct {
	tasks, instances, repos string
	python, environments    string
	testTimeout             *time.Duration
}

func (s *benchSource) add(set *pflag.FlagSet) {
	set.StringVar(&s.tasks, "tasks", "", "task folders in `DIR`, each with issue.md and gold_tests/ (default: twelve bundled)")
	set.StringVar(&s.instances, "instances", "", "SWE-bench instances: a JSON, JSON Lines or Parquet `FILE`, or verified or lite")
	set.StringVar(&s.repos, "repos", "", "clones in `DIR`, named OWNER__NAME, OWNER/NAME or NAME (default: from GitHub)")
	set.StringVar(&s.python, "python", "", "the `INTERPRETER` for the agent's commands and the tests")
	set.StringVar(&s.environments, "environments", "", "YAML `FILE` with each repository's interpreter, paths, set-up and test command")
	set.Var(optional[time.Duration]{&s.testTimeout, config.ParseDuration}, "test-timeout",
		"stop one task's tests after `TIME` (default: 60s; 30m for an instance)")
}

// load returns the tasks that match, and names those that are malformed.
func (s *benchSource) load(ctx context.Context, filters []string, container *isolate.Container) (tasks []bench.Task, skipped []error, err error) {
	timeout := *cmp.Or(s.testTimeout, new(time.Duration))
	switch {
	case s.instances != "" && s.tasks != "":
		return nil, nil, usageErrorf("give --tasks or --instances, not both")
	case s.python != "" && container != nil:
		return nil, nil, usageErrorf("--python names a program of this machine; with --docker, the image supplies it")
	case s.instances != "":
		return s.loadInstances(ctx, filters, swebench.Options{Container: container, TestTimeout: timeout})
	case s.repos != "" || s.environments != "":
		return nil, nil, usageErrorf("--repos and --environments need --instances")
	}
	set := &folder.Set{Container: container, TestTimeout: timeout}
	if set.Python, err = bench.FindPython(s.python, "."); err != nil {
		return nil, nil, usageErrorf("--%w", err)
	}
	if s.tasks == "" {
		tasks, skipped = set.Bundled(filters)
	} else if tasks, skipped, err = set.Load(s.tasks, filters); err != nil {
		err = usageErrorf("--tasks: %w", err)
	}
	return tasks, skipped, err
}

func (s *benchSource) loadInstances(ctx context.Context, filters []string, options swebench.Options) (tasks []bench.Task, skipped []error, err error) {
	options.Repos, options.Host = s.repos, cmp.Or(os.Getenv("TWA_GIT_HOST"), "https://github.com")
	options.Cache = config.FindFolders(os.Getenv).Cache
	if _, err := os.ReadDir(s.repos); s.repos != "" && err != nil {
		return nil, nil, usageErrorf("--repos: %w", err)
	}
	if options.Recipes, err = swebench.LoadRecipes(s.python, s.environments); err != nil {
		return nil, nil, usageError(err)
	}
	if s.instances, err = swebench.Fetch(ctx, s.instances, os.Getenv(hub.MirrorVariable), options.Cache); err != nil {
		return nil, nil, err
	}
	instances, skipped, err := swebench.Load(s.instances)
	if err != nil {
		return nil, nil, usageErrorf("--instances: %w", err)
	}
	for _, instance := range instances {
		if bench.Matches(instance.ID, filters) {
			tasks = append(tasks, swebench.NewTask(instance, options))
		}
	}
	return tasks, skipped, nil
}

// paths returns where the tasks' answers lie.
func (s *benchSource) paths() (paths []string) {
	for _, path := range []string{s.tasks, s.instances, s.repos, filepath.Join(config.FindFolders(os.Getenv).Cache, "repos")} {
		if absolute, err := filepath.Abs(path); path != "" && err == nil {
			paths = append(paths, absolute)
		}
	}
	return paths
}
