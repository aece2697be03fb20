package runner

import (
	"slices"
	"strings"

	"twa/internal/base/lazy"
)

var (
	npmCall = lazy.Regexp(`^(?:npm|pnpm|yarn|node) (?:(?:-*run|run-script|-s|--silent) )*([\w:.-]+)`)
	// npmChore matches a command that runs no tests.
	npmChore = lazy.Regexp(`^(?:npx )?(?:cd|echo|export|rm|mkdir|cp|rimraf|tsc|vue-tsc|tsd|eslint|prettier|biome|standard|xo|babel|rollup|webpack|esbuild|tsup|vite build)(?: |$)`)
	npmBails = lazy.Regexp(`--bail\b|\b(?:jest|mocha)\b.* -b\b|\b(?:run-[sp]|npm-run-all)\b`)
)

// stopsEarly reports whether a failing test may keep npm test from running others.
func (r npm) stopsEarly() bool {
	commands := r.testCommands("test", map[string]bool{})
	return len(commands) > 1 || slices.ContainsFunc(commands, npmBails().MatchString)
}

// testCommands returns the commands that may run tests in a script and in
// those that it calls. Each runs only if the one before it has succeeded.
func (r npm) testCommands(name string, seen map[string]bool) (commands []string) {
	seen[name] = true
	for _, script := range []string{r.scripts["pre"+name], r.scripts[name], r.scripts["post"+name]} {
		for command := range strings.SplitSeq(script, "&&") {
			command = strings.TrimSpace(command)
			if m := npmCall().FindStringSubmatch(command); m != nil && r.scripts[m[1]] != "" && !seen[m[1]] {
				commands = append(commands, r.testCommands(m[1], seen)...)
			} else if command != "" && !npmChore().MatchString(command) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// npmBanner matches the line by which npm announces a package's script.
var npmBanner = lazy.Regexp(`(?m)^> (?:\S+ )?\S+\n> `)

// PartOf finds the package by npm's banner, which also shows any arguments that would narrow the run.
func (r npm) PartOf(output string) string {
	_, part, _ := strings.Cut(output, "\n> "+r.id+" test\n> "+r.script+"\n")
	return npmBanner().Split(part, 2)[0]
}
