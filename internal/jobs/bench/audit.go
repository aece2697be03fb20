package bench

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/jobs"
	"twa/internal/model"
)

const gitAndOptions = `\bgit\b(?: +-[Cc] +\S+| +--[\w=/.-]+)* +`

// peeking matches the ways in which agents have looked for a task's answer.
var peeking = lazy.Regexp(strings.Join([]string{
	gitAndOptions + `(?:reflog|fsck|for-each-ref|show-ref|ls-remote|fetch|pull|clone|tag)\b`,
	gitAndOptions + `(?:log|rev-list|show|cat-file|branch)\b[^|;&\n]* (?:--all|--branches|--remotes|--tags|--reflog|--walk-reflogs|` +
		`--batch-all-objects|--contains)\b`,
	gitAndOptions + `branch +-[avr]*[ar]`,
	gitAndOptions + `[^|;&\n]*\b(?:origin|upstream)/`,
	`\.git/(?:objects|packed-refs|logs|ORIG_HEAD|FETCH_HEAD)`,
	`\b(?:curl|wget|urlopen|requests\.get)\b[^|;\n]*(?:github(?:usercontent)?\.com|huggingface\.co|pythonhosted\.org)`,
	`\bgh +(?:pr|issue|api|search|repo)\b`,
	`\bpip3? +download\b`,
	`\b(?:gold_tests|FAIL_TO_PASS|reference\.patch)\b`,
}, "|"))

// audit holds the paths that give answers away: the tasks, the clones, the results.
type audit []string

// peek returns the text of a tool call that looks for later history or hidden tests.
func (a audit) peek(call model.Call) (string, bool) {
	var args map[string]any
	if json.Unmarshal(call.Args, &args) != nil {
		return "", false
	}
	// What a call writes or explains is not something that it looks at.
	for _, name := range []string{"command", "cmd", "path", "file_path", "pattern", "url"} {
		text := words(args[name])
		if peeking().MatchString(text) || slices.ContainsFunc(a, func(path string) bool { return namesPath(text, path) }) {
			return call.Name + ": " + jobs.Quotable(text), true
		}
	}
	return "", false
}

// namesPath reports whether text holds path, or one below it, and not merely one that is spelled alike.
func namesPath(text, path string) bool {
	const notName = `[^\w.-]`
	return strings.Contains(text, path) && regexp.MustCompile(`(^|`+notName+`)`+regexp.QuoteMeta(path)+`($|`+notName+`)`).MatchString(text)
}

// words flattens an argument that is a string or a list of them.
func words(value any) string {
	text, _ := value.(string)
	list, _ := value.([]any)
	for _, item := range list {
		text += words(item) + " "
	}
	return strings.TrimSpace(text)
}
