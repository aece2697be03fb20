package strategy

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// place is a definition. Without a Name it is some lines, and without a Start a whole file.
type place = index.Symbol

const maxPlaces = 8

func span(path string, first, last int) place {
	return place{Path: path, Definition: syntax.Definition{Start: first, End: last}}
}

func label(p place) string {
	switch {
	case p.Name != "":
		return p.Path + "::" + p.Name
	case p.Start > 0:
		return fmt.Sprintf("%s:%d-%d", p.Path, p.Start, p.End)
	}
	return p.Path
}

var (
	bullet    = lazy.Regexp(`(?i)^(?:[-*#>\s]|\d+[.)]\s|(?:file|function|class|method|variable):\s)*`)
	lineRange = lazy.Regexp(`^(.+):L?(\d{1,7})(?:-L?(\d{1,7}))?$`)
)

// placesIn returns the places that a report lists, one to a line. Only if it
// lists none do those count that its sentences mention.
func placesIn(ctx context.Context, code *index.Snapshot, report string) []place {
	var listed, mentioned []place
	file := ""
	for line := range strings.Lines(report) {
		words := strings.Fields(bullet().ReplaceAllString(line, ""))
		for i, word := range words {
			word = strings.TrimRight(strings.TrimLeft(word, "`*\"'("), "`*\"'():,.;")
			found := resolve(ctx, code, word)
			if len(words) == 1 && len(found) == 0 { // a bare name, perhaps under its file
				if found = resolve(ctx, code, file+"::"+word); len(found) > 0 && found[0].Start > 0 {
					listed = slices.DeleteFunc(listed, func(p place) bool { return p == place{Path: file} }) // it was a heading
				}
			}
			if i == 0 && len(found) > 0 {
				listed, file = append(listed, found...), found[0].Path
			}
			mentioned = append(mentioned, found...)
		}
	}
	if len(listed) == 0 {
		listed = mentioned
	}
	var places []place
	for _, p := range listed {
		if !slices.Contains(places, p) {
			places = append(places, p)
		}
	}
	return places
}

// toShow returns the first few places, less the files of which a part is named.
func toShow(listed []place) []place {
	places := lists.Keep(listed, func(p place) bool {
		return p.Start > 0 || !slices.ContainsFunc(listed, func(q place) bool { return q.Path == p.Path && q.Start > 0 })
	})
	return places[:min(len(places), maxPlaces)]
}

// resolve reads file, file:10-20, file::Name or ::Name. A name that its file lacks stands for the file.
func resolve(ctx context.Context, code *index.Snapshot, word string) []place {
	if m := lineRange().FindStringSubmatch(word); m != nil && fileNamed(code, m[1]) != "" {
		first, _ := strconv.Atoi(m[2])
		last, _ := strconv.Atoi(m[3]) // 0 for a single line
		return []place{span(fileNamed(code, m[1]), max(first, 1), max(first, last, 1))}
	}
	path, name, named := strings.Cut(word, "::")
	if named && path == "" && name != "" {
		found, _ := code.Definitions(ctx, name)
		return found[:min(len(found), 2)]
	}
	if path = fileNamed(code, path); path == "" {
		return nil
	}
	var found []place
	if parsed, err := code.Parse(path); err == nil && named {
		for _, definition := range parsed.Find(name) {
			found = append(found, place{Path: path, Definition: definition})
		}
	}
	if len(found) == 0 {
		return []place{{Path: path}}
	}
	return found
}

// fileNamed returns the text file that has a path, or the only one whose path ends so.
func fileNamed(code *index.Snapshot, name string) (path string) {
	name = strings.TrimPrefix(name, "./")
	if file := code.File(name); file != nil && !file.Binary {
		return name
	}
	if !strings.Contains(name, ".") {
		return ""
	}
	for _, file := range code.Files {
		if !file.Binary && strings.HasSuffix(file.Path, "/"+name) {
			if path != "" {
				return ""
			}
			path = file.Path
		}
	}
	return path
}

// mustName objects to a report that names no place, and stores those of one that does.
func (a *attempt) mustName(places *[]place) func(context.Context, string) (string, error) {
	return func(ctx context.Context, report string) (string, error) {
		code, err := a.turn.Tools.Index.Snapshot(ctx)
		if err != nil {
			return "", err
		}
		*places = toShow(placesIn(ctx, code, report))
		return unless(len(*places) > 0, "That names no place that exists. List them as asked, one to a line."), nil
	}
}
