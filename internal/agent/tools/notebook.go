package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"twa/internal/agent"
	"twa/internal/base/lazy"
	"twa/internal/host/disk"
	"twa/internal/text/distill"
	"twa/internal/text/edit"
	"twa/internal/text/notebook"
	"twa/internal/text/plain"
)

// The tokens for one cell's stored output: in a read of many cells, and of that cell alone.
const (
	outputGlimpse = 60
	outputAlone   = 600
)

// cellAddress matches what follows the :: of a notebook's path: 3, 3-7, or 3+ for a new cell after the third.
var cellAddress = lazy.Regexp(`^(\d{1,6})(?:-(\d{1,6})|(\+))?$`)

// cellsAt returns the cells that an address stands for, from up to to, counted from 0. An empty one stands for all.
func cellsAt(book *notebook.Notebook, address string) (from, to int, err error) {
	if address == "" {
		return 0, len(book.Cells), nil
	}
	if match := cellAddress().FindStringSubmatch(address); match != nil {
		first, _ := strconv.Atoi(match[1])
		last, _ := strconv.Atoi(match[2])
		if from, to = first-1, min(max(first, last), len(book.Cells)); match[3] == "+" {
			from = first
		}
		if from >= 0 && first <= len(book.Cells) {
			return from, to, nil
		}
	}
	return 0, 0, fmt.Errorf("it has no cell %s; they go by number, from 1 to %d", address, len(book.Cells))
}

// cellKey stands for a cell at its number in what the model has been sent.
func cellKey(path string, i int, cell notebook.Cell) string {
	return path + cell.Marker(i+1) + "\n" + cell.Source
}

// readCells shows a notebook's cells, with a glimpse of their outputs, while they fit.
func (s *Set) readCells(t target, book *notebook.Notebook) (agent.Result, error) {
	from, to, err := cellsAt(book, t.name)
	if err != nil {
		return agent.Result{}, err
	}
	text := fmt.Sprintf("%s has %d cells. Edit by old and new, or give new with path %[1]s::N for cell N, ::N+ for a new one after it.",
		t.path, len(book.Cells))
	room, outputRoom := s.limit(rangeCap), outputGlimpse
	if to-from == 1 {
		outputRoom = outputAlone
	}
	for i := from; i < to; i++ {
		cell := book.Cells[i]
		source, whole := fitCell(cell.Source, s.limit(rangeCap))
		output, _ := fitCell(cell.Output(), s.limit(outputRoom))
		if output != "" {
			output = "#> " + strings.ReplaceAll(output, "\n", "\n#> ")
		}
		shown := joinLines(cell.Marker(i+1), source, output)
		if room -= distill.Tokens(shown); room < 0 && i > from {
			return success("%s\n[... %d more cells: read %s::%d-%d ...]", text, to-i, t.path, i+1, to)
		}
		if text += "\n" + shown; whole {
			s.sentBefore(cellKey(t.path, i, cell))
		}
	}
	return success("%s", joinLines(text, s.instructions(t.path)))
}

func fitCell(text string, budget int) (fitted string, whole bool) {
	kept, _ := distill.HeadTail(strings.NewReader(plain.Text(text)), budget) // a string cannot fail to be read
	return strings.TrimRight(kept.Text, "\n"), kept.Omitted == 0
}

// editNotebook carries out any operation that writes text. Whatever it writes is still a notebook.
func (e *editing) editNotebook(ctx context.Context, operation string) (disk.Change, error) {
	path := e.target.path
	if operation == "create" || operation == "write" {
		if _, err := notebook.Parse(e.new); err != nil && strings.HasPrefix(strings.TrimSpace(e.new), "{") {
			return disk.Change{}, fmt.Errorf("not written: %w; give the cells as text, each below a line # %%%%", err)
		} else if err != nil {
			if _, err := e.Workspace.Read(path); !errors.Is(err, fs.ErrNotExist) {
				return disk.Change{}, fmt.Errorf("not changed: give old, or path as %s::N for one cell", path)
			}
			empty, _ := notebook.Parse(notebook.Empty)
			e.new = empty.Replace(0, 0, notebook.Split(e.new, "code"))
		}
		return e.write(ctx, operation == "create")
	}
	return e.Workspace.Edit(ctx, path, e.checked(func(text string) (string, error) {
		book, err := notebook.Parse(text)
		switch {
		case err != nil && operation == "replace": // the edit may be meant to mend it, as after a merge
			return e.replace(text)
		case err != nil:
			return "", fmt.Errorf("not changed: %w", err)
		case operation == "insert":
			return "", fmt.Errorf("not changed: to add a cell after cell N, give path as %s::N+", path)
		}
		from, to, err := cellsAt(book, e.target.name)
		if err != nil {
			return "", fmt.Errorf("not changed: %w", err)
		}
		if operation == "replace" {
			return e.replaceInCell(text, book, from, to)
		}
		return e.overwriteCells(book, from, to)
	}))
}

// replaceInCell changes the one cell that holds old. Text that the model copied from
// the file's JSON, as a search shows it, is replaced there.
func (e *editing) replaceInCell(text string, book *notebook.Notebook, from, to int) (string, error) {
	for _, exact := range []bool{true, !e.Savings.TolerantEdits} {
		var numbers []string
		var edited string
		var failure error
		for i := from; i < to; i++ {
			source := book.Cells[i].Source
			done, err := edit.Replace(source, e.old, e.new, edit.Options{Exact: exact})
			if err == nil && !done.AlreadyApplied || strings.Contains(source, e.old) {
				numbers, edited, failure = append(numbers, strconv.Itoa(i+1)), book.SetSource(i, done.Text), err
			}
		}
		if len(numbers) == 1 {
			return edited, failure
		} else if len(numbers) > 1 {
			return "", fmt.Errorf("not changed: old is in cells %s; give path as %s::N", someOf(numbers), e.target.path)
		}
	}
	if e.target.name != "" || strings.Count(text, e.old) != 1 {
		return "", errors.New("not changed: no cell holds old; it must lie within one cell, and not in its output")
	}
	edited := strings.Replace(text, e.old, e.new, 1)
	if _, err := notebook.Parse(edited); err != nil {
		return "", fmt.Errorf("not changed: that would break the notebook: %w; give old as the cell's own text", err)
	}
	return edited, nil
}

// overwriteCells refuses cells that the model has not seen at these numbers, which an earlier edit may have moved.
func (e *editing) overwriteCells(book *notebook.Notebook, from, to int) (string, error) {
	kind := "code"
	for i := from; i < to; i++ {
		if sent := e.memory.texts[cellKey(e.target.path, i, book.Cells[i])]; !e.Blind && (sent == 0 || sent == e.memory.reply) {
			current, _ := e.readCells(e.target, book)
			return "", fmt.Errorf("not changed: you had not seen the current text, so nothing may replace it whole. It is:\n%s", current.Text)
		}
		kind = book.Cells[from].Kind
	}
	cells := notebook.Split(e.new, kind)
	if to-from != 1 || len(cells) != 1 || cells[0].Kind != kind {
		if len(cells) != to-from {
			e.remarks = append(e.remarks, fmt.Sprintf("It now has %d cells.", len(book.Cells)+len(cells)-to+from))
		}
		return book.Replace(from, to, cells), nil
	}
	return book.SetSource(from, cells[0].Source), edit.CheckElision(book.Cells[from].Source, cells[0].Source)
}
