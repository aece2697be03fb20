package syntax

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"twa/internal/text/plain"
)

// maxSignature is how many bytes of a header an outline shows.
const maxSignature = 120

// detail is how much an outline says, from most to least.
type detail int

const (
	withSignatures detail = iota
	namesOnly
	outermostOnly
)

// Outline lists definitions one to a line, each after its range and indented
// under its parent. text is what was parsed. If within is the full name of a
// definition, only that and its members are listed.
//
// To stay under a positive maxBytes it drops signatures, variables and local
// functions, then members, and at last the end of the list. It says what it dropped.
func (f *File) Outline(text []byte, within string, maxBytes int) string {
	lines := bytes.Split(plain.TrimBOM(text), []byte("\n"))
	var rows []string
	var notes string
	for level := withSignatures; level <= outermostOnly; level++ {
		var omitted int
		rows, omitted = f.outlineRows(lines, within, level)
		if notes = ""; omitted > 0 {
			notes = fmt.Sprintf("[%d variables or inner definitions not listed]\n", omitted)
		}
		if f.Partial != "" {
			notes += "[" + f.Partial + "]\n"
		}
		if outline := strings.Join(rows, "") + notes; maxBytes <= 0 || len(outline) <= maxBytes {
			return outline
		}
	}
	const more = "[%d more, from line %s]\n"
	room, kept := maxBytes-len(notes)-len(more)-10, 0
	for kept < len(rows) && len(rows[kept]) <= room {
		room -= len(rows[kept])
		kept++
	}
	if kept < len(rows) {
		next, _, _ := strings.Cut(strings.Fields(rows[kept])[0], "-")
		notes = fmt.Sprintf(more, len(rows)-kept, next) + notes
	}
	return strings.Join(rows[:kept], "") + notes
}

func (f *File) outlineRows(lines [][]byte, within string, level detail) (rows []string, omitted int) {
	// depths counts listed ancestors, and classes those of them that are not namespaces.
	depths, classes := make([]int, len(f.Definitions)), make([]int, len(f.Definitions))
	for i, d := range f.Definitions {
		if within != "" && d.Name != within && !strings.HasPrefix(d.Name, within+".") {
			depths[i], classes[i] = -1, -1
			continue
		}
		name, isLocal := d.Name, false
		if p := d.Parent; p >= 0 && depths[p] >= 0 {
			parent := f.Definitions[p]
			depths[i], classes[i] = depths[p]+1, classes[p]
			if parent.Kind != Module && parent.Name != within {
				classes[i]++
			}
			name, isLocal = strings.TrimPrefix(name, parent.Name+"."), parent.Kind.Callable()
		}
		if level >= namesOnly && (d.Kind == Variable || isLocal) || level == outermostOnly && classes[i] > 0 {
			omitted++
			continue
		}
		if level == withSignatures {
			name = signature(lines, d)
		}
		rows = append(rows, fmt.Sprintf("%s%s %s\n", strings.Repeat(" ", depths[i]), Range{d.Start, d.End}, name))
	}
	return rows, omitted
}

// signature returns the header of a definition on one line. For a variable it is just the name.
func signature(lines [][]byte, d Definition) string {
	if d.Kind == Variable || d.HeaderEnd > len(lines) {
		return d.Base()
	}
	var words []string
	for _, line := range lines[d.Line-1 : min(d.HeaderEnd, d.Line+maxSignature)] {
		words = slices.AppendSeq(words, strings.FieldsSeq(string(line[:min(len(line), 4*maxSignature)])))
	}
	header := strings.TrimRight(strings.Join(words, " "), " {:;\\")
	for _, tidy := range [][2]string{{"( ", "("}, {", )", ")"}, {" )", ")"}} {
		header = strings.ReplaceAll(header, tidy[0], tidy[1])
	}
	if d.Kind == Type && strings.HasPrefix(header, "}") {
		header = "typedef {…" + header // C puts the name after the members
	}
	if len(header) > maxSignature {
		header = header[:maxSignature] + "…"
	}
	if !strings.Contains(header, d.Base()) {
		return d.Base()
	}
	return strings.ToValidUTF8(header, "")
}
