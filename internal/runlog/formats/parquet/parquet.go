// Package parquet keeps the Parquet library behind one function.
package parquet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// WriteLines writes a table's rows as JSON Lines, with every value as text.
// Nested columns are left out.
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
	columns, batch := group.Schema().Columns(), make([]parquet.Row, 64)
	for {
		n, err := rows.ReadRows(batch)
		for _, row := range batch[:n] {
			values := map[string]string{}
			for _, value := range row {
				if path := columns[value.Column()]; len(path) == 1 && !value.IsNull() {
					values[path[0]] = value.String()
				}
			}
			if err := out.Encode(values); err != nil {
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
