package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// target is what a path argument points at: file, file:10-80, file::Name or ::Name.
type target struct {
	path        string
	name        string
	first, last int // last is 0 for a single line, and toEnd for file:10-
}

const toEnd = 1<<31 - 1

// lineSuffix also takes the name that follows the range in a result's header.
var lineSuffix = lazy.Regexp(`^(.+?):L?(\d{1,9})(?:([-:,])L?(\d{0,9}))?(?: .*)?$`)

func parseTarget(text string) target {
	if path, name, ok := strings.Cut(text, "::"); ok {
		return target{path: path, name: strings.TrimSuffix(name, "()")}
	}
	match := lineSuffix().FindStringSubmatch(text)
	if match == nil {
		return target{path: text}
	}
	t := target{path: match[1]}
	t.first, _ = strconv.Atoi(match[2])
	t.first = max(t.first, 1)
	if t.last, _ = strconv.Atoi(match[4]); t.last == 0 && match[3] != "" {
		t.last = toEnd
	}
	return t
}

// target reads a path argument. A file whose own name looks like a range wins.
func (s *Set) target(text string) target {
	t := parseTarget(text)
	if _, err := os.Lstat(s.Workspace.Abs(text)); err == nil {
		t = target{path: text}
	}
	if t.path != "" {
		t.path = s.stored(t.path)
	}
	return t
}

// stored returns a path as the disk spells it. Names that look the same may differ
// in how an accent is encoded or in the kind of space, which a model cannot see or type.
func (s *Set) stored(name string) string {
	name = s.Workspace.Name(name)
	if _, err := os.Lstat(s.Workspace.Abs(name)); err == nil ||
		!strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII }) {
		return name
	}
	looks := func(name string) string {
		return strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Zs, r) {
				return ' '
			}
			return r
		}, norm.NFC.String(name))
	}
	dir, base := s.stored(path.Dir(name)), path.Base(name)
	entries, _ := os.ReadDir(s.Workspace.Abs(dir)) // a new folder has none
	if alike := lists.Keep(entries, func(entry os.DirEntry) bool { return looks(entry.Name()) == looks(base) }); len(alike) == 1 {
		base = alike[0].Name()
	}
	return path.Join(dir, base)
}

// place is a definition and its file.
type place = index.Symbol

func describe(p place) string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", p.Path, p.Start, p.End, p.Name))
}

func listPlaces(places []place) string {
	var items []string
	for _, p := range places {
		items = append(items, describe(p))
	}
	return someOf(items)
}

// findAnywhere returns the definitions of a name in the whole workspace. With
// none, its error offers the nearest names.
func (s *Set) findAnywhere(ctx context.Context, name string) ([]place, error) {
	snapshot, err := s.Index.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if places, _ := snapshot.Definitions(ctx, name); len(places) > 0 {
		return places, nil
	}
	text := fmt.Sprintf("Nothing defines %s.", name)
	if near := snapshot.NearNames(ctx, name, maxSuggestions); len(near) > 0 {
		text += " Nearest: " + listPlaces(near)
	}
	return nil, errors.New(joinLines(text, strings.Join(snapshot.Limits, "\n")))
}

// findIn returns the definitions of a target's name in its file, which holds
// text. With none, its error offers the nearest names here and the same name elsewhere.
func (s *Set) findIn(ctx context.Context, t target, text string) ([]place, error) {
	file := syntax.Parse(t.path, []byte(text))
	if file.Language == "" {
		return nil, errors.New("definitions are not known in this kind of file")
	}
	var places []place
	for _, definition := range file.Find(t.name) {
		places = append(places, place{Path: t.path, Definition: definition})
	}
	if len(places) > 0 {
		return places, nil
	}

	message := fmt.Sprintf("%s does not define %s.", t.path, t.name)
	if near := file.Nearest(t.name); len(near) > 0 {
		message += " Nearest: " + strings.Join(near[:min(len(near), maxSuggestions)], ", ") + "."
	}
	if elsewhere, _ := s.findAnywhere(ctx, syntax.Definition{Name: t.name}.Base()); len(elsewhere) > 0 {
		message += " See: " + listPlaces(elsewhere)
	}
	return nil, errors.New(joinLines(message, file.Partial))
}

// only refuses a name that has several definitions.
func only(name string, places []place, err error) (place, error) {
	switch {
	case err != nil:
		return place{}, err
	case len(places) > 1:
		return place{}, fmt.Errorf("not changed: %s has %d definitions: %s; qualify it, or give old", name, len(places), listPlaces(places))
	}
	return places[0], nil
}
