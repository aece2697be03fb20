package lsp

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// Place is a line of a file. Path is relative to the workspace, or absolute in a dependency.
type Place struct {
	Path string
	Line int
}

// Definitions finds what name means where it first stands in a file, from line
// on. Unless exact, the places are those of anything with that name.
func (n *Navigator) Definitions(ctx context.Context, file string, line int, name string) (places []Place, exact bool) {
	return n.find(ctx, "textDocument/definition", Place{file, line}, name, func(snapshot *index.Snapshot) (places []Place) {
		symbols, _ := snapshot.Definitions(ctx, name)
		for _, symbol := range symbols {
			places = append(places, Place{symbol.Path, symbol.Line})
		}
		return places
	})
}

// References is like Definitions, but finds the uses.
func (n *Navigator) References(ctx context.Context, file string, line int, name string) (places []Place, exact bool) {
	return n.find(ctx, "textDocument/references", Place{file, line}, name, func(snapshot *index.Snapshot) (places []Place) {
		uses, _ := snapshot.References(ctx, name)
		for _, use := range uses {
			places = append(places, Place{use.Path, use.Line})
		}
		return places
	})
}

// find also asks the index when a server finds nothing, as it does in code without types.
func (n *Navigator) find(ctx context.Context, method string, from Place, name string, byName func(*index.Snapshot) []Place) (places []Place, exact bool) {
	snapshot, err := n.Index.Snapshot(ctx)
	if err != nil {
		return nil, false
	}
	spec, served := n.serverFor(from.Path)
	text, _ := snapshot.Text(from.Path) // without it there is no position
	if position, ok := positionOf(string(text), from.Line, name); ok && served {
		err = n.ask(ctx, spec, snapshot, func(ctx context.Context, c *client) error {
			return c.withOpen(ctx, map[string]string{from.Path: string(text)}, func() (err error) {
				places, err = c.locations(ctx, method, from.Path, position)
				return err
			})
		})
	}
	if err != nil || len(places) == 0 {
		return slices.Compact(byName(snapshot)), false
	}
	slices.SortFunc(places, func(a, b Place) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	return slices.Compact(places), true
}

func (c *client) awaitLoad(ctx context.Context) error {
	select {
	case <-c.loaded:
		return nil
	case <-c.conn.DisconnectNotify():
		return errNoServer
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *client) locations(ctx context.Context, method, file string, position object) (places []Place, err error) {
	if err := c.awaitLoad(ctx); err != nil {
		return nil, err
	}
	params := c.document(file)
	params["position"], params["context"] = position, object{"includeDeclaration": false}
	result, err := c.call(ctx, method, params)
	for _, location := range result.Array() {
		places = append(places, Place{c.path(location.Get("uri").Str), int(location.Get("range.start.line").Int()) + 1})
	}
	return places, err
}

// positionOf finds the last part of a name, and counts columns in UTF-16 as the protocol does.
func positionOf(text string, from int, name string) (position object, ok bool) {
	const boundary = `[^\pL\pN_]`
	word, err := regexp.Compile(`(?:^|` + boundary + `)(` + regexp.QuoteMeta(syntax.Definition{Name: name}.Base()) + `)(?:$|` + boundary + `)`)
	if err != nil {
		return nil, false
	}
	for i, line := range strings.Split(text, "\n") {
		if match := word.FindStringSubmatchIndex(line); i+1 >= from && match != nil {
			return object{"line": i, "character": len(utf16.Encode([]rune(line[:match[2]])))}, true
		}
	}
	return nil, false
}
