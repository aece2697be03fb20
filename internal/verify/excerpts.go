package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/verify/testlog"
)

// excerpts returns the lines at which the first few tests failed, where their output gives only the
// lines' numbers. To judge or update such a test, the model would spend a call on reading it.
func (c *check) excerpts(run *testRun, tests []testlog.ID, output string) string {
	const most = 2

	var found []string
	for _, id := range tests[:min(len(tests), maxListed)] {
		for _, file := range c.project.Files {
			if len(found) == most || !strings.Contains(output, path.Base(file)+":") || run.suite.UnitOf(file) != id.Suite ||
				!run.cell.newTests && slices.Contains(pathsOf(c.changes), file) { // its lines have moved
				continue
			}
			text, _ := c.files.Text(file)
			if shown := excerpt(file, string(text), id, output); shown != "" && !slices.Contains(found, shown) {
				found = append(found, shown)
			}
		}
	}
	return strings.Join(found, "")
}

// excerpt returns what surrounds the first line of a test that the output names, unless the output quotes that line.
func excerpt(file, text string, id testlog.ID, output string) string {
	const before, after = 10, 4

	test, line := lineNamed(output, file, text, id)
	lines := strings.Split(text, "\n")
	if line == 0 || strings.Contains(output, strings.TrimSpace(lines[line-1])) {
		return ""
	}
	shown := syntax.Range{Start: max(test.Start, line-before), End: min(test.End, line+after)}
	return fmt.Sprintf("\n%s:%s\n%s", file, shown, strings.Join(lines[shown.Start-1:shown.End], "\n"))
}

// lineNamed returns a test and the first of its lines that an output names as FILE:LINE, or 0.
func lineNamed(output, file, text string, id testlog.ID) (syntax.Definition, int) {
	for _, test := range syntax.Parse(file, []byte(text)).Find(definitionOf(id)) {
		for line := test.Start; line <= test.End; line++ {
			if hasWord(output, fmt.Sprintf("%s:%d", path.Base(file), line)) {
				return test, line
			}
		}
	}
	return syntax.Definition{}, 0
}
