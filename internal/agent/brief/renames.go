package brief

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/terms"
	"twa/internal/text/distill"
	"twa/internal/text/secret"
)

const (
	maxRenames = 3
	// maxPairs bounds the pairs of names that are looked at, since each may cost a search.
	maxPairs = 200
	// maxUsesTokens bounds the lines that are quoted of one name. Past it, only their files are named.
	maxUsesTokens = 400
	maxUsingFiles = 20
	maxUseWidth   = 160
)

// oldToNew matches "`a.old()` to `new`", "Old in a.go to New" and "old -> new". It captures each name and its opening quote.
var oldToNew = lazy.Regexp("(`?)(?:[\\w/]+(?:\\.|::|#))*([A-Za-z_]\\w*)(?:\\(\\))?`?" +
	`(?: (?:function|method|class|type|field|parameter|argument|variable|constant|option))?(?: (?:in|of) (?:\S+, )*\S+(?: and \S+)?)?` +
	`(?: (?:is|are|should be|must be))?(?: renamed)? (?:to|into|as|becomes|->|=>|→) ` + "(`?)(?:\\w+(?:\\.|::|#))*([A-Za-z_]\\w*)")

// renamed returns the names that the task wants changed. Unless the line says "rename", the
// evidence is that a definition's name leads to one that the project does not have.
func (c *composer) renamed() (names []string) {
	left := maxPairs
	for line := range strings.Lines(c.Task) {
		for _, pair := range oldToNew().FindAllStringSubmatch(line, left) {
			if left--; c.isRename(line, pair) {
				names = append(names, pair[2])
			}
		}
		if left == 0 {
			break
		}
	}
	names = lists.Distinct(names)
	return names[:min(len(names), maxRenames)]
}

// isRename judges a match of oldToNew in a line of the task.
func (c *composer) isRename(line string, pair []string) bool {
	old, name := pair[2], pair[4]
	isDefined := slices.ContainsFunc(c.ranking.Symbols, func(s locate.Symbol) bool { return s.Base() == old })
	isCode := pair[1] != "" || isCompound(old)
	if strings.Contains(strings.ToLower(line), "renam") && (isDefined || isCode) {
		return old != name
	}
	return isDefined && isCode && (pair[3] != "" || isCompound(name)) && len(c.mentions(name)) == 0
}

// isCompound reports whether a word is written as only an identifier is.
func isCompound(word string) bool { return len(terms.Of(word)) > 1 }

func (c *composer) mentions(name string) []*index.File {
	return lists.Keep(c.snapshot.Shared().Mentions(context.Background(), name), func(file *index.File) bool {
		return file.Role < index.Vendored && !secret.IsFile(file.Path)
	})
}

// uses lists every line that has a name and is not shown, as grep would, or their files if they are many.
func (c *composer) uses(name string) string {
	var quoted strings.Builder
	var counts []string
	files := c.mentions(name)
	if len(files) > maxUsingFiles && name == strings.ToLower(name) && !isCompound(name) {
		return "" // most uses of a common word mean something else
	}
	for i, listed := range files {
		if i >= maxUsingFiles {
			counts = append(counts, listed.Path)
			continue
		}
		if rows := c.linesWith(listed.Path, name); len(rows) > 0 {
			counts = append(counts, fmt.Sprintf("%s (%d)", listed.Path, len(rows)))
			quoted.WriteString(listed.Path + "\n" + strings.Join(rows, ""))
		}
	}
	switch {
	case len(files) == 0:
		return ""
	case len(counts) == 0:
		return "No other line has " + name + ".\n"
	case len(files) > maxUsingFiles || distill.Tokens(quoted.String()) > c.room(maxUsesTokens):
		return "Files with " + name + ": " + listed(counts, maxUsingFiles) + "\n"
	}
	return "All other lines with " + name + ":\n" + quoted.String()
}

func (c *composer) linesWith(path, name string) (rows []string) {
	file := c.open(path)
	for line := 1; file != nil && line < len(file.lines); line++ {
		if text := strings.TrimSpace(file.lines[line]); !file.shown[line] && terms.HasWord([]byte(text), []byte(name)) {
			if len(text) > maxUseWidth {
				text = "[a long line]"
			}
			rows = append(rows, fmt.Sprintf("%d: %s\n", line, text))
		}
	}
	return rows
}
