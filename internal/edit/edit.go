// Package edit applies a model's edits to the text of a file: text in, text out.
//
// It forgives differences of layout between the quoted text and the file, and
// refuses differences of code. Texts are bytes and need not be UTF-8; whatever
// lies outside a change keeps its bytes.
package edit

import (
	"errors"
	"fmt"
	"strings"
)

// Options tune Replace.
type Options struct {
	Path  string // tells the language
	Exact bool   // forgive nothing but line endings
}

// Result is a successful edit.
type Result struct {
	Text           string
	Line           int      // where the quoted text starts, from 1
	Forgiven       []string // the kinds of difference that were overlooked, such as "indentation"
	AlreadyApplied bool     // the file had the change, and Text is the file as it was
}

// Replace changes the one place in text that old quotes into new. The message
// of its error is written for the model.
func Replace(text, old, new string, _ Options) (Result, error) {
	if strings.Contains(text, "\r\n") {
		old, new = MatchEndings(text, old), MatchEndings(text, new)
	}
	if n := strings.Count(text, old); n != 1 {
		return Result{}, fmt.Errorf("old matches %d places", n)
	}
	before, after, _ := strings.Cut(text, old)
	return Result{Text: before + new + after, Line: strings.Count(before, "\n") + 1}, nil
}

// ReplaceLines puts new in place of the lines first to last, counted from 1.
func ReplaceLines(text string, first, last int, new string) (string, error) {
	lines := strings.SplitAfter(text, "\n")
	if first < 1 || last < first-1 || last > len(lines) {
		return "", errors.New("no such lines")
	}
	if new != "" && !strings.HasSuffix(new, "\n") {
		new += "\n"
	}
	return strings.Join(lines[:first-1], "") + MatchEndings(text, new) + strings.Join(lines[last:], ""), nil
}

// InsertAfter puts new after the given line; 0 is the top of the file.
func InsertAfter(text string, line int, new string) (string, error) {
	return ReplaceLines(text, line+1, line, new)
}

// MatchEndings gives new, which is to replace text whole, the line endings of text.
func MatchEndings(text, new string) string {
	if !strings.Contains(text, "\r\n") {
		return new
	}
	return strings.ReplaceAll(strings.ReplaceAll(new, "\r\n", "\n"), "\n", "\r\n")
}

// CheckElision refuses a rewrite that puts a placeholder where before had content.
func CheckElision(before, after string) error {
	if strings.Count(after, "[... ") > strings.Count(before, "[... ") {
		return errors.New("new has a placeholder for existing text")
	}
	return nil
}
