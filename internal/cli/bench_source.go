package cli

import (
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"twa/internal/bench"
	"twa/internal/bench/swebench"
	"twa/internal/config"
)

// benchSource are the flags that say which tasks run, and where.
type benchSource struct {
	instances, repos     string
	python, environments string
	testTimeout          *time.Duration
}

func (s *benchSource) add(set *pflag.FlagSet) {
	set.StringVar(&s.instances, "instances", "", "SWE-bench instances: a JSON, JSON Lines or Parquet `FILE`, or verified or lite")
	set.StringVar(&s.repos, "repos", "", "`DIR` of clones named OWNER__NAME, OWNER/NAME or NAME (default: fetch from GitHub)")
	set.StringVar(&s.python, "python", "", "the `INTERPRETER` for the agent's commands and the tests")
	set.StringVar(&s.environments, "environments", "", "YAML `FILE` with each repository's interpreter, paths, set-up and test command")
	set.Var(optional[time.Duration]{&s.testTimeout, config.ParseDuration}, "test-timeout", "`TIME` for one task's tests (default: 60s; 30m for an instance)")
}

func (s *benchSource) load(filters []string, folders config.Folders, warn func(string)) ([]bench.Task, error) {
	options := swebench.Options{Repos: s.repos, Host: "https://github.com", Cache: folders.Cache}
	if s.testTimeout != nil {
		options.TestTimeout = *s.testTimeout
	}
	if s.repos != "" {
		if _, err := os.ReadDir(s.repos); err != nil {
			return nil, usageErrorf("--repos: %w", err)
		}
	}
	var err error
	if options.Recipes, err = swebench.LoadRecipes(s.python, s.environments); err != nil {
		return nil, usageError(err)
	}
	instances, skipped, err := swebench.Load(s.instances)
	if err != nil {
		return nil, usageErrorf("--instances: %w", err)
	}
	for _, fault := range skipped {
		warn("skipped " + fault.Error())
	}
	var tasks []bench.Task
	for _, instance := range instances {
		if bench.Matches(instance.ID, filters) {
			tasks = append(tasks, swebench.NewTask(instance, options))
		}
	}
	return tasks, nil
}

// paths returns where the tasks' answers lie.
func (s *benchSource) paths() (paths []string) {
	for _, path := range []string{s.instances, s.repos} {
		if absolute, err := filepath.Abs(path); path != "" && err == nil {
			paths = append(paths, absolute)
		}
	}
	return paths
}
