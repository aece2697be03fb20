package distill

import (
	"fmt"
	"strconv"
	"strings"
)

// maxDiffFiles bounds the memory of a diffIndex. It is more than any budget can name.
const maxDiffFiles = 2000

// A diffIndex notes the files of a diff, so that those which are cut can be named.
type diffIndex struct {
	files    []diffFile
	unlisted int
	slack    int

	previous  string // line
	inHeading bool
}

type diffFile struct {
	name           string
	added, removed int
	last           int // the number of its last line
}

func (d *diffIndex) add(l line) {
	// The line of +++ has the name alone. Some diffs have no other heading, and a move or a binary file lacks that one.
	name, isName := strings.CutPrefix(l.text, "+++ ")
	isName = isName && strings.HasPrefix(d.previous, "--- ")
	if strings.HasPrefix(l.text, "diff -") {
		d.start(l.text[max(strings.LastIndex(l.text, " b/"), strings.LastIndex(l.text, ` "`), 0):])
	} else if isName && !d.inHeading {
		d.start(name)
	} else if isName && d.unlisted == 0 && !strings.HasPrefix(name, "/dev/null") {
		d.files[len(d.files)-1].name = diffName(name)
	}
	d.previous, d.inHeading = l.text, d.inHeading && !isName
	if len(d.files) == 0 || d.unlisted > 0 {
		return
	}
	file := &d.files[len(d.files)-1]
	switch file.last = l.number; {
	case strings.HasPrefix(l.text, "+++ "), strings.HasPrefix(l.text, "--- "):
	case strings.HasPrefix(l.text, "+"):
		file.added++
	case strings.HasPrefix(l.text, "-"):
		file.removed++
	}
}

func (d *diffIndex) start(name string) {
	if d.inHeading = true; len(d.files) == maxDiffFiles {
		d.unlisted++
	} else {
		d.files = append(d.files, diffFile{name: diffName(name)})
	}
}

// diffName drops the date, the quoting and the side from a name in a heading.
func diffName(text string) string {
	name, _, _ := strings.Cut(strings.TrimSpace(text), "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	} else if strings.HasPrefix(name, "diff -") {
		name = name[strings.LastIndexByte(name, ' ')+1:]
	}
	return strings.Clone(strings.TrimPrefix(name, "b/"))
}

// cost is what the names take from a budget. The slack pays for the rest of them.
func (d *diffIndex) cost(budget int) int { return min(Tokens(d.after(0, budget)), budget*3/4) }

// after names the files that go on past a line, within most of a budget and all of the slack.
func (d *diffIndex) after(number, budget int) string {
	if len(d.files) < 2 {
		return ""
	}
	var names []string
	more, room := d.unlisted, budget*3/4+d.slack-3*markerTokens
	for _, file := range d.files {
		if file.last <= number {
			continue
		}
		name := fmt.Sprintf("%s +%d -%d", file.name, file.added, file.removed)
		if room -= Tokens(name + ", "); room < 0 {
			more++
		} else {
			names = append(names, name)
		}
	}
	if more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	if len(names) == 0 {
		return ""
	}
	return "[... the diff also has: " + strings.Join(names, ", ") + " ...]\n"
}
