package jobfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"twa/internal/lazy"
	"twa/internal/shell/script"
)

// item is the placeholder that for_each fills.
const item = "item"

// placeholder matches {name} and {{name}}, and the shell's ${name} so as to pass over it.
var placeholder = lazy.Regexp(`\{\{ *(\w+) *\}\}|\$?\{(\w+)\}`)

// inserter returns what takes the place of a name, given the text so far.
type inserter func(before, name string) string

// fill replaces the placeholders that have values. Other braces are the text's own.
func fill(text string, values map[string]string, insert inserter) string {
	var filled strings.Builder
	end := 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		name := strings.Trim(text[at[0]:at[1]], "{ }")
		if _, known := values[name]; known {
			filled.WriteString(text[end:at[0]])
			filled.WriteString(insert(filled.String(), name))
			end = at[1]
		}
	}
	return filled.String() + text[end:]
}

// mentions reports whether a text of the entry has a placeholder for name.
func (e *entry) mentions(name string) bool {
	texts := slices.Concat([]string{e.Task}, e.Verify, e.Setup, e.Paths, slices.Collect(maps.Values(e.with)))
	return slices.ContainsFunc(texts, func(text string) bool {
		return fill(text, map[string]string{name: ""}, func(_, _ string) string { return "" }) != text
	})
}

// values are what a job's placeholders stand for. All but the item may mention the item.
type values map[string]string

func (v values) onlyItem() values {
	if value, ok := v[item]; ok {
		return values{item: value}
	}
	return nil
}

func (v values) text(template string) string {
	return fill(template, v, func(_, name string) string { return v.plain(name) })
}

func (v values) plain(name string) string {
	if name == item {
		return v[item]
	}
	return v.onlyItem().text(v[name])
}

// command quotes each value, so that a file's name cannot act as shell code. A
// value from `with` that starts the command is itself a command.
func (v values) command(template string) string {
	return fill(template, v, func(before, name string) string {
		if before == "" && name != item {
			return v.onlyItem().command(v[name])
		}
		return quoteAfter(before, v.plain(name))
	})
}

func (v values) glob(template string) string {
	return fill(template, v, func(_, name string) string {
		if name == item {
			return escape(v[item], `\*?[]{}`)
		}
		return v.onlyItem().glob(v[name])
	})
}

// quoteAfter quotes a value for the place where a script has got to.
func quoteAfter(before, value string) string {
	switch openQuote(before) {
	case '\'':
		return strings.ReplaceAll(value, `'`, `'\''`)
	case '"':
		return escape(value, "\\\"$`")
	}
	return script.Quote(value)
}

// openQuote returns the quotation mark that is open at the end of a script, or 0.
func openQuote(text string) (open byte) {
	var outer []byte // the marks that were open outside each parenthesis
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case open != 0 && c == open:
			open = 0
		case open == '\'':
		case c == '\\':
			i++
		case c == '(' && (open == 0 || text[i-1] == '$'):
			outer, open = append(outer, open), 0
		case open != 0:
		case c == ')' && len(outer) > 0:
			open, outer = outer[len(outer)-1], outer[:len(outer)-1]
		case c == '#' && (i == 0 || text[i-1] <= ' '):
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment)
		case c == '\'' || c == '"':
			open = c
		}
	}
	return open
}

func escape(text, special string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(special, c) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(c)
	}
	return escaped.String()
}

// job returns the entry's job with its placeholders filled.
func (e *entry) job(v values) Job {
	job := e.Job
	job.Task = v.text(job.Task)
	job.Verify, job.Setup, job.Paths = each(job.Verify, v.command), each(job.Setup, v.command), each(job.Paths, v.glob)
	if job.Flaky {
		job.Reruns = cmp.Or(job.Reruns, defaultFlakyReruns)
	}
	job.Reruns = max(job.Reruns, 1)
	return job
}

func each(texts []string, change func(string) string) (changed []string) {
	for _, text := range texts {
		changed = append(changed, change(text))
	}
	return changed
}
