package batch

import (
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/plain"
	"twa/internal/text/script"
)

var (
	// markup matches a code span, or else what Markdown or HTML would act on. Inside a word, an underscore is plain.
	markup = lazy.Regexp("`[^`\n]+`|[\\\\`*\\[\\]<&|~$]|\\b_+|_+\\b|^[#>=]|^-[- ]*$|#$")
	// backticks matches what could close a code span or a fence.
	backticks = lazy.Regexp("`+")
)

// prose returns Markdown that shows text as it is, but for its code spans and lists.
func prose(text string) string {
	lines := strings.Split(strings.TrimSpace(plain.Text(text)), "\n")
	for i, line := range lines {
		keepsSpans := !strings.Contains(line, "``")
		var escape func(string) string
		escape = func(found string) string {
			switch {
			case len(found) > 1 && found[0] == '`' && keepsSpans:
				return found
			case len(found) > 1 && found[0] == '`':
				return "\\`" + markup().ReplaceAllStringFunc(found[1:len(found)-1], escape) + "\\`"
			}
			return script.Escape(found, strings.ReplaceAll(found, " ", ""))
		}
		lines[i] = markup().ReplaceAllStringFunc(strings.TrimSpace(line), escape)
	}
	return strings.Join(lines, "\n")
}

// code returns text as a code span.
func code(text string) string {
	text = strings.ReplaceAll(plain.Visible(text), "\n", `\n`)
	if mark := fenceFor(text, 1); len(mark) > 1 {
		return mark + " " + text + " " + mark
	}
	return "`" + text + "`"
}

// block returns text as a fenced block.
func block(language, text string) string {
	text = strings.TrimSpace(plain.Text(text))
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + "\n" + fence
}

// fenceFor returns more backticks than text has in a row.
func fenceFor(text string, least int) string {
	for _, run := range backticks().FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
