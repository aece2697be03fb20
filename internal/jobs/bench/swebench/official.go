package swebench

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
)

// The marks between which an eval_script runs the tests.
const startMark, endMark = ">>>>> Start Test Output", ">>>>> End Test Output"

// betweenMarks returns the lines between the marks, of a script or of what it printed.
func betweenMarks(text string) (lines string, found bool) {
	_, rest, found := strings.Cut(text, startMark)
	_, rest, _ = strings.Cut(rest, "\n")
	if before, _, ends := strings.Cut(rest, endMark); ends {
		rest = before[:strings.LastIndexByte(before, '\n')+1]
	}
	return rest, found
}

// logFormat translates a row's log_parser. One that twa lacks keeps its name, and is refused when it is needed.
func logFormat(parser string) string {
	name := strings.TrimPrefix(parser, "parse_log_")
	for format, parsers := range map[string]string{
		"pytest": "pytest_options pytest_v2 seaborn matplotlib astroid flask marshmallow pvlib pyvista sqlfluff xarray " +
			"pydicom requests pylint astropy scikit sphinx",
		"go":         "gotest",
		"javascript": "jest vitest tap",
	} {
		if slices.Contains(strings.Fields(parsers), name) {
			return format
		}
	}
	return name
}

// image returns the instance's own image, and where that has the repository if not at isolate.Testbed.
func (in Instance) image() (name, dir string) {
	if in.ProTag != "" {
		return cmp.Or(in.Image, "jefzda/sweap-images:"+in.ProTag), "/app"
	}
	return cmp.Or(in.Image, "swebench/sweb.eval.x86_64."+strings.ReplaceAll(strings.ToLower(in.ID), "__", "_1776_")+":latest"), ""
}

// text is what the agent is told. The hidden tests of SWE-bench Pro rely on its two further parts.
func (in Instance) text() string {
	if in.Requirements == "" && in.Interface == "" {
		return in.Statement
	}
	text := unquoted(in.Statement)
	for _, part := range [][2]string{{"Requirements", in.Requirements}, {"New interfaces", in.Interface}} {
		if body := strings.TrimSpace(unquoted(part[1])); body != "" {
			text += "\n\n" + part[0] + ":\n" + body
		}
	}
	return text
}

// unquoted decodes a text that was encoded as JSON once too often.
func unquoted(text string) string {
	inner := text
	_ = json.Unmarshal([]byte(text), &inner) // any other text stays
	return inner
}

// pythonString matches a literal in either kind of quotes.
var pythonString = lazy.Regexp(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)

// pythonListAsJSON rewrites a list of strings as Python prints it, which is how SWE-bench Pro holds its tests.
func pythonListAsJSON(list string) string {
	return pythonString().ReplaceAllStringFunc(list, func(literal string) string {
		var text strings.Builder
		for rest := literal[1 : len(literal)-1]; rest != ""; {
			r, _, tail, err := strconv.UnquoteChar(rest, literal[0])
			if err != nil { // Python keeps a backslash that escapes nothing
				r, tail = rune(rest[0]), rest[1:]
			}
			text.WriteRune(r)
			rest = tail
		}
		quoted, _ := json.Marshal(text.String()) // a string always encodes
		return string(quoted)
	})
}
