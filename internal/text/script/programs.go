package script

import (
	"slices"
	"strings"

	"twa/internal/base/lazy"
)

func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// isLookup reports whether a simple command only reads. A name with a slash is
// never one: it may be the repository's own program.
func isLookup(command []string) bool {
	name, args := command[0], command[1:]
	// No argument makes these write or run anything.
	if oneOf(name, `: basename cat cmp column comm cut df diff dirname du echo egrep false fgrep grep head id jq ls
		md5sum nl od paste pwd readlink realpath rev seq sha1sum sha256sum stat tac tail tr true type uname wc which whoami`) {
		return true
	}
	if slices.Contains(args, unknown) {
		return false
	}
	switch name {
	case "find":
		return !slices.ContainsFunc(args, func(arg string) bool {
			return oneOf(arg, "-exec -execdir -ok -okdir -delete -fls -fprint -fprint0 -fprintf")
		})
	case "rg":
		return !hasOption(args, "z", "pre", "hostname-bin", "search-zip")
	case "sort":
		return !hasOption(args, "oT", "output", "compress-program", "temporary-directory")
	case "tree":
		return !hasOption(args, "oR")
	case "file":
		return !hasOption(args, "C", "compile")
	case "printf", "test", "[": // -v names a variable, whose subscript is evaluated
		return !hasOption(args, "v")
	case "uniq": // its second operand is an output file
		return !slices.ContainsFunc(args, func(arg string) bool { return len(arg) < 2 || arg[0] != '-' || arg == "--" })
	case "sed":
		return sedOnlyPrints(args)
	case "git":
		return gitOnlyReads(args)
	}
	return false
}

const sedAddress = `(\d+|\$|\+\d+|/[^/\\\[\n]*/)`

var sedPrint = lazy.Regexp(`^(` + sedAddress + `(,` + sedAddress + `)?[pq](; *|$))+$`)

// sedOnlyPrints accepts `sed -n 10,20p file` and its like. Other scripts can
// write files and run commands.
func sedOnlyPrints(args []string) bool {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return oneOf(arg, "-n -E -r") })
	return len(args) > 0 && sedPrint().MatchString(args[0]) &&
		!slices.ContainsFunc(args, func(arg string) bool { return !isOperand(arg) })
}

func gitOnlyReads(args []string) bool {
	verb, args := gitVerb(args)
	switch verb {
	case "branch", "tag", "remote":
		return !slices.ContainsFunc(args, func(arg string) bool { return !oneOf(arg, "-a -r -v -vv -l --list --all --show-current") })
	case "stash", "worktree":
		return slices.Equal(args, []string{"list"})
	}
	return oneOf(verb, "blame cat-file describe diff grep log ls-files ls-tree merge-base rev-list rev-parse shortlog show status") &&
		!hasOption(args, "O", "output", "ext-diff", "open-files-in-pager")
}

// gitVerb splits off git's subcommand. Other options before it, such as -c, can
// name a program to run, and are returned as the verb.
func gitVerb(args []string) (verb string, rest []string) {
	if len(args) > 0 && args[0] == "--no-pager" {
		args = args[1:]
	}
	if len(args) == 0 {
		return "", nil
	}
	return args[0], args[1:]
}

// taskLength returns how many words name a routine task whose approval holds for
// any arguments, as "go test" does, or 0 if only this very command is approved.
func taskLength(command []string) int {
	for _, arg := range command[1:] { // options that name another program to run
		name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if arg != name && oneOf(name, "exec toolexec vettool ldflags config script-shell node-options basetemp") {
			return 0
		}
	}
	word := func(i int) string {
		if i < len(command) {
			return command[i]
		}
		return ""
	}
	const checkers = "pytest unittest ruff mypy flake8 pylint black tsc eslint prettier jest vitest gofmt golangci-lint"
	switch name := word(0); {
	case oneOf(name, checkers):
		return 1
	case oneOf(name, "python python3") && word(1) == "-m" && oneOf(word(2), checkers),
		oneOf(name, "npm pnpm yarn") && word(1) == "run" && word(2) != "" && isOperand(word(2)):
		return 3
	case oneOf(name, "go cargo npm pnpm yarn") && oneOf(word(1), "test build vet check clippy fmt list doc"),
		name == "git" && oneOf(word(1), "add commit"):
		return 2
	}
	return 0
}
