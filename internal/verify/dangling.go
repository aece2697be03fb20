package verify

import (
	"context"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// doubtDanglingUses looks for code that still uses a name which the change has
// removed. In a language without a compiler, only running that code would show it.
func (c *check) doubtDanglingUses(ctx context.Context) {
	for _, code := range c.code {
		if c.failed() || slices.Contains([]string{".go", ".rs", ".java", ".c", ".h", ".cpp"}, path.Ext(code.path)) {
			continue
		}
		for _, gone := range code.removed {
			for _, user := range c.usersOf(ctx, code.path, gone) {
				c.doubt("%s still uses %s, which is gone from %s", user, gone.Name, code.path)
			}
		}
	}
}

// usersOf returns the source files that name both a definition and its module or class, and get no other of that name.
func (c *check) usersOf(ctx context.Context, file string, gone syntax.Definition) (users []string) {
	name, module := gone.Base(), path.Base(index.ModulePath(file))
	others, _ := c.files.Definitions(ctx, name)
	if gone.Kind == syntax.Method && len(others) > 0 || c.importOf(file, name) != "" {
		return nil // the method may be inherited now, and the module still offers what it imports
	}
	uses, _ := c.files.References(ctx, name)
	for _, use := range uses {
		text, _ := c.files.Text(use.Path)
		from := c.importOf(use.Path, name)
		hasItsOwn := from != "" && !strings.Contains(from, module) ||
			slices.ContainsFunc(others, func(other index.Symbol) bool { return other.Path == use.Path })
		related := hasWord(string(text), module) || gone.Owner() != "" && hasWord(string(text), gone.Owner())
		if isCode(use.Path) && path.Ext(use.Path) == path.Ext(file) && use.Path != file && related && !hasItsOwn &&
			!slices.Contains(users, use.Path) && c.mayMean(ctx, use.Path, string(text), gone) {
			users = append(users, use.Path)
		}
	}
	return users
}

// mayMean is false if a file has a definition's name only as a keyword, or on a class from outside the project, as in Array.from.
func (c *check) mayMean(ctx context.Context, file, text string, gone syntax.Definition) bool {
	return slices.ContainsFunc(syntax.Occurrences(file, text, gone.Base()), func(at syntax.Occurrence) bool {
		if at.Qualifier == gone.Owner() || !className().MatchString(at.Qualifier) {
			return at.Usage != syntax.Prose
		}
		ours, _ := c.files.Definitions(ctx, at.Qualifier)
		return len(ours) > 0 || slices.ContainsFunc(syntax.Occurrences(file, text, at.Qualifier), func(class syntax.Occurrence) bool {
			return class.Usage == syntax.Bound // as another name for ours
		})
	})
}

var className = lazy.Regexp(`^[A-Z][a-z]\w*$`)

// importOf returns the module from which a file imports a name, if it does.
func (c *check) importOf(file, name string) string {
	if parsed, err := c.files.Parse(file); err == nil {
		for _, statement := range parsed.Imports {
			if slices.Contains(statement.Names, name) {
				return statement.Module
			}
		}
	}
	return ""
}
