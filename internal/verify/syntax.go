package verify

import (
	"path"
	"strings"

	"github.com/goccy/go-yaml/parser"
	"github.com/pelletier/go-toml/v2"

	"twa/internal/code/syntax"
	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/text/script"
)

// checkSyntax blocks on the errors that twa can be sure of by itself. Linters find those of other languages.
func (c *check) checkSyntax() {
	var problems []string
	for _, change := range c.changes {
		if !change.After.Exists || change.After.IsLink() || isTestSide(change.Path) && path.Ext(change.Path) != ".go" {
			continue // a fixture may be broken on purpose
		}
		switch path.Ext(change.Path) {
		case ".go", ".json":
			if problem := syntax.Introduced(change.Path, []byte(change.Before.Data), []byte(change.After.Data)); problem != nil && problem.Exact {
				problems = append(problems, change.Path+": "+problem.String())
			}
		default:
			if err := parseError(change.Path, change.After.Data); err != nil && parseError(change.Path, change.Before.Data) == nil {
				first, _, _ := strings.Cut(err.Error(), "\n")
				problems = append(problems, change.Path+": syntax error: "+first)
			}
		}
	}
	if len(problems) > 0 {
		c.block(runlog.Check{Command: "syntax check"}, problems, strings.Join(problems, "\n"))
	}
}

// parseError passes over templates, and texts on which a parser would be slow.
func parseError(file, text string) (err error) {
	if text = plain.TrimBOM(text); len(text) > 1<<18 || strings.Contains(text, "{{") || plain.CheckBrackets(text) != nil {
		return nil //nolint:nilerr // deep nesting is no syntax error
	}
	switch path.Ext(file) {
	case ".yaml", ".yml":
		_, err = parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	case ".toml":
		err = toml.Unmarshal([]byte(text), new(any))
	case ".sh", ".bash":
		_, err = script.Parse(text)
	}
	return err
}
