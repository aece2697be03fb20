package skills

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/script"
)

var (
	// placeholder matches !`command`, $ARGUMENTS, $ARGUMENTS[0] and $0 to $9, but not the price $10 or $1.50.
	placeholder = lazy.Regexp("\\B!`[^`\n]+`|\\$ARGUMENTS(?:\\[[0-9]\\]|\\b)|\\$[0-9](?:[.,]?[0-9]+)?")
	argument    = lazy.Regexp(`"([^"]*)"|(\S+)`)
)

// Call returns the prompt that text calls as "/name arguments", if it calls one.
func (l Library) Call(text string) (_ Prompt, arguments string, ok bool) {
	name, slashed := strings.CutPrefix(text, "/")
	if end := strings.IndexAny(name, " \t\n"); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	p, ok := l.Named(name)
	return p, arguments, ok && slashed
}

// Commands returns those that the prompt runs, written as !`command`, to have their output in its text.
func (p Prompt) Commands() (commands []string) {
	for _, found := range placeholder().FindAllString(p.body, -1) {
		if found[0] == '!' {
			commands = append(commands, found[2:len(found)-1])
		}
	}
	return commands
}

// Expand returns the prompt's text for the model. Arguments reach a command as
// variables of its shell, so they are never read as code.
func (p Prompt) Expand(arguments string, run func(command string) (output string, err error)) (text string, err error) {
	var words []string
	for _, match := range argument().FindAllStringSubmatch(arguments, -1) {
		words = append(words, match[1]+match[2])
	}
	values := map[string]string{"$ARGUMENTS": arguments}
	first := 1
	if slices.Contains(placeholder().FindAllString(p.body, -1), "$0") { // Claude Code counts from 0, and others from 1
		first = 0
	}
	for i, word := range words[:min(len(words), 10-first)] {
		values[fmt.Sprintf("$%d", first+i)], values[fmt.Sprintf("$ARGUMENTS[%d]", i)] = word, word
	}
	dir := filepath.Dir(p.Path)
	variables := fmt.Sprintf("ARGUMENTS=%s; CLAUDE_SKILL_DIR=%s; set -- %s; ", script.Quote(arguments), script.Quote(dir), script.Join(words...))
	used := false
	text = placeholder().ReplaceAllStringFunc(p.body, func(found string) string {
		value, known := values[found]
		switch {
		case err != nil:
		case found[0] == '!':
			value, err = run(variables + found[2:len(found)-1])
		case known:
			used = true
		default: // it may be a price, or a part of a script
			value = found
		}
		return value
	})
	if p.isSkill {
		text = strings.ReplaceAll(text, "${CLAUDE_SKILL_DIR}", dir) + "\n\nThis skill's files are in " + dir + "."
	}
	if !used && arguments != "" {
		text += "\n\n" + arguments
	}
	return text, err
}
