package compare

import (
	"fmt"
	"strings"

	"twa/internal/view/term"
)

// Text returns the comparison as aligned columns.
func (c *Comparison) Text() string {
	var out strings.Builder
	for _, t := range c.tables() {
		fmt.Fprintf(&out, "%s\n\n%s\n", t.Title, term.Tabulate(t.lines()))
	}
	return out.String() + strings.Join(c.notes(), "\n") + "\n"
}

// Markdown returns the comparison in GitHub's dialect.
func (c *Comparison) Markdown() string {
	escape := strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "<", "&lt;", "](", `]\(`, "$", `\$`).Replace
	var out strings.Builder
	for _, t := range c.tables() {
		fmt.Fprintf(&out, "### %s\n\n", escape(t.Title))
		for i, line := range t.lines() {
			for _, text := range line {
				fmt.Fprintf(&out, "| %s ", escape(text))
			}
			out.WriteString("|\n")
			if i == 0 {
				out.WriteString("|---" + strings.Repeat("|--:", len(t.Arms)) + "|\n")
			}
		}
		out.WriteString("\n")
	}
	for _, note := range c.notes() {
		fmt.Fprintf(&out, "- %s\n", escape(note))
	}
	return out.String()
}

// lines returns the heading and the rows, with each cell as one text.
func (t table) lines() [][]string {
	lines := [][]string{append([]string{""}, t.Arms...)}
	for _, r := range t.Rows {
		line := []string{r.Label}
		for _, c := range r.Cells {
			line = append(line, c.String())
		}
		lines = append(lines, line)
	}
	return lines
}

func (c cell) String() string {
	text := strings.TrimSpace(c.Value + " " + c.Interval)
	if c.Shift != "" {
		text += " *"
	}
	return text
}
