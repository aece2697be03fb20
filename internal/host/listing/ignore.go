package listing

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"twa/internal/host/disk"
	"twa/internal/text/plain"
)

// rule is one line of a .gitignore file.
type rule struct {
	dir        string // where the file is: empty, or ending in a slash
	pattern    string
	anchored   bool // the pattern is for the path below dir, not for the last name alone
	folderOnly bool
	negated    bool
}

// readRules returns the rules of dir. Like git, it takes a linked or unreadable file as empty.
func readRules(root, dir string) []rule { return rulesIn(filepath.Join(root, dir, ".gitignore"), dir) }

func rulesIn(name, dir string) (rules []rule) {
	file, err := disk.Load(name, 1<<20)
	if err != nil || file.IsLink() {
		return nil
	}
	for line := range strings.Lines(plain.TrimBOM(file.Data)) {
		if r, ok := parseRule(dir, strings.TrimRight(line, "\r\n")); ok {
			rules = append(rules, r)
		}
	}
	return rules
}

func parseRule(dir, line string) (rule, bool) {
	pattern := strings.TrimRight(line, " ")
	if strings.HasSuffix(pattern, `\`) && pattern != line {
		pattern += " "
	}
	r := rule{dir: dir}
	pattern, r.negated = strings.CutPrefix(pattern, "!")
	pattern, r.folderOnly = strings.CutSuffix(pattern, "/")
	r.anchored = strings.Contains(pattern, "/")
	// doublestar differs from git in two ways: "a/**" matches "a", and braces are special.
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "{", `\{`), "}", `\}`)
	r.pattern = strings.TrimPrefix(pattern, "/")
	return r, r.pattern != "" && line[0] != '#' && doublestar.ValidatePattern(r.pattern)
}

// ignores lets the last rule that matches decide.
func ignores(rules []rule, name string, isFolder bool) bool {
	base := path.Base(name)
	for _, r := range slices.Backward(rules) {
		subject := base
		if r.anchored {
			subject = name[len(r.dir):]
		}
		if (isFolder || !r.folderOnly) && doublestar.MatchUnvalidated(r.pattern, subject) {
			return !r.negated
		}
	}
	return false
}
