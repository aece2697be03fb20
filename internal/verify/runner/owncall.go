package runner

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/script"
)

// ownCall is how the project itself calls a test runner, in its Makefile or for tox.
type ownCall struct {
	env  []string // assignments, as shell text
	args []string
}

// prefix returns the assignments, ready to stand before a command.
func (c ownCall) prefix() string {
	if len(c.env) == 0 {
		return ""
	}
	return strings.Join(c.env, " ") + " "
}

// ownCallOf finds the call in which the given words follow each other. The files
// are read and not run, since a target may also install, deploy or start containers.
func (m module) ownCallOf(program ...string) ownCall {
	for _, text := range []string{makeScript(m.file("Makefile"), "test"), toxScript(m.file("tox.ini"))} {
		for _, call := range script.Calls(text) {
			for i := range len(call.Words) - len(program) + 1 {
				if path.Base(call.Words[i]) == program[0] && slices.Equal(call.Words[i+1:i+len(program)], program[1:]) &&
					!slices.ContainsFunc(call.Words[:i], isOtherWork) {
					return ownCall{call.Env, call.Words[i+len(program):]}
				}
			}
		}
	}
	return ownCall{}
}

// isOtherWork recognises a command that names a test runner without running it here.
func isOtherWork(word string) bool {
	return slices.Contains([]string{"install", "add", "echo", "docker", "docker-compose", "podman", "ssh"}, word)
}

var (
	makeVariable  = lazy.Regexp(`(?m)^(export +)?(\w+) *[:?]*= *(.*)$`)
	makeReference = lazy.Regexp(`\$\$|\$[({][^(){}]*[)}]`)
)

// makeScript returns the recipe of a target as a shell script, with plain variables filled in.
func makeScript(makefile, target string) string {
	makefile = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(makefile)
	values := map[string]string{"CURDIR": "$PWD", "PWD": "$PWD", "shell pwd": "$PWD"}
	expand := func(text string) string {
		return makeReference().ReplaceAllStringFunc(text, func(reference string) string {
			if reference == "$$" {
				return "$"
			}
			return values[reference[2:len(reference)-1]]
		})
	}
	var lines []string
	for _, m := range makeVariable().FindAllStringSubmatch(makefile, -1) {
		if value := expand(m[3]); len(value) < 1<<12 { // a chain of variables can double at every step
			values[m[2]] = value
		}
		if m[1] != "" {
			lines = append(lines, "export "+m[2]+"="+withWorkingDir(values[m[2]]))
		}
	}
	inRecipe := false
	for line := range strings.SplitSeq(makefile, "\n") {
		if command, ok := strings.CutPrefix(line, "\t"); ok && inRecipe {
			lines = append(lines, expand(strings.TrimLeft(command, "@-+ ")))
		} else if line != "" && line[0] != '#' {
			inRecipe = strings.HasPrefix(line, target+":")
		}
	}
	return strings.Join(lines, "\n")
}

// withWorkingDir quotes a value, except for each $PWD in it.
func withWorkingDir(value string) string {
	parts := strings.Split(value, "$PWD")
	for i, part := range parts {
		parts[i] = script.Quote(part)
	}
	return strings.Join(parts, `"$PWD"`)
}

var (
	toxDefault    = lazy.Regexp(`\{(?:posargs|env:\w+):([^{}]*)\}`)
	toxAssignment = lazy.Regexp(`^(\w+) *= *([^{}]*)$`)
)

// toxScript returns the variables and commands of tox's default environment as a shell script.
// Lines for single environments, and those that only tox can fill in, are left out.
func toxScript(ini string) string {
	ini = strings.NewReplacer("{toxinidir}", "$PWD", "{tox_root}", "$PWD", "{envpython}", "python", "{/}", "/", "{posargs}", "").Replace(ini)
	ini = toxDefault().ReplaceAllString(ini, "$1")
	var lines []string
	for _, line := range slices.Concat(iniValue(ini, "testenv", "setenv"), iniValue(ini, "testenv", "set_env")) {
		if m := toxAssignment().FindStringSubmatch(line); m != nil {
			lines = append(lines, "export "+m[1]+"="+withWorkingDir(m[2]))
		}
	}
	for _, line := range iniValue(ini, "testenv", "commands") {
		if first, _, _ := strings.Cut(line, " "); !strings.HasSuffix(first, ":") && !strings.ContainsAny(line, "{\\") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// iniValue returns the lines of a setting.
func iniValue(ini, section, key string) (lines []string) {
	inSection, inValue := false, false
	for line := range strings.Lines(ini) {
		text := strings.TrimSpace(line)
		switch {
		case text == "" || text[0] == '#':
			continue
		case line[0] == '[':
			inSection, inValue = text == "["+section+"]", false
		case line[0] != ' ' && line[0] != '\t':
			name, value, _ := strings.Cut(text, "=")
			inValue, text = inSection && strings.TrimSpace(name) == key, strings.TrimSpace(value)
		}
		if inValue && text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}
