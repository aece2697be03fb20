package lsp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/syntax"
	"twa/internal/config"
)

// maxDependents bounds the unedited files that are checked, since each costs the server time.
const maxDependents = 8

// Problem is an error that a server reports. Warnings and hints are not worth their tokens.
type Problem struct {
	Place
	Message string
}

// Introduced returns the errors that are new since files held the texts in
// before, where "" stands for a file that did not exist. It also checks files
// that use a definition whose header has changed. If late, a server was not
// ready, and the question may be worth asking again.
func (n *Navigator) Introduced(ctx context.Context, before map[string]string) (problems []Problem, late bool) {
	specs := map[string]config.LanguageServer{}
	edited := map[string]map[string]string{}
	for file, text := range before {
		if spec, ok := n.serverFor(file); ok {
			if edited[spec.Name] == nil {
				specs[spec.Name], edited[spec.Name] = spec, map[string]string{}
			}
			edited[spec.Name][file] = text
		}
	}
	if len(edited) == 0 {
		return nil, false
	}
	snapshot, err := n.Index.Snapshot(ctx)
	if err != nil {
		return nil, false
	}
	for _, name := range slices.Sorted(maps.Keys(edited)) {
		err := n.ask(ctx, specs[name], snapshot, func(ctx context.Context, c *client) error {
			found, err := c.introduced(ctx, snapshot, edited[name])
			problems = append(problems, found...)
			return err
		})
		late = late || errors.Is(err, errLate)
	}
	return problems, late
}

func (c *client) introduced(ctx context.Context, snapshot *index.Snapshot, edited map[string]string) ([]Problem, error) {
	before, after := map[string]string{}, map[string]string{}
	for _, file := range append(slices.Collect(maps.Keys(edited)), c.dependents(ctx, snapshot, edited)...) {
		if text, err := snapshot.Text(file); err == nil {
			before[file], after[file] = string(text), string(text)
		}
	}
	now, err := c.errorsIn(ctx, after)
	if err != nil || len(now) == 0 {
		return nil, err
	}
	maps.Copy(before, edited)
	maps.DeleteFunc(before, func(_, text string) bool { return text == "" })
	old, err := c.errorsIn(ctx, before)
	if err != nil {
		return nil, err
	}
	// An edit moves lines, so an old error is known by its words: first on a line that
	// still reads the same, and then, if its own line was edited, anywhere in the file.
	for _, sameLine := range []bool{true, false} {
		now = slices.DeleteFunc(now, func(p Problem) bool {
			i := slices.IndexFunc(old, func(o Problem) bool {
				return o.Path == p.Path && o.Message == p.Message && (!sameLine || lineAt(before[o.Path], o.Line) == lineAt(after[p.Path], p.Line))
			})
			if i >= 0 {
				old = slices.Delete(old, i, i+1)
			}
			return i >= 0
		})
	}
	return now, nil
}

// dependents returns the other files that name a definition which the edits removed or declared anew.
func (c *client) dependents(ctx context.Context, snapshot *index.Snapshot, edited map[string]string) (files []string) {
	for _, file := range slices.Sorted(maps.Keys(edited)) {
		text, _ := snapshot.Text(file) // a deleted file has no headers left
		kept, had := headers(file, string(text)), headers(file, edited[file])
		for _, header := range slices.Sorted(maps.Keys(had)) {
			if kept[header] != "" {
				continue
			}
			for _, user := range snapshot.Mentions(ctx, had[header]) {
				if _, isEdited := edited[user.Path]; !isEdited && c.spec.Takes(user.Path) && !slices.Contains(files, user.Path) {
					files = append(files, user.Path)
				}
				if len(files) == maxDependents {
					return files
				}
			}
		}
	}
	return files
}

// headers maps the header of each definition to the name that it is used by.
func headers(file, text string) map[string]string {
	lines, found := strings.Split(text, "\n"), map[string]string{}
	for _, d := range syntax.Parse(file, []byte(text)).Definitions {
		last := min(max(d.HeaderEnd, d.Line), len(lines))
		found[d.Name+"\n"+strings.Join(lines[d.Line-1:last], "\n")] = d.Base()
	}
	return found
}

func lineAt(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
