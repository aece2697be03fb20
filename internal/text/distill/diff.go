package distill

import (
	"fmt"
	"strings"
)

// maxDiffFiles bounds the memory of a diffIndex. It is more than any budget can name.
const maxDiffFiles = 2000

// A diffIndex notes the files of a diff, so that those which are cut can be named.
type diffIndex struct {
	files    []diffFile
	unlisted int
}

type diffFile struct {
	name           string
	added, removed int
	last           int // the number of its last line
}

func (d *diffIndex) add(l line) {
	if strings.HasPrefix(l.text, "diff -") {
		name := l.text[strings.LastIndexByte(l.text, ' ')+1:]
		if _, after, ok := strings.Cut(l.text, " b/"); ok {
			name = after
		}
		if len(d.files) == maxDiffFiles {
			d.unlisted++
		} else {
			d.files = append(d.files, diffFile{name: strings.Clone(name)})
		}
	}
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

// after names the files that go on past a line, within most of a budget.
func (d *diffIndex) after(number, budget int) string {
	if len(d.files) < 2 {
		return ""
	}
	var names []string
	more, room := d.unlisted, budget*3/4-3*markerTokens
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
