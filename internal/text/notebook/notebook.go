// Package notebook reads a Jupyter notebook by cell, and changes cells while it
// leaves every other byte of the file as it was.
package notebook

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/base/lazy"
	"twa/internal/base/rawjson"
)

// Empty is a notebook with no cells.
const Empty = "{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n"

// Is reports whether a file is named as a notebook.
func Is(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// Notebook is a parsed file. Its methods return the file's new text, and leave it as it is.
type Notebook struct {
	Cells []Cell

	text string
	list gjson.Result
	// The file's layout: both are empty if it is on one line.
	newline, indent string
}

// Cell is one cell of a notebook.
type Cell struct {
	Kind   string // code, markdown or raw
	Source string

	json gjson.Result
}

// Parse reads a notebook of format 4.
func Parse(text string) (*Notebook, error) {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	n := &Notebook{text: text, list: gjson.Get(text, "cells")}
	if !n.list.IsArray() {
		return nil, errors.New(`it has no list of "cells"`)
	}
	n.list.ForEach(func(_, cell gjson.Result) bool {
		n.Cells = append(n.Cells, Cell{Kind: cell.Get("cell_type").Str, Source: joined(cell.Get("source")), json: cell})
		return true
	})
	if slices.ContainsFunc(n.Cells, func(c Cell) bool { return !c.json.Get("source").Exists() }) {
		return nil, errors.New(`a cell has no "source"`)
	}
	space := text[strings.IndexByte(text, '{')+1 : strings.IndexByte(text, '"')]
	n.indent = strings.TrimLeft(space, "\r\n")
	n.newline = strings.TrimSuffix(space, n.indent)
	return n, nil
}

// joined reads a text that is stored whole or as a list of lines.
func joined(value gjson.Result) string {
	var text strings.Builder
	for _, line := range value.Array() {
		text.WriteString(line.Str)
	}
	return text.String()
}

// Output is the text of a cell's stored results. Any other kind of result is only named.
func (c Cell) Output() string {
	var parts []string
	for _, output := range c.json.Get("outputs").Array() {
		text := cmp.Or(joined(output.Get("text")), joined(output.Get("data.text/plain")))
		if name := output.Get("ename"); name.Exists() {
			text = name.Str + ": " + output.Get("evalue").Str
		}
		output.Get("data").ForEach(func(kind, _ gjson.Result) bool {
			if text == "" || strings.HasPrefix(kind.Str, "image/") {
				text = "[" + kind.Str + "]"
			}
			return true
		})
		parts = append(parts, strings.TrimRight(text, "\n"))
	}
	return strings.Join(parts, "\n")
}

// Marker is the line that starts a cell in the "percent" format of Jupytext and VS Code, with its number.
func (c Cell) Marker(number int) string {
	return strings.TrimSuffix(fmt.Sprintf("# %%%% %d [%s]", number, c.Kind), " [code]")
}

// Script returns the cells in the percent format, with no numbers or outputs, and the file's line for each of its lines.
func (n *Notebook) Script() (text string, fileLines []int) {
	var script strings.Builder
	line, counted := 1, 0
	for _, cell := range n.Cells {
		source := cell.json.Get("source")
		line, counted = line+strings.Count(n.text[counted:source.Index], "\n"), source.Index
		shown := strings.TrimSuffix("# %% ["+cell.Kind+"]", " [code]") + "\n" + cell.Source
		last := line + max(strings.Count(source.Raw, "\n")-1, 0) // Jupyter stores a line to a line, between brackets
		for i, one := range lines(shown) {
			script.WriteString(strings.TrimSuffix(one, "\n") + "\n")
			fileLines = append(fileLines, min(line+i, last))
		}
	}
	return script.String(), fileLines
}

var marker = lazy.Regexp(`(?m)^# %%(?: \d+)?(?: \[(code|markdown|raw)\])? *(?:\n|\z)`)

// Split reads text in the percent format. What comes before any marker is a cell of the given kind.
func Split(text, kind string) (cells []Cell) {
	kinds := marker().FindAllStringSubmatch(text, -1)
	for i, source := range marker().Split(text, -1) {
		if i > 0 {
			kind = cmp.Or(kinds[i-1][1], "code")
		}
		if source = strings.Trim(source, "\n"); source != "" {
			cells = append(cells, Cell{Kind: kind, Source: source})
		}
	}
	return cells
}

// SetSource changes the text of cell i, counted from 0. Its outputs stay, as they do in Jupyter.
func (n *Notebook) SetSource(i int, source string) string {
	old := n.Cells[i].json.Get("source")
	var value any = source
	if old.IsArray() {
		value = lines(source)
	}
	if source == n.Cells[i].Source {
		return n.text
	}
	return n.text[:old.Index] + n.encode(value, 3) + n.text[old.Index+len(old.Raw):]
}

// Replace puts new cells in the place of cells from up to to, counted from 0.
func (n *Notebook) Replace(from, to int, cells []Cell) string {
	var stored, added []string
	for _, cell := range n.Cells {
		stored = append(stored, cell.json.Raw)
	}
	for i, cell := range cells {
		added = append(added, n.encode(n.fields(cell, i), 2))
	}
	list := "[]"
	if stored = slices.Replace(stored, from, to, added...); len(stored) > 0 {
		outer := n.newline + n.indent
		list = "[" + outer + n.indent + strings.Join(stored, ","+outer+n.indent) + outer + "]"
	}
	return n.text[:n.list.Index] + list + n.text[n.list.Index+len(n.list.Raw):]
}

// fields derives a new cell's id from the texts, not from chance, so that an edit
// is the same when it is approved and when it is made.
func (n *Notebook) fields(cell Cell, nth int) map[string]any {
	fields := map[string]any{"cell_type": cell.Kind, "metadata": struct{}{}, "source": lines(cell.Source)}
	if cell.Kind == "code" {
		fields["execution_count"], fields["outputs"] = nil, []any{}
	}
	if gjson.Get(n.text, "nbformat_minor").Int() >= 5 { // earlier formats forbid it
		sum := sha256.Sum256(fmt.Append(nil, n.text, nth, cell.Source))
		fields["id"] = fmt.Sprintf("%x", sum[:4])
	}
	return fields
}

func lines(source string) []string { return slices.AppendSeq([]string{}, strings.Lines(source)) }

// encode lays a value out as the file's others are at that depth.
func (n *Notebook) encode(value any, depth int) string {
	data, _ := rawjson.Marshal(value) // texts and lists of them always encode
	if n.newline == "" {
		return string(data)
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, data, strings.Repeat(n.indent, depth), n.indent)
	return strings.ReplaceAll(indented.String(), "\n", n.newline)
}
