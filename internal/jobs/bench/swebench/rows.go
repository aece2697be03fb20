package swebench

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"twa/internal/host/disk"
	"twa/internal/jobs/bench"
	"twa/internal/runlog/formats/parquet"
	"twa/internal/text/plain"
)

const parquetMark, gzipMark = "PAR1", "\x1f\x8b"

// decodeRow refuses what encoding/json would silently replace, and so spoil a patch.
func decodeRow(row json.RawMessage, into any) error {
	if err := json.Unmarshal(row, into); err != nil || utf8.Valid(row) {
		return err
	}
	return errors.New("it is not UTF-8: save the file in that encoding")
}

// ReadAll reads a file of rows in any of its forms into a type of the caller's. A row that
// cannot be decoded, or that complete refuses, is named in skipped.
func ReadAll[Row any](path string, complete func(*Row) error) (all []Row, skipped []error, err error) {
	rows, err := readRows(path)
	for i, data := range rows {
		var row Row
		fault := decodeRow(data, &row)
		if fault == nil {
			fault = complete(&row)
		}
		if fault == nil {
			all = append(all, row)
			continue
		}
		name := fmt.Sprintf("%s row %d %.200s", path, i+1, gjson.GetBytes(data, "instance_id").Str)
		skipped = append(skipped, fmt.Errorf("%s: %w", strings.TrimSpace(name), fault))
	}
	return all, skipped, err
}

// readRows splits a file into one JSON text for each row, valid or not.
func readRows(path string) ([]json.RawMessage, error) {
	data, err := disk.ReadInput(path, bench.MaxDataSize)
	if err != nil {
		return nil, err
	}
	rows, err := splitRows(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rows, nil
}

// unzipped returns data as it is unless it is compressed with gzip.
func unzipped(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte(gzipMark)) {
		return data, nil
	}
	var whole boundedBuffer
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		_, err = io.Copy(&whole, reader)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot unpack its gzip: %w", err)
	}
	return whole.data, nil
}

func splitRows(data []byte) (rows []json.RawMessage, err error) {
	if data, err = unzipped(data); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(parquetMark)) {
		var lines boundedBuffer
		if err := parquet.WriteLines(&lines, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))); lines.full {
			return nil, fmt.Errorf("its rows come to over %d MiB: save those that you need in a file of their own", bench.MaxDataSize>>20)
		} else if err != nil {
			return nil, err
		}
		data = lines.data
	} else if data, err = io.ReadAll(plain.NewReader(bytes.NewReader(data))); err != nil {
		return nil, err
	}
	data = bytes.TrimSpace(data)
	if len(data) == 0 {
		return nil, errors.New("it is empty")
	}
	values, err := jsonValues(data)
	switch {
	case err == nil && len(values) == 1:
		return documentRows(values[0]), nil
	case err == nil:
		return values, nil
	}
	// In JSON Lines, a damaged line costs only its own row.
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			rows = append(rows, line)
		}
	}
	if data[0] == '[' || !slices.ContainsFunc(rows, func(row json.RawMessage) bool { return row[0] == '{' && json.Valid(row) }) {
		if bytes.IndexByte(data, 0) >= 0 {
			return nil, plain.ErrZeroByte
		}
		return nil, fmt.Errorf("it is not JSON, JSON Lines or Parquet: %w", err)
	}
	return rows, nil
}

// boundedBuffer takes the rows of a compressed file, which may be a thousand times its size.
type boundedBuffer struct {
	data []byte
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > bench.MaxDataSize; b.full {
		return 0, disk.ErrTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// jsonValues reads values that follow one another, on one line each or as jq prints them.
func jsonValues(data []byte) (values []json.RawMessage, err error) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")), err)
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

// documentRows reads a file that is one value: a list of rows, an object around
// such a list, rows by their ids, pandas' table of columns, or a single row.
func documentRows(data json.RawMessage) (rows []json.RawMessage) {
	if json.Unmarshal(data, &rows) == nil {
		return rows
	}
	var table map[string]map[string]json.RawMessage
	if json.Unmarshal(data, &table) == nil {
		return tableRows(table)
	}
	var wrapper struct{ Instances, Data []json.RawMessage }
	if json.Unmarshal(data, &wrapper) == nil && len(wrapper.Instances)+len(wrapper.Data) > 0 {
		return append(wrapper.Instances, wrapper.Data...)
	}
	return []json.RawMessage{data}
}

func tableRows(table map[string]map[string]json.RawMessage) (rows []json.RawMessage) {
	order := cmp.Compare[string]
	if table["instance_id"] != nil {
		table = transposed(table)
		order = func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) } // the keys are row numbers
	}
	for _, id := range slices.SortedFunc(maps.Keys(table), order) {
		quoted, _ := json.Marshal(id) // a string always encodes
		fields := map[string]json.RawMessage{"instance_id": quoted}
		maps.Copy(fields, table[id])
		row, _ := json.Marshal(fields) // it came from JSON
		rows = append(rows, row)
	}
	return rows
}

func transposed(columns map[string]map[string]json.RawMessage) map[string]map[string]json.RawMessage {
	rows := map[string]map[string]json.RawMessage{}
	for name, column := range columns {
		for number, value := range column {
			if rows[number] == nil {
				rows[number] = map[string]json.RawMessage{}
			}
			rows[number][name] = value
		}
	}
	return rows
}
