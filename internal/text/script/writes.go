package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"twa/internal/base/lazy"
)

var (
	// updating matches the options and variables that make a test runner or a linter rewrite files.
	updating = lazy.Regexp(`(?i)^-[uw]$|^(?:-[\w.-]*|\w*)(?:update|fix|write|bless|regen|record|accept|golden|snapshot)[\w-]*(?:=|$)`)
	checking = lazy.Regexp(`assert|sleep|setTimeout`)
	writing  = lazy.Regexp(`(?i)write|dump|save|generat|open\(|subprocess|system|exec|spawn|shutil|rename|copy|main\(|\.to_`)
)

// Writes returns the files that a script is meant to write, if it spells all of them out: it only reads, waits, runs
// checks, and edits by name. A formatter, a generator or an unknown program makes complete false. This is evidence
// of intent and no guarantee. Read returns the text of a file that the script runs, or "".
func Writes(text string, read func(name string) string) (files []string, complete bool) {
	file, err := Parse(text)
	if err != nil || len(file.Stmts) == 0 {
		return nil, false
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && updating().MatchString(node.Name.Value) {
				return nil, false
			}
		case *syntax.Redirect:
			if strings.Contains(node.Op.String(), ">") {
				files = append(files, literal(node.Word))
			}
		case *syntax.CallExpr:
			written, ok := writesOf(unwrap(arguments(node)), text, read)
			if files = append(files, written...); !ok {
				return nil, false
			}
		}
	}
	return files, !slices.ContainsFunc(files, func(name string) bool { return strings.ContainsAny(name, unknown+"*?[") })
}

// writesOf is Writes for one simple command of the script text.
func writesOf(command []string, text string, read func(string) string) (files []string, complete bool) {
	if len(command) == 0 || isLookup(command) {
		return nil, true
	}
	name, args := path.Base(command[0]), command[1:]
	switch {
	case oneOf(name, "sleep wait cd pushd popd set unset test [ printf read break continue exit date kill ps mkdir"):
		return nil, true
	case oneOf(name, "touch tee rm sed"):
		hasBackup := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-i") && arg != "-i" })
		return args, !hasBackup && (name != "rm" || !hasOption(args, "rR", "recursive"))
	case oneOf(name, "source ."):
		return nil, len(args) == 1 && path.Base(args[0]) == "activate"
	case isCheck(append([]string{name}, args...)):
		return nil, !slices.ContainsFunc(args, func(arg string) bool { return !isOperand(arg) && updating().MatchString(arg) })
	case languageOf(command[:1]) == "" || len(args) == 0:
		return nil, false
	}
	code := text // it holds a program that is given as an argument or a here-document
	if isOperand(args[0]) {
		code = read(args[0])
	} else if args[0] != "-" && !slices.ContainsFunc(args, codeOption().MatchString) || slices.Contains(args, "-m") {
		return nil, false
	}
	if languageOf(command[:1]) != "sh" {
		return nil, checking().MatchString(code) && !writing().MatchString(code)
	}
	if args[0] == "-c" && len(args) > 1 {
		code = args[1]
	}
	if code == text {
		return nil, false
	}
	return Writes(code, func(string) string { return "" }) // a script may run itself
}

// isCheck reports whether a simple command runs tests, a type checker or a linter.
func isCheck(command []string) bool {
	if len(command) == 0 {
		return false
	}
	name, args := path.Base(command[0]), command[1:]
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isOperand(arg) })
	switch {
	case oneOf(name, "pytest unittest runtests.py jest vitest mocha rspec phpunit ctest mypy pyright flake8 pylint eslint"):
		return true
	case name == "node" && slices.Contains(args, "--test"), name == "tsc" && slices.Contains(args, "--noEmit"):
		return true
	case len(operands) == 0:
		return false
	case oneOf(name, "make mvn mvnw gradle gradlew"): // each operand is a target
		return !slices.ContainsFunc(operands, func(target string) bool { return !oneOf(target, "test tests check clean") })
	case oneOf(name, "npm pnpm yarn bun go cargo dotnet ruff manage.py") && oneOf(operands[0], "test check vet clippy"):
		return true
	case oneOf(name, "npm pnpm yarn bun") && operands[0] == "run":
		return len(operands) > 1 && operands[1] == "test"
	case oneOf(name, "uv poetry pipenv pnpm bundle") && oneOf(operands[0], "run exec"):
		return isCheck(args[slices.Index(args, operands[0])+1:])
	case name == "npx" || strings.HasPrefix(name, "python") && !slices.Contains(args[:slices.Index(args, operands[0])], "-c"):
		return isCheck(args[slices.Index(args, operands[0]):])
	}
	return false
}
