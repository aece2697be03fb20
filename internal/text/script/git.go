package script

import (
	"path/filepath"
	"strings"
)

// GitCall is a call of git, such as `git -C Dir Verb Args...`.
type GitCall struct {
	Dir, Verb string
	Args      []string
}

// GitCalls returns those of a script that starts in dir, in the order of the text.
func GitCalls(dir, text string) (calls []GitCall) {
	for _, call := range Calls(text) {
		switch words := unwrap(call.Words); {
		case words[0] == "cd" && len(words) == 2:
			dir = enter(dir, words[1])
		case filepath.Base(words[0]) == "git":
			calls = append(calls, gitCall(dir, words[1:]))
		}
	}
	return calls
}

func gitCall(dir string, words []string) GitCall {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-C" && i+1 < len(words):
			dir, i = enter(dir, words[i+1]), i+1
		case word == "-c":
			i++
		case !strings.HasPrefix(word, "-"):
			return GitCall{dir, word, words[i+1:]}
		}
	}
	return GitCall{Dir: dir}
}

func enter(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Has reports whether the call has an option, in its short or its long form.
func (c GitCall) Has(short, long string) bool { return hasOption(c.Args, short, long) }
