package strategy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/syntax"
	"twa/internal/runlog"
	"twa/internal/verify"
)

// candidate is a patch, and how it fared.
type candidate struct {
	patch   patch
	answer  string
	checked verify.Result

	tried      bool   // on the reproducer
	unresolved string // what that said, if it was not satisfied
}

// The filters that a candidate can get through.
const (
	breaksTests = iota
	passesGate
	resolves
)

func (c *candidate) passes() bool { return c.checked.Verification.Verdict != runlog.Failed }

func (c *candidate) merit() int {
	switch {
	case !c.passes():
		return breaksTests
	case c.unresolved != "":
		return passesGate
	}
	return resolves
}

// elect returns, of the candidates that got furthest, the one that most others
// agree with, and its votes. A tie goes to the earliest. It returns nil if there is none.
func elect(candidates []*candidate) (best *candidate, support int) {
	forms := make([]string, len(candidates))
	votes := map[string]int{}
	for i, c := range candidates {
		forms[i] = c.patch.normal()
		votes[forms[i]]++
	}
	var top []int
	for i, c := range candidates {
		if standing := []int{c.merit(), votes[forms[i]]}; slices.Compare(standing, top) > 0 {
			best, support, top = c, votes[forms[i]], standing
		}
	}
	return best, support
}

// normal is the same for patches that differ only in comments, docstrings and layout.
func (p patch) normal() string {
	var form strings.Builder
	for _, file := range p.paths() {
		if after := tokens(file, p[file].After.Data); after != tokens(file, p[file].Before.Data) {
			fmt.Fprintf(&form, "%s\x00%s\x00", file, after)
		}
	}
	return form.String()
}

const stringOrWord = `"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`]*`" + `|\w+|\S`

var (
	hashTokens  = lazy.Regexp(`(#.*)|(?m:^[ \t]+)|` + stringOrWord)
	slashTokens = lazy.Regexp(`(//.*|/\*(?s:.*?)\*/)|` + stringOrWord)
)

// tokens returns the code of a file less its comments, docstrings and spacing.
// Where comments start with #, indentation counts.
func tokens(file, text string) string {
	parsed := syntax.Parse(file, []byte(text))
	lexer := slashTokens()
	if slices.Contains([]string{".py", ".pyi", ".rb", ".sh", ".bash"}, path.Ext(file)) {
		lexer = hashTokens()
	} else if parsed.Language == "" {
		return text
	}
	lines := strings.Split(text, "\n")
	for _, definition := range parsed.Definitions {
		if doc := definition.Doc; doc.Start > definition.Line {
			clear(lines[doc.Start-1 : min(doc.End, len(lines))])
		}
	}
	var kept []string
	indent := ""
	for _, m := range lexer.FindAllStringSubmatch(strings.Join(lines, "\n")+"\n", -1) {
		switch {
		case m[1] != "":
			indent = ""
		case strings.TrimSpace(m[0]) == "":
			indent = m[0]
		default:
			kept, indent = append(kept, indent+m[0]), ""
		}
	}
	return strings.Join(kept, "\x01")
}
