package skills

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/script"
)

var (
	// placeholder matches !`command`, $ARGUMENTS and $1 to $9, but not the price $10 or $1.50.
	placeholder = lazy.Regexp("\\B!`[^`\n]+`|\\$ARGUMENTS\\b|\\$[1-9](?:[.,]?[0-9]+)?")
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
	variables := fmt.Sprintf("ARGUMENTS=%s; set -- %s; ", script.Quote(arguments), script.Join(words...))
	used := false
	text = placeholder().ReplaceAllStringFunc(p.body, func(found string) (value string) {
		switch n, _ := strconv.Atoi(found[1:]); {
		case err != nil:
		case found[0] == '!':
			value, err = run(variables + found[2:len(found)-1])
		case found == "$ARGUMENTS":
			value, used = arguments, true
		case len(found) == 2 && n <= len(words):
			value, used = words[n-1], true
		default: // it may be a price, or a part of a script
			value = found
		}
		return value
	})
	if p.isSkill {
		text += "\n\nThis skill's files are in " + filepath.Dir(p.Path) + "."
	}
	if !used && arguments != "" {
		text += "\n\n" + arguments
	}
	return text, err
}
