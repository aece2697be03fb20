package lsp

import (
	"context"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Spot is where a word starts. Column counts from 0, in UTF-16 as the protocol does.
type Spot struct {
	Path         string
	Line, Column int
}

// SpotAt returns the spot of a byte of a file's text.
func SpotAt(file, text string, offset int) Spot {
	before := text[:offset]
	column := len(utf16.Encode([]rune(before[strings.LastIndexByte(before, '\n')+1:])))
	return Spot{file, strings.Count(before, "\n") + 1, column}
}

// Rename returns the spots at which a server would put name in place of the word at a spot
// of text. It changes nothing. Without a server, or an answer in time, it returns none.
func (n *Navigator) Rename(ctx context.Context, at Spot, text, name string) map[Spot]bool {
	spec, served := n.serverFor(at.Path)
	snapshot, err := n.Index.Snapshot(ctx)
	if err != nil || !served {
		return nil
	}
	spots := map[Spot]bool{}
	err = n.ask(ctx, spec, snapshot, func(ctx context.Context, c *client) error {
		return c.withOpen(ctx, map[string]string{at.Path: text}, func() error {
			if err := c.awaitLoad(ctx); err != nil {
				return err
			}
			params := c.document(at.Path)
			params["position"], params["newName"] = object{"line": at.Line - 1, "character": at.Column}, name
			result, err := c.call(ctx, "textDocument/rename", params)
			take := func(uri, edits gjson.Result) bool {
				for _, edit := range edits.Array() {
					if start := edit.Get("range.start"); edit.Get("newText").Str == name {
						spots[Spot{c.path(uri.Str), int(start.Get("line").Int()) + 1, int(start.Get("character").Int())}] = true
					}
				}
				return true
			}
			result.Get("changes").ForEach(take)
			for _, change := range result.Get("documentChanges").Array() {
				take(change.Get("textDocument.uri"), change.Get("edits"))
			}
			return err
		})
	})
	if err != nil {
		return nil
	}
	return spots
}
