package verify

import (
	"path"
	"strings"

	"github.com/goccy/go-yaml/parser"

	"twa/internal/code/syntax"
	"twa/internal/runlog"
	"twa/internal/text/plain"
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
		case ".yaml", ".yml":
			if err := yamlError(change.After.Data); err != nil && !strings.Contains(change.After.Data, "{{") && yamlError(change.Before.Data) == nil {
				first, _, _ := strings.Cut(err.Error(), "\n")
				problems = append(problems, change.Path+": syntax error at "+first)
			}
		}
	}
	if len(problems) > 0 {
		c.block(runlog.Check{Command: "syntax check"}, problems, strings.Join(problems, "\n"))
	}
}

func yamlError(text string) error {
	if len(text) > 1<<18 || plain.CheckBrackets(text) != nil { // the parser is slow on such texts
		return nil
	}
	_, err := parser.ParseBytes([]byte(plain.TrimBOM(text)), 0, parser.AllowDuplicateMapKey())
	return err
}
