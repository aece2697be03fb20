package edit

import (
	"cmp"
	"iter"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
)

// readings yields the change as written, and then with each kind of damage undone
// that old shows signs of. A reading counts only if its old text is in the file.
func (f *file) readings(written change) iter.Seq[change] {
	return func(yield func(change) bool) {
		if !yield(written) || f.exact {
			return
		}
		repairs := []struct {
			kind string
			undo func(old, repl string) (string, string)
		}{
			{forgaveLineNumbers, stripLineNumbers},
			{forgaveEscapes, unescapeEntities},
			{forgaveEscapes, unescapeString},
			{forgaveEscapes, unescapeQuotes},
			{forgaveSpelling, f.respell},
		}
		for _, r := range repairs {
			old, repl := r.undo(written.old, written.repl)
			if old == written.old || old == repl || strings.TrimSpace(old) == "" {
				continue
			}
			if !yield(change{old, repl, []string{r.kind}}) {
				return
			}
		}
	}
}

// lineNumber matches the prefixes of cat -n, grep -n and the readers of other agents.
var lineNumber = lazy.Regexp(`^ *(\d+)(?:\t|→| ?[|│]|[:-]|$)`)

// stripLineNumbers applies when the lines of old are numbered in sequence, and
// those of new are numbered or plain.
func stripLineNumbers(old, repl string) (string, string) {
	first, previous, spaced := 0, 0, true
	for s := range strings.Lines(old) {
		s = strings.TrimSuffix(s, "\n")
		m := lineNumber().FindStringSubmatch(s)
		if m == nil {
			return old, repl
		}
		n, err := strconv.Atoi(m[1])
		if err != nil || previous > 0 && n != previous+1 {
			return old, repl
		}
		first, previous = cmp.Or(first, n), n
		rest := s[len(m[0]):]
		spaced = spaced && (rest == "" || rest[0] == ' ' && !strings.HasSuffix(m[0], "\t"))
	}
	// In "12: text" the space belongs to the prefix. Indentation comes in even widths.
	last := previous + strings.Count(repl, "\n")
	bare := withoutNumbers(old, first, last, false)
	spaced = spaced && (len(leastIndent(splitLines(bare)))%2 == 1 || strings.Contains(bare, " \t"))
	return withoutNumbers(old, first, last, spaced), withoutNumbers(repl, first, last, spaced)
}

// withoutNumbers strips the line numbers first to last. Any other, as in "404: gone", is text.
func withoutNumbers(text string, first, last int, spaced bool) string {
	lines := strings.Split(text, "\n")
	for i, s := range lines {
		m := lineNumber().FindStringSubmatch(s)
		if m == nil {
			continue
		}
		if n, _ := strconv.Atoi(m[1]); first <= n && n <= last {
			if lines[i] = s[len(m[0]):]; spaced {
				lines[i] = strings.TrimPrefix(lines[i], " ")
			}
		}
	}
	return strings.Join(lines, "\n")
}

func unescapeEntities(old, repl string) (string, string) {
	r := strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", "&quot;", `"`, "&#39;", "'", "&#x27;", "'", "&apos;", "'")
	return r.Replace(old), r.Replace(repl)
}

// unescapeString applies when the edit was encoded as a string once too often, so
// that even its line breaks are escapes.
func unescapeString(old, repl string) (string, string) {
	if strings.Contains(old, "\n") {
		return old, repl
	}
	r := strings.NewReplacer(`\\`, `\`, `\r\n`, "\n", `\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, "'", "\\`", "`")
	if strings.Contains(repl, "\n") {
		if strings.Contains(repl, `\"`) {
			return old, repl
		}
		return r.Replace(old), repl
	}
	// A line break inside a string literal shows that its \n was meant as written.
	decoded := r.Replace(repl)
	if strings.Contains(decoded, "\n") && leavesStringOpen(decoded) {
		return old, repl
	}
	return r.Replace(old), decoded
}

func leavesStringOpen(text string) bool {
	plain := strings.NewReplacer(`"""`, "", "'''", "")
	for s := range strings.Lines(plain.Replace(text)) {
		for i := 0; i < len(s); i = max(i+1, stringEnd(s, i)) {
			apostrophe := s[i] == '\'' && i > 0 && isWord(s[i-1])
			if (s[i] == '"' || s[i] == '\'') && !apostrophe && stringEnd(s, i) == i {
				return true
			}
		}
	}
	return false
}

// unescapeQuotes applies to each kind of quote that old escapes. If new has that
// quote both bare and escaped, its escapes may be meant, and nothing is repaired.
func unescapeQuotes(old, repl string) (string, string) {
	o, n := old, repl
	for _, quote := range []string{`"`, "'", "`"} {
		escaped := `\` + quote
		if !strings.Contains(old, escaped) {
			continue
		}
		if count := strings.Count(repl, escaped); count > 0 && count < strings.Count(repl, quote) {
			return old, repl
		}
		o, n = strings.ReplaceAll(o, escaped, quote), strings.ReplaceAll(n, escaped, quote)
	}
	return o, n
}
