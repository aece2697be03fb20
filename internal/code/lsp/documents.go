package lsp

import (
	"context"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/code/index"
)

// The ways in which a file changes, as the protocol numbers them.
const (
	created = iota + 1
	changed
	deleted
)

// catchUp waits for the handshake, and tells the server of the files that have
// changed on disk since the last question.
func (c *client) catchUp(ctx context.Context, snapshot *index.Snapshot) error {
	var events []object
	now := map[string]*index.File{}
	for _, file := range snapshot.Files {
		now[file.Path] = file
	}
	if c.known == nil {
		c.known = now
	}
	select {
	case <-c.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	for name, file := range now {
		if old, existed := c.known[name]; !existed {
			events = append(events, object{"uri": c.uri(name), "type": created})
		} else if old != file {
			events = append(events, object{"uri": c.uri(name), "type": changed})
		}
	}
	for name := range c.known {
		if now[name] == nil {
			events = append(events, object{"uri": c.uri(name), "type": deleted})
		}
	}
	c.known = now
	if c.handshake != nil || len(events) == 0 {
		return c.handshake
	}
	return c.conn.Notify(ctx, "workspace/didChangeWatchedFiles", object{"changes": events})
}

// withOpen has the server take texts in place of their files while use runs.
// Nothing stays open between questions, so the disk is otherwise the truth.
func (c *client) withOpen(ctx context.Context, texts map[string]string, use func() error) error {
	c.version += 2
	// Each is opened a little different and then changed, because pyright keeps
	// what it knew of a file that is only opened, though its imports have changed.
	for name, text := range texts {
		document := object{"uri": c.uri(name), "languageId": languageID(name), "version": c.version - 1, "text": text + "\n"}
		if err := c.conn.Notify(ctx, "textDocument/didOpen", object{"textDocument": document}); err != nil {
			return err
		}
		defer c.conn.Notify(context.WithoutCancel(ctx), "textDocument/didClose", c.document(name)) //nolint:errcheck // the next question finds a broken connection
	}
	for name, text := range texts {
		change := object{"textDocument": object{"uri": c.uri(name), "version": c.version}, "contentChanges": []object{{"text": text}}}
		if err := c.conn.Notify(ctx, "textDocument/didChange", change); err != nil {
			return err
		}
	}
	return use()
}

func (c *client) document(name string) object {
	return object{"textDocument": object{"uri": c.uri(name)}}
}

func (c *client) uri(name string) string {
	return (&url.URL{Scheme: "file", Path: filepath.Join(c.root, name)}).String()
}

// path names a file relative to the workspace, if it lies there.
func (c *client) path(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil {
		return uri
	}
	return strings.TrimPrefix(parsed.Path, c.root+"/")
}

// languageID is the extension, except where the protocol has another name.
func languageID(name string) string {
	extension := strings.TrimPrefix(path.Ext(name), ".")
	for id, extensions := range map[string][]string{
		"python": {"py", "pyi"}, "rust": {"rs"}, "ruby": {"rb"}, "csharp": {"cs"}, "kotlin": {"kt"}, "c": {"h"}, "cpp": {"cc", "cxx", "hpp"},
		"javascript": {"js", "mjs", "cjs"}, "javascriptreact": {"jsx"}, "typescript": {"ts", "mts", "cts"}, "typescriptreact": {"tsx"},
	} {
		if slices.Contains(extensions, extension) {
			return id
		}
	}
	return extension
}
