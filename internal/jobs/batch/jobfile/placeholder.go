package jobfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/script"
)

// item is the placeholder that for_each fills.
const item = "item"

// placeholder matches {name} and {{name}}, and the shell's ${name} so as to pass over it.
var placeholder = lazy.Regexp(`\{\{ *(\w+) *\}\}|\$?\{(\w+)\}`)

// inserter returns what takes the place of a name, given where it stands in the template.
type inserter func(start, end int, name string) string

// fill replaces the placeholders that have values. Other braces are the text's own.
func fill(text string, values map[string]string, insert inserter) string {
	var filled strings.Builder
	end := 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		name := strings.Trim(text[at[0]:at[1]], "{ }")
		if _, known := values[name]; known {
			filled.WriteString(text[end:at[0]])
			filled.WriteString(insert(at[0], at[1], name))
			end = at[1]
		}
	}
	return filled.String() + text[end:]
}

// mentions reports whether a text of the entry has a placeholder for name.
func (e *entry) mentions(name string) bool {
	texts := slices.Concat([]string{e.Task}, e.Verify, e.Setup, e.Paths, slices.Collect(maps.Values(e.with)))
	return slices.ContainsFunc(texts, values{name: ""}.standIn)
}

// values are what a job's placeholders stand for. All but the item may mention the item.
type values map[string]string

// standIn reports whether text has a placeholder for one of the values.
func (v values) standIn(text string) bool {
	return fill(text, v, func(int, int, string) string { return "" }) != text
}

func (v values) onlyItem() values {
	if value, ok := v[item]; ok {
		return values{item: value}
	}
	return nil
}

func (v values) text(template string) string {
	return fill(template, v, func(_, _ int, name string) string { return v.plain(name) })
}

func (v values) plain(name string) string {
	if name == item {
		return v[item]
	}
	return v.onlyItem().text(v[name])
}

// command quotes each value, so that a file's name cannot act as shell code. A
// value from `with` that starts the command is itself a command. In what cannot
// be parsed the placeholders stay, and checkCommand refuses it.
func (v values) command(template string) string {
	return fill(template, v, func(start, end int, name string) string {
		if start == 0 && name != item {
			return v.onlyItem().command(v[name])
		}
		place, err := script.PlaceAt(template, start)
		if err != nil {
			return "{" + name + "}"
		}
		// The user wrote the other values, and may mean them as code of a nested program.
		if data, err := script.Data(template, start, end, v[name]); err == nil && name == item {
			return data
		}
		return place.Text(v.plain(name))
	})
}

func (v values) glob(template string) string {
	return fill(template, v, func(_, _ int, name string) string {
		if name == item {
			return script.Escape(v[item], `\*?[]{}`)
		}
		return v.onlyItem().glob(v[name])
	})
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
