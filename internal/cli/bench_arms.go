package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"twa/internal/config"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/bench/swebench"
)

// benchArms are the flags that say who attempts the tasks.
type benchArms struct {
	shared                     []string // twa's own flags, as given, for every arm
	twa, commands, predictions []string

	covered []map[string]string // the patches of each predictions file
	skipped []error             // their bad rows
}

func (a *benchArms) addShared(set *pflag.FlagSet) {
	twaFlags(&config.Flags{}).VisitAll(func(flag *pflag.Flag) {
		flag.Value = forwarded{flag.Value, flag.Name, &a.shared}
		switch flag.Name {
		case "max-steps":
			flag.Usage = "stop an agent after `N` replies (default: 30 for twa on task folders)"
		case "max-cost":
			flag.Usage = "stop an agent before one task's bill passes `USD`"
		case "timeout":
			flag.Usage = "stop an agent after `TIME`: seconds, or like 10m (default: 30m)"
		}
		set.AddFlag(flag)
	})
}

func (a *benchArms) add(set *pflag.FlagSet) {
	set.StringArrayVar(&a.twa, "arm", nil, "twa with further flags, as `NAME=FLAGS`")
	set.StringArrayVar(&a.commands, "agent", nil, "another agent, as `NAME=COMMAND` with {task}, {task_file}, {model}, {base_url}")
	set.StringArrayVar(&a.predictions, "predictions", nil, "grade the patches in `[NAME=]FILE`, or gold or empty")
}

func (a *benchArms) build(ctx context.Context, agents *benchAgents) (arms []bench.Arm, err error) {
	if len(a.twa)+len(a.commands)+len(a.predictions) == 0 {
		a.twa = []string{"twa="}
	}
	for _, kind := range []struct {
		specs []string
		build func(spec string) (bench.Arm, error)
	}{{a.twa, namedArm(ctx, agents.twa)}, {a.commands, namedArm(ctx, agents.command)}, {a.predictions, a.predictionsArm}} {
		for _, spec := range kind.specs {
			arm, err := kind.build(spec)
			if err == nil {
				err = bench.CheckName(arm.Name)
			}
			if err == nil && slices.ContainsFunc(arms, func(other bench.Arm) bool { return other.Name == arm.Name }) {
				err = fmt.Errorf("two arms are named %s", arm.Name)
			}
			if err != nil {
				return nil, err
			}
			arms = append(arms, arm)
		}
	}
	return arms, nil
}

// namedArm reads NAME=REST, and has build make an arm of the rest.
func namedArm(ctx context.Context, build func(context.Context, string) (bench.Arm, error)) func(string) (bench.Arm, error) {
	return func(spec string) (bench.Arm, error) {
		name, rest, found := strings.Cut(spec, "=")
		if !found || strings.ContainsAny(name, " \t") || strings.HasPrefix(name, "-") {
			return bench.Arm{}, errors.New("--arm and --agent start with a name and =, as in --arm lean=--no-brief")
		}
		arm, err := build(ctx, rest)
		if arm.Name = name; err != nil && name != "twa" {
			err = fmt.Errorf("%s: %w", name, err)
		}
		return arm, err
	}
}

func (a *benchArms) predictionsArm(spec string) (bench.Arm, error) {
	arm := bench.Arm{Name: spec, About: spec + " patches"}
	switch spec {
	case "empty":
		arm.Patches = func(context.Context, bench.Task) (string, error) { return "", nil }
	case "gold":
		arm.Patches = func(ctx context.Context, task bench.Task) (string, error) {
			patch, err := task.Reference(ctx)
			if err == nil && patch == "" {
				err = errors.New("the task has no reference fix: a folder needs reference.patch, and an instance its patch")
			}
			return patch, err
		}
	default:
		name, path := predictionsName(spec)
		patches, skipped, err := swebench.LoadPredictions(path)
		if err != nil {
			return arm, fmt.Errorf("--predictions: %w", err)
		}
		a.covered, a.skipped, arm.Name = append(a.covered, patches), append(a.skipped, skipped...), name
		arm.About = fmt.Sprintf("patches with digest %.6x", sha256.Sum256(fmt.Append(nil, patches)))
		arm.Patches = func(_ context.Context, task bench.Task) (string, error) { return patches[task.ID()], nil }
	}
	return arm, nil
}

// predictionsName reads [NAME=]FILE. Without a name, the arm is called after the file.
func predictionsName(spec string) (name, path string) {
	if _, err := os.Stat(spec); err != nil {
		if name, path, named := strings.Cut(spec, "="); named {
			return name, path
		}
	}
	name = strings.TrimSuffix(filepath.Base(spec), filepath.Ext(spec))
	if absolute, err := filepath.Abs(spec); err == nil && slices.Contains([]string{"predictions", "preds", "all_preds"}, name) {
		name = filepath.Base(filepath.Dir(absolute)) + "-" + name // every run's folder has such a file
	}
	return name, spec
}

// unmatched names the filters, and the predictions that they keep, for which there is no task.
func (a *benchArms) unmatched(tasks []bench.Task, filters []string) (names []string) {
	ids := make([]string, len(tasks))
	for i, task := range tasks {
		ids[i] = task.ID()
	}
	for _, filter := range filters {
		if !slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(id, filter) }) {
			names = append(names, filter)
		}
	}
	for _, patches := range a.covered {
		for id := range patches {
			if bench.Matches(id, filters) && !slices.Contains(ids, id) {
				names = append(names, id)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// predicted keeps to the tasks that predictions files name, as the official harness does.
func (a *benchArms) predicted(tasks []bench.Task) []bench.Task {
	return slices.DeleteFunc(tasks, func(task bench.Task) bool {
		return len(a.covered) > 0 && !slices.ContainsFunc(a.covered, func(patches map[string]string) bool {
			_, ok := patches[task.ID()]
			return ok
		})
	})
}
