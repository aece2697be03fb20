package compare

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strings"

	"twa/internal/view/term"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// armColours is the number of colours that page.css has for arms.
const armColours = 8

type page struct {
	Style   template.CSS
	Arms    []string
	Tables  []table
	Notes   []string
	Scatter scatter
	Forest  forest
	Bars    []bar
	Kinds   map[int]string
	Tasks   []taskRow
}

type taskRow struct {
	Name     string
	Outcomes []outcome // of each arm
}

// outcome is what the attempts of one arm at one task came to.
type outcome struct {
	Passed, Attempts int
	Cost             string
}

// HTML returns the comparison as one page with charts. It has no script and loads nothing.
func (c *Comparison) HTML() (string, error) {
	p := page{Style: template.CSS(pageStyle), Tables: c.tables(), Notes: c.notes(), Scatter: c.scatter(), Forest: c.forest(), Tasks: c.taskRows()}
	p.Arms = p.Tables[0].Arms
	p.Bars, p.Kinds = c.tokenBars()
	colour := func(arm int) string { return fmt.Sprint("arm", arm%armColours) }
	parsed, err := template.New("page").Funcs(template.FuncMap{"colour": colour}).Parse(pageTemplate)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, p)
	return out.String(), err
}

func (c *Comparison) taskRows() []taskRow {
	rows := make([]taskRow, len(c.tasks))
	for _, arm := range c.arms {
		costs := arm.series(cost)
		for task, share := range arm.series(resolved) {
			attempts := len(arm.attempts[task])
			o := outcome{Passed: int(math.Round(share * float64(attempts))), Attempts: attempts}
			if !math.IsNaN(costs[task]) {
				o.Cost = term.Dollars(costs[task])
			}
			rows[task] = taskRow{c.tasks[task], append(rows[task].Outcomes, o)}
		}
	}
	return rows
}

// IsPage reports whether a text starts as the pages of HTML do.
func IsPage(start string) bool { return strings.Contains(start, "<title>Benchmark comparison</title>") }
