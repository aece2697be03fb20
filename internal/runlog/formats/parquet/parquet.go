// Package parquet keeps the Parquet library behind one function.
package parquet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// WriteLines writes a table's rows as JSON Lines, with every value as text
// and a list of plain values as an array. Other nested columns are left out.
func WriteLines(w io.Writer, table *io.SectionReader) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library trusts the sizes that a file states
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("damaged Parquet file: %v", err) //nolint:errorlint // its io.EOF must not pass for the end of the rows
		}
	}()
	file, err := parquet.OpenFile(table, table.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	for _, group := range file.RowGroups() {
		if err := writeGroup(json.NewEncoder(w), group); err != nil {
			return err
		}
	}
	return nil
}

func writeGroup(out *json.Encoder, group parquet.RowGroup) error {
	rows := group.Rows()
	defer rows.Close()
	columns, batch := columnsOf(group.Schema()), make([]parquet.Row, 64)
	for {
		n, err := rows.ReadRows(batch)
		for _, row := range batch[:n] {
			if err := out.Encode(valuesOf(row, columns)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// column is where a leaf's values go. One that is left out has no name.
type column struct {
	name string
	list bool
}

func columnsOf(schema *parquet.Schema) []column {
	paths := schema.Columns()
	columns := make([]column, len(paths))
	for i, path := range paths {
		leaf, _ := schema.Lookup(path...)
		list := leaf.MaxRepetitionLevel == 1
		if len(path) == 1 || list && len(path) == 3 && path[1] == "list" {
			columns[i] = column{path[0], list}
		}
	}
	return columns
}

func valuesOf(row parquet.Row, columns []column) map[string]any {
	values := map[string]any{}
	for _, value := range row {
		switch c := columns[value.Column()]; {
		case c.name == "":
		case c.list:
			items, begun := values[c.name].([]string)
			if !begun {
				items = []string{}
			}
			if !value.IsNull() {
				items = append(items, value.String())
			}
			values[c.name] = items
		case !value.IsNull():
			values[c.name] = value.String()
		}
	}
	return values
}
