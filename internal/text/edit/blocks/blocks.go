// Package blocks reads edits out of a model's prose. An edit is a path and a
// block of unescaped code:
//
//	src/shapes.py
//	<<<<<<< SEARCH
//	    return w + h
//	=======
//	    return w * h
//	>>>>>>> REPLACE
//
// It forgives what leaves no doubt: markers of other lengths and words, Markdown
// around the path or the block, and a path that is given once for several blocks.
package blocks

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
)

// Edit is one block. An empty Old stands for the whole file.
type Edit struct {
	Path, Old, New string
	// Start and End are the bytes of the reply that it takes, with its path and its fence.
	Start, End int
	// Err says, to the model, why the block cannot be used.
	Err error
}

// Fence is a piece of code in Markdown that is no edit.
type Fence struct {
	Language, Text string
}

// Reply is a model's text, taken apart.
type Reply struct {
	Prose  string
	Edits  []Edit
	Fenced []Fence
}

// What can be wrong with a block.
var (
	ErrNoPath    = errors.New("put the file's path on the line before <<<<<<< SEARCH")
	ErrNoDivider = errors.New("a block needs one line of ======= between the old text and the new")
	ErrUnclosed  = errors.New("a block must end with >>>>>>> REPLACE")
)

var (
	opener  = lazy.Regexp(`(?i)^\s*(?:<{3,}\s*(?:search|original|old|find)\b[\s>:]*(.*?)|<{5,}(?: HEAD)?)\s*$`)
	divider = lazy.Regexp(`(?i)^\s*(?:={5,9}|={3,}\s*(?:replace|new)[\s=]*)\s*$`)
	// Three marks are also Python's prompt, so they need their word.
	closer = lazy.Regexp(`(?i)^\s*(?:>{3,}\s*(?:replace|updated)|>{5,}(?:\s*(?:new|end))?)\s*$`)
	fence  = lazy.Regexp("^\\s*(```+|~~~+)\\s*([^`]*?)\\s*$")
	// lineRange is what follows a path in the header under which code was shown.
	lineRange = lazy.Regexp(`:\d[\d-]*$`)
	fileName  = lazy.Regexp(`^[^\s"'()<>=,;]*(?:[^\s"'()<>=,;.]\.\w+|/[\w.-]*\w|[A-Z]\w*file)(?:::[\w.:]+)?$|^\.\w+$`)
)

// Parse takes a reply apart. It never fails: a faulty block has an Err.
func Parse(text string) Reply {
	p := parser{lines: slices.Collect(strings.Lines(text))}
	var reply Reply
	var rest []string
	for next, path := 0, ""; next < len(p.lines); {
		open := p.find(opener(), next)
		if open == len(p.lines) {
			rest = append(rest, p.lines[next:]...)
			break
		}
		edit, first, end := p.block(next, open)
		if edit.Path == "" {
			edit.Path = path
		}
		if edit.Path == "" && edit.Err == nil {
			edit.Err = ErrNoPath
		}
		edit.Start, edit.End = p.offset(first), p.offset(end)
		reply.Edits, rest = append(reply.Edits, edit), append(rest, p.lines[next:first]...)
		next, path = end, edit.Path
	}
	reply.Prose, reply.Fenced = splitFences(rest)
	return reply
}

type parser struct{ lines []string }

func (p parser) offset(line int) (bytes int) {
	for _, text := range p.lines[:line] {
		bytes += len(text)
	}
	return bytes
}

// find returns the first line from from on that matches, or the number of lines.
func (p parser) find(marker *regexp.Regexp, from int) int {
	for from < len(p.lines) && !marker.MatchString(p.lines[from]) {
		from++
	}
	return from
}

// block reads the block that opens at a line, and returns the lines that it
// takes. It may look back as far as floor.
func (p parser) block(floor, open int) (edit Edit, first, end int) {
	edit.Path, first = p.heading(floor, open)
	if inline := pathIn(opener().FindStringSubmatch(p.lines[open])[1]); inline != "" {
		edit.Path = inline
	}
	shut := p.find(closer(), open+1)
	if next := p.find(opener(), open+1); next <= shut {
		// Only a closing fence shows that the new text is whole.
		if shut = p.find(fence(), open+1); shut >= next || !slices.ContainsFunc(p.lines[first:open], fence().MatchString) {
			edit.Err = ErrUnclosed
			return edit, first, next
		}
	}
	end = shut + 1
	if closer().MatchString(p.lines[shut]) && end < len(p.lines) && strings.TrimSpace(p.lines[end]) == "```" {
		end++
	}
	body := p.lines[open+1 : shut]
	middle := dividerIn(body)
	if middle < 0 {
		edit.Err = ErrNoDivider
		return edit, first, end
	}
	edit.Old, edit.New = unfenced(body[:middle]), unfenced(body[middle+1:])
	if strings.TrimSpace(edit.Old) == "" {
		edit.Old = ""
	}
	return edit, first, end
}

// heading looks back from a block, past a fence and blank lines, for its path.
func (p parser) heading(floor, open int) (path string, first int) {
	first = open
	for i := open - 1; i >= floor; i-- {
		line := strings.TrimSpace(p.lines[i])
		if m := fence().FindStringSubmatch(line); m != nil {
			_, title, _ := strings.Cut(strings.Replace(m[2], ":", " ", 1), " ")
			if first, path = i, pathIn(m[2]+" "+title); path != "" {
				return path, i
			}
		} else if line != "" {
			if path = pathIn(line); path != "" && len(strings.Fields(line)) <= 3 {
				first = i // a sentence stays in the prose
			}
			return path, first
		}
	}
	return "", first
}

// pathIn returns the file that a line names: as its first word, as its last, or as all of it.
func pathIn(line string) string {
	words := strings.Fields(strings.TrimLeft(line, "#*/ \t"))
	if strings.HasPrefix(line, "/") && !strings.HasPrefix(line, "//") {
		words = strings.Fields(line)
	}
	if len(words) == 0 {
		return ""
	}
	first, last := cleanPath(words[0]), cleanPath(words[len(words)-1])
	isHeader := lineRange().MatchString(words[0])
	switch {
	case isHeader && first != "":
		return first
	case len(words) > 3 && !strings.HasSuffix(line, ":"):
		return "" // a sentence that happens to end in a name with a dot
	case last != "":
		return last
	}
	return first
}

func cleanPath(word string) string {
	word = strings.TrimRight(strings.TrimLeft(word, "`*\"'[("), "`*\"']):,.")
	if word = lineRange().ReplaceAllString(word, ""); !fileName().MatchString(word) {
		return ""
	}
	return word
}

// dividerIn returns the line between old and new, or -1 unless there is just one.
// A heading's underline can look like it, so one of the exact length is preferred.
func dividerIn(body []string) int {
	var loose, exact []int
	for i, line := range body {
		if divider().MatchString(line) {
			loose = append(loose, i)
		}
		if strings.TrimRight(line, " \r\n") == "=======" {
			exact = append(exact, i)
		}
	}
	for _, found := range [][]int{loose, exact} {
		if len(found) == 1 {
			return found[0]
		}
	}
	return -1
}

func unfenced(lines []string) string {
	last := len(lines) - 1
	if last > 0 && fence().MatchString(lines[0]) && fence().MatchString(lines[last]) && !slices.ContainsFunc(lines[1:last], fence().MatchString) {
		lines = lines[1:last]
	}
	return strings.ReplaceAll(strings.Join(lines, ""), "\r\n", "\n")
}

// splitFences drops a fence that is never closed: its code may be cut off.
func splitFences(lines []string) (string, []Fence) {
	var prose strings.Builder
	var fences []Fence
	for i := 0; i < len(lines); i++ {
		m := fence().FindStringSubmatch(lines[i])
		if m == nil {
			prose.WriteString(lines[i])
			continue
		}
		if n := slices.IndexFunc(lines[i+1:], func(line string) bool { return strings.TrimSpace(line) == m[1] }); n >= 0 {
			text := strings.ReplaceAll(strings.Join(lines[i+1:i+1+n], ""), "\r\n", "\n")
			fences, i = append(fences, Fence{strings.ToLower(m[2]), text}), i+1+n
		}
	}
	return strings.TrimSpace(prose.String()), fences
}
