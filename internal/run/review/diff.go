package review

import (
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/text/distill"
)

const (
	contextLines = 3
	// A changed function is shown whole up to this many lines, and a longer one by its header and a wider context.
	wholeFunction = 60
	widerContext  = 12
	longestLine   = 1000
)

// fileDiff is one file's change, widened to the definitions that it touches.
type fileDiff struct {
	disk.Change

	before, after  []string
	removed, added []int // line numbers
	parsed         *syntax.File
	shown          []bool // by line of the new text
	fileLines      []int  // of a notebook: where each of those is in the file

	movedTo string // of a file that is gone
	moved   bool   // its old text is that of such a file
}

func newFileDiff(change disk.Change) *fileDiff {
	change, fileLines := Readable(change)
	before, after := change.Before.Data, change.After.Data
	d := &fileDiff{
		Change: change, before: slices.Collect(strings.Lines(before)), after: slices.Collect(strings.Lines(after)),
		parsed: syntax.Parse(change.Path, []byte(after)), fileLines: fileLines,
	}
	d.removed, d.added = disk.ChangedLines(before, after)
	d.shown = make([]bool, len(d.after)+2)
	d.walk(func(mark byte, line int, _ string) {
		if mark != ' ' {
			d.showAround(line)
		}
	})
	return d
}

// walk visits every line of both texts in the diff's order. A removed line has the number of the new one after it.
func (d *fileDiff) walk(visit func(mark byte, line int, text string)) {
	removed, added := d.removed, d.added
	for old, line := 1, 1; old <= len(d.before) || line <= len(d.after); {
		switch {
		case len(removed) > 0 && removed[0] == old:
			visit('-', line, d.before[old-1])
			removed, old = removed[1:], old+1
		case len(added) > 0 && added[0] == line:
			visit('+', line, d.after[line-1])
			added, line = added[1:], line+1
		default:
			visit(' ', line, d.after[line-1])
			old, line = old+1, line+1
		}
	}
}

func (d *fileDiff) showAround(line int) {
	d.show(line-contextLines, line+contextLines)
	switch around, ok := d.parsed.Enclosing(line); {
	case !ok:
	case around.End-around.Start < wholeFunction && !around.Kind.Container():
		d.show(around.Start, around.End)
	case around.Kind.Callable():
		d.show(max(line-widerContext, around.Start), min(line+widerContext, around.End))
		fallthrough
	default:
		d.show(around.Start, around.HeaderEnd)
	}
}

func (d *fileDiff) show(first, last int) {
	for line := max(first, 1); line <= min(last, len(d.shown)-1); line++ {
		d.shown[line] = true
	}
}

func (d *fileDiff) shows(path string, line int) bool {
	return path == d.Path && line < len(d.shown) && d.shown[line]
}

func (d *fileDiff) inFile(line int) int {
	if len(d.fileLines) == 0 {
		return line
	}
	return d.fileLines[min(line, len(d.fileLines))-1]
}

// sections words the diff as stretches of lines, each under its place and within a budget of tokens.
func (d *fileDiff) sections(budget int) (sections []string) {
	switch {
	case d.movedTo != "":
		return []string{fmt.Sprintf("%s is moved to %s.\n", d.Path, d.movedTo)}
	case !d.After.Exists: // what matters is who still uses it
		return []string{fmt.Sprintf("%s is deleted (%d lines).\n", d.Path, len(d.before))}
	case git.Mode(d.Before) != git.Mode(d.After) && (d.Before.Exists || d.After.IsLink()):
		sections = append(sections, fmt.Sprintf("%s now has git's mode %s.\n", d.Path, git.Mode(d.After)))
	}
	var section strings.Builder
	room := 0
	end := func() {
		if section.Len() > 0 {
			sections = append(sections, section.String())
			section.Reset()
		}
	}
	d.walk(func(mark byte, line int, text string) {
		if !d.shown[line] {
			end()
			return
		}
		text = string(mark) + clip(strings.TrimSuffix(text, "\n")) + "\n"
		if mark == '+' {
			text = fmt.Sprint(d.inFile(line)) + text
		}
		if room -= distill.Tokens(text); room < 0 || section.Len() == 0 {
			end()
			around, _ := d.parsed.Enclosing(line + contextLines)
			section.WriteString(strings.TrimSpace(fmt.Sprintf("%s:%d %s", d.Path, d.inFile(line), around.Name)) + "\n")
			room = budget - distill.Tokens(section.String()+text)
		}
		section.WriteString(text)
	})
	end()
	return sections
}

// alteredNames returns the definitions that were there before and whose text has changed or gone.
// Those of tests have no callers, and those of a moved file are listed at its old place.
func (d *fileDiff) alteredNames() (names []string) {
	if index.IsTestFile(d.Path) || d.moved {
		return nil
	}
	old := syntax.Parse(d.Path, []byte(strings.Join(d.before, "")))
	var gone []string
	note := func(file *syntax.File, lines []int) {
		for _, line := range lines {
			switch around, ok := file.Enclosing(line); {
			case !ok || len(old.Find(around.Name)) == 0:
			case len(d.parsed.Find(around.Name)) == 0:
				gone = append(gone, around.Name)
			case !around.Kind.Container() || line <= around.HeaderEnd:
				names = append(names, around.Name)
			}
		}
	}
	note(old, d.removed)
	note(d.parsed, d.added)
	return lists.Distinct(append(gone, names...))
}

func clip(line string) string {
	if len(line) <= longestLine {
		return line
	}
	return fmt.Sprintf("%s[... %d bytes clipped ...]", strings.ToValidUTF8(line[:longestLine], ""), len(line)-longestLine)
}
