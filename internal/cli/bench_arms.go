package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/shell"

	"twa/internal/bench"
	"twa/internal/bench/swebench"
	"twa/internal/config"
)

const benchTimeout = 30 * time.Minute

// benchArms are the flags that say who attempts the tasks.
type benchArms struct {
	shared                     []string // twa's own flags, as given, for every arm
	twa, commands, predictions []string

	covered []map[string]string // the patches of each predictions file
}

func (a *benchArms) add(set *pflag.FlagSet) {
	twaFlags(&config.Flags{}).VisitAll(func(flag *pflag.Flag) {
		flag.Value = forwarded{flag.Value, flag.Name, &a.shared}
		set.AddFlag(flag)
	})
	set.StringArrayVar(&a.twa, "arm", nil, "run twa with further flags, as `NAME=FLAGS` (repeatable)")
	set.StringArrayVar(&a.commands, "agent", nil, "run another agent, as `NAME=COMMAND` with {task}, {task_file} and {workspace} (repeatable)")
	set.StringArrayVar(&a.predictions, "predictions", nil, "grade the patches in `FILE`, or gold or empty, without an agent (repeatable)")
}

// twaFlags declares the flags of `twa TASK` that a benchmark passes on.
func twaFlags(f *config.Flags) *pflag.FlagSet {
	set := pflag.NewFlagSet("twa", pflag.ContinueOnError)
	set.SortFlags = false
	set.SetOutput(io.Discard)
	addModelFlags(set, f)
	addAgentFlags(set, f)
	addVerifyFlags(set, f)
	return set
}

// forwarded is a flag that is checked here and then given to a child process.
type forwarded struct {
	pflag.Value
	name string
	args *[]string
}

func (f forwarded) Set(text string) error {
	*f.args = append(*f.args, "--"+f.name+"="+text)
	return f.Value.Set(text)
}

func (f forwarded) String() string {
	if text := f.Value.String(); !slices.Contains([]string{"0", "false", "[]"}, text) {
		return text
	}
	return "" // help would show these as defaults
}

func (a *benchArms) build() (arms []bench.Arm, err error) {
	if len(a.twa)+len(a.commands)+len(a.predictions) == 0 {
		a.twa = []string{"twa="}
	}
	for _, kind := range []struct {
		flag  string
		specs []string
		build func(string) (bench.Arm, error)
	}{{"arm", a.twa, a.twaArm}, {"agent", a.commands, a.commandArm}, {"predictions", a.predictions, a.predictionsArm}} {
		for _, spec := range kind.specs {
			arm, err := kind.build(spec)
			if err == nil {
				err = bench.CheckName(arm.Name)
			}
			if err == nil && slices.ContainsFunc(arms, func(other bench.Arm) bool { return other.Name == arm.Name }) {
				err = errors.New("another arm has this name")
			}
			if err != nil {
				return nil, fmt.Errorf("--%s %s: %w", kind.flag, arm.Name, err)
			}
			arms = append(arms, arm)
		}
	}
	return arms, nil
}

func splitArm(spec string) (name, rest string, err error) {
	name, rest, found := strings.Cut(spec, "=")
	if !found || strings.ContainsAny(name, " \t") || strings.HasPrefix(name, "-") {
		return "", "", errors.New("start with a name and =")
	}
	return name, rest, nil
}

// childSettings is what an arm's flags come to.
type childSettings struct {
	config.Settings
	args []string // fit for another folder, and free of keys
}

// settle reads the shared flags and an arm's own as the child will, so that a
// mistake shows before the first task.
func (a *benchArms) settle(own []string) (c childSettings, err error) {
	var flags config.Flags
	set := twaFlags(&flags)
	err = set.ParseAll(slices.Concat(a.shared, own), func(flag *pflag.Flag, value string) error {
		if flag.Name == "allow-write" || flag.Name == "agent-config" && value != "baseline" {
			value, _ = filepath.Abs(value) // loading reports a path that leads nowhere
		}
		if flag.Name != "api-key" {
			c.args = append(c.args, "--"+flag.Name+"="+value)
		}
		return set.Set(flag.Name, value)
	})
	if err != nil {
		return c, err
	}
	if set.NArg() > 0 {
		return c, fmt.Errorf("%q is not a flag", set.Arg(0))
	}
	if c.Settings, err = config.Load(config.OneShot, flags, os.TempDir(), os.Getenv); err != nil {
		return c, err
	}
	if !c.TimeLimitGiven {
		c.TimeLimit = benchTimeout
		c.args = append(c.args, "--timeout="+benchTimeout.String())
	}
	return c, nil
}

func (a *benchArms) twaArm(spec string) (arm bench.Arm, err error) {
	var text string
	if arm.Name, text, err = splitArm(spec); err != nil {
		return arm, err
	}
	own, err := shell.Fields(text, os.Getenv)
	if err != nil {
		return arm, err
	}
	child, err := a.settle(own)
	if err != nil {
		return arm, err
	}
	agent := bench.Twa{Args: child.args, Timeout: child.TimeLimit}
	if child.APIKey != "" {
		agent.Env = []string{config.KeyVariable + "=" + child.APIKey}
	}
	agent.Binary, err = os.Executable()
	arm.Agent, arm.About = agent, strings.Join(strings.Fields("twa "+child.Model+" "+strings.Join(child.args, " ")), " ")
	return arm, err
}

func (a *benchArms) commandArm(spec string) (arm bench.Arm, err error) {
	if arm.Name, arm.About, err = splitArm(spec); err != nil {
		return arm, err
	}
	if strings.TrimSpace(arm.About) == "" {
		return arm, errors.New("the command is empty")
	}
	child, err := a.settle(nil)
	arm.Agent = bench.Command{Script: arm.About, Timeout: child.TimeLimit}
	return arm, err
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
				err = errors.New("the task has no reference fix")
			}
			return patch, err
		}
	default:
		patches, err := swebench.LoadPredictions(spec)
		if err != nil {
			return arm, err
		}
		a.covered = append(a.covered, patches)
		arm.Name = strings.TrimSuffix(filepath.Base(spec), filepath.Ext(spec))
		arm.About = fmt.Sprintf("patches with digest %.6x", sha256.Sum256(fmt.Append(nil, patches)))
		arm.Patches = func(_ context.Context, task bench.Task) (string, error) { return patches[task.ID()], nil }
	}
	return arm, nil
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
