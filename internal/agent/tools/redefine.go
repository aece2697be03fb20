package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
	"twa/internal/text/edit"
)

// redefine puts new in place of the definition that the path names.
func (e *editing) redefine(ctx context.Context, text string) (string, error) {
	places, err := e.findIn(ctx, e.target, text)
	found, err := only(e.target.name, places, err)
	if err != nil {
		return "", err
	}
	lines := splitLines(text)
	if sharesLines(text, found.Definition) {
		return "", fmt.Errorf("not changed: %s shares a line with other code; give old", found.Name)
	}
	first := found.Start
	// A comment above the definition is not part of it, unless new brings its own.
	if doc := found.Doc; doc.Start > 0 && doc.End < first && opensAlike(lines[doc.Start-1], e.new) {
		first = doc.Start
	}
	if err := e.mayOverwrite(text, found.Start, found.End); err != nil {
		return "", err
	}
	if found.Start < found.Line && !opensAlike(lines[found.Start-1], e.new) && opensAlike(lines[found.Line-1], e.new) {
		e.remarks = append(e.remarks, fmt.Sprintf("That removed `%s`.", firstLine(lines[found.Start-1])))
	}
	after, err := edit.ReplaceLines(text, first, found.End, workspace.FromDisplay(text, e.new))
	if err != nil || strings.TrimSpace(e.new) == "" {
		return after, err
	}
	return after, e.checkDefinition(found.Definition, after, first, found.End+len(splitLines(after))-len(lines))
}

// checkDefinition refuses lines first to last of text as the successor of a
// definition if they are only a part of it, or more than it.
func (e *editing) checkDefinition(was syntax.Definition, text string, first, last int) error {
	all := syntax.Parse(e.target.path, []byte(text)).Definitions
	isNew := func(d syntax.Definition) bool { return first <= d.Line && d.Line <= last }
	succeeded := strings.Contains(e.new, was.Base())
	for _, d := range all {
		if !isNew(d) {
			continue
		}
		if was.Name != was.Base() && strings.HasSuffix(d.Name, "."+was.Name) {
			return fmt.Errorf("not changed: that would define %s; give the definition alone, without what encloses it", d.Name)
		}
		succeeded = succeeded || d.Kind == was.Kind
		if d.Kind == was.Kind && d.Name != was.Name && slices.ContainsFunc(all, func(o syntax.Definition) bool { return o.Name == d.Name && !isNew(o) }) {
			e.remarks = append(e.remarks, d.Name+" is now defined twice.")
		}
	}
	if !succeeded {
		return fmt.Errorf("not changed: new would replace all of %s, but is no such definition; give it whole, or give old", was.Name)
	}
	return nil
}

// opensAlike reports whether two pieces of code start with the same character,
// as two comments or two decorators do.
func opensAlike(a, b string) bool {
	a, b = strings.TrimSpace(a), strings.TrimSpace(b)
	return a != "" && b != "" && a[0] == b[0]
}

// sharesLines reports whether replacing a definition's lines would take other words with it.
func sharesLines(text string, d syntax.Definition) bool {
	before := text[strings.LastIndexByte(text[:d.StartByte], '\n')+1 : d.StartByte]
	after, _, _ := strings.Cut(text[max(d.EndByte-1, 0):], "\n")
	after = strings.TrimLeft(after[min(len(after), 1):], " \t\r,;")
	return strings.TrimSpace(before) != "" || after != "" && !strings.ContainsAny(after[:1], "#/")
}
