package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle template.CSS
)

// section is the part of a page about one run, or about all.
type section struct {
	Anchor, Title, Task string
	Finding             string
	Warnings            []string
	Facts               []fact
	HeldBack, Basis     string
	Tables              []table
	Chart               *drawing
	Transcript          *transcript
}

// WriteHTML writes one page that needs no other file and runs no script. The
// runs must come from an Analyzer that keeps transcripts.
func (t *Total) WriteHTML(w io.Writer) error {
	page := struct {
		Style   template.CSS
		Title   string
		Total   *section
		Listing []table
		Runs    []section
	}{Style: pageStyle}
	for i, r := range t.dearest {
		anchor := runAnchor(i)
		page.Title = r.name
		page.Runs = append(page.Runs, section{
			anchor, r.name, r.task, r.finding(), r.Warnings, r.facts(), r.heldBack(), r.basis(), r.tables(anchor), r.chart.draw(anchor), r.transcript,
		})
	}
	if t.Runs > 1 {
		figures, characters := t.runTables()
		page.Title, page.Listing = fmt.Sprintf("%d runs", t.Runs), []table{figures, characters}
		page.Total = &section{Title: page.Title, Finding: t.finding(), Facts: t.facts(), HeldBack: t.heldBack(), Basis: t.basis(),
			Tables: t.tables("")}
	}
	layout, err := template.New("page").Funcs(template.FuncMap{
		"callAnchor": callAnchor,
		"percent":    func(share float64) float64 { return tenths(share * 100) },
		"last":       func(i int, cells []string) bool { return i == len(cells)-1 },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return layout.Execute(w, page)
}
