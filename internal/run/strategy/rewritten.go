package strategy

import (
	"slices"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/text/edit/blocks"
)

// editsIn returns a reply's blocks. A weak model often writes none, and gives
// whole functions in a code fence instead. Those count if they fit just one
// of the files that it was shown.
func (a *attempt) editsIn(reply string, known message) (edits []blocks.Edit) {
	parsed := blocks.Parse(reply)
	if len(parsed.Edits) > 0 {
		return parsed.Edits
	}
	files := map[string]string{}
	for _, excerpt := range known.shown {
		files[excerpt.Path], _ = a.turn.Tools.Workspace.Read(excerpt.Path) // a file that has gone fits nothing
	}
	for _, fence := range parsed.Fenced {
		var readings [][]blocks.Edit
		for path, text := range files {
			if reading, fits := rewritten(path, text, fence.Text); fits {
				readings = append(readings, reading)
			}
		}
		if len(readings) == 1 {
			edits = append(edits, readings[0]...)
		}
	}
	return edits
}

// rewritten reads code as new versions of a file's functions. It fits only if
// nothing would be lost: the file has each function once, and every other line.
func rewritten(path, text, code string) (edits []blocks.Edit, fits bool) {
	file, old, lines := syntax.Parse(path, []byte(text)), strings.Split(text, "\n"), strings.Split(code, "\n")
	var rest []string
	next := 1
	for _, d := range syntax.Parse(path, []byte(code)).Definitions {
		if d.Kind != syntax.Function && d.Kind != syntax.Method || d.Start < next {
			continue
		}
		found := file.Find(d.Name)
		if len(found) != 1 {
			return nil, false
		}
		rest, next = append(rest, lines[next-1:d.Start-1]...), d.End+1
		if body := lines[d.Start-1 : d.End]; !isEcho(path, body, old[found[0].Start-1:found[0].End]) {
			edits = append(edits, blocks.Edit{Path: path + "::" + found[0].Name, New: strings.Join(body, "\n") + "\n"})
		}
	}
	isNew := func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && !slices.ContainsFunc(old, func(had string) bool { return strings.TrimSpace(had) == line })
	}
	return edits, next > 1 && !slices.ContainsFunc(append(rest, lines[next-1:]...), isNew)
}

// isEcho reports whether a function is only repeated, perhaps without its comments or docstring.
func isEcho(path string, body, old []string) bool {
	return slices.Equal(body, old) || onlyDropsComments(path, strings.Join(old, "\n"), strings.Join(body, "\n"))
}

func onlyDropsComments(path, before, after string) bool {
	kept, had := strings.Fields(after), strings.Fields(before)
	slices.Sort(had)
	isNew := func(word string) bool { _, found := slices.BinarySearch(had, word); return !found }
	return len(kept) < len(had) && !slices.ContainsFunc(kept, isNew) && tokens(path, before) == tokens(path, after)
}
