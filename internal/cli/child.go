package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"twa/internal/config"
)

// twaFlags declares the flags of `twa TASK` that bench and batch pass on.
func twaFlags(f *config.Flags) *pflag.FlagSet {
	set := pflag.NewFlagSet("twa", pflag.ContinueOnError)
	set.SortFlags = false
	addModelFlags(set, f)
	addStrategyFlags(set, f)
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

const benchTimeout = 30 * time.Minute

// childSettings is what the flags of a child twa come to.
type childSettings struct {
	config.Settings
	args []string // fit for another folder, and free of secrets
}

// settle reads flags as the child will, so that a mistake shows before the first task.
func settle(args []string) (c childSettings, err error) {
	var flags config.Flags
	known, all := twaFlags(&flags), rootCommand().Flags()
	err = all.ParseAll(args, func(flag *pflag.Flag, value string) error {
		if slices.Contains([]string{"allow-read", "allow-write", "plan"}, flag.Name) || flag.Name == "agent-config" && value != "baseline" {
			value, _ = filepath.Abs(value) // loading reports a path that leads nowhere
		}
		if flag.Name != "api-key" && flag.Name != "base-url" {
			c.args = append(c.args, "--"+flag.Name+"="+value)
		}
		if known.Lookup(flag.Name) != nil {
			return known.Set(flag.Name, value)
		}
		return all.Set(flag.Name, value)
	})
	if err != nil {
		return c, err
	}
	if all.NArg() > 0 {
		return c, fmt.Errorf("%q is not a flag", all.Arg(0))
	}
	if c.Settings, err = config.Load(config.OneShot, flags, os.TempDir(), os.Getenv); err != nil {
		return c, err
	}
	if !c.TimeLimitGiven && !c.HalfPrice { // one batch may take a day
		c.TimeLimit = benchTimeout
		c.args = append(c.args, "--timeout="+benchTimeout.String())
	}
	return c, nil
}
