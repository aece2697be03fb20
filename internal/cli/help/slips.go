package help

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/text/spelling"
)

// Any stands for no limit on how many arguments a command takes.
const Any = -1

// CheckArgs names the argument that is missing, by its word in cmd.Use, or the first one too many.
func CheckArgs(cmd *cobra.Command, args []string, least, most int) error {
	switch {
	case len(args) < least:
		return fmt.Errorf("%s is missing\nUsage: %s", strings.TrimSuffix(strings.Fields(cmd.Use)[1+len(args)], "..."), cmd.UseLine())
	case most != Any && len(args) > most:
		return fmt.Errorf("unexpected argument %q\nUsage: %s", args[most], cmd.UseLine())
	}
	return nil
}

// FlagError words a flag that could not be read.
func FlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		if !errors.As(err, new(*strconv.NumError)) {
			return fmt.Errorf("--%s %q: %w", flag.Name, invalid.GetValue(), invalid.Unwrap())
		}
		wanted := cmp.Or(map[string]string{"bool": "true or false", "float64": "a number"}[flag.Value.Type()], "a whole number")
		return fmt.Errorf("--%s: want %s, not %q", flag.Name, wanted, invalid.GetValue())
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		// Go's own programs take -model for --model.
		if name := cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()); len(name) > 2 {
			if near := spelling.Nearest(name, flagNames(cmd.Flags())); len(near) > 0 {
				return fmt.Errorf("%w; did you mean --%s?", err, near[0])
			}
		}
	}
	return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
}

func flagNames(set *pflag.FlagSet) (names []string) {
	set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	return names
}
