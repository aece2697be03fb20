package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"twa/internal/agent"
	"twa/internal/base/lists"
	"twa/internal/host/workspace"
	"twa/internal/model"
)

var grepTool = define(Lookup, model.Tool{
	Name:        "grep",
	Description: "Search by regex. Matches are grouped by enclosing definition.",
	Schema: []byte(`{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"},` +
		`"context_lines":{"type":"integer"}},"required":["pattern"]}`),
}, (*Set).grep)

type grepArgs struct {
	Pattern      string `arg:"pattern,query,regex"`
	Path         string `arg:"path"`
	Include      string `arg:"include,glob"`
	ContextLines int    `arg:"context_lines,context"`
	IgnoreCase   bool   `arg:"ignore_case"`
}

const (
	maxMatchesShown = 150
	maxMatchBytes   = 200
)

func (s *Set) grep(ctx context.Context, args grepArgs) (agent.Result, error) {
	if args.Pattern == "" {
		return required("pattern")
	}
	heading := strings.TrimSpace("grep " + firstLine(args.Pattern) + " " + args.Path)
	scope, err := s.searchScope(ctx, args.Path, args.Include)
	if err != nil {
		return failure("%s: %s", heading, s.fileFailure(ctx, args.Path, err))
	}

	pattern, invalid := compilePattern(args.Pattern, args.IgnoreCase)
	if invalid != nil {
		// It was probably meant as plain text, which is then worth a call saved.
		heading += fmt.Sprintf(": %v. As plain text", invalid)
		if pattern, err = compilePattern(regexp.QuoteMeta(args.Pattern), args.IgnoreCase); err != nil {
			return failure("%s: %v.", heading, err)
		}
	}
	found, tooLarge := s.search(ctx, scope.paths, pattern)
	if either, err := compilePattern(strings.ReplaceAll(args.Pattern, `\|`, "|"), args.IgnoreCase); err == nil &&
		len(found) == 0 && strings.Contains(args.Pattern, `\|`) {
		found, _ = s.search(ctx, scope.paths, either) // as grep itself spells "or"
	}
	if err := ctx.Err(); err != nil {
		return failure("%s: interrupted.", heading)
	}
	text := joinLines(heading+": "+s.wordMatches(found, min(args.ContextLines, workspace.MaxFileSize)), scope.note)
	if len(tooLarge) > 0 {
		text += fmt.Sprintf("\n[too large to search, except from bash: %s%s]", tooLarge[0], andMore(len(tooLarge)-1))
	}
	return agent.Result{Text: joinLines(text, s.otherEncodings(args.Pattern, scope.paths)), IsError: invalid != nil}, nil
}

// otherEncodings names the files in which a pattern beyond ASCII cannot match.
func (s *Set) otherEncodings(pattern string, paths []string) string {
	if utf8.RuneCountInString(pattern) == len(pattern) {
		return ""
	}
	names := lists.Keep(paths, func(name string) bool {
		text, _ := s.Workspace.Read(name) // what cannot be read has no text
		return !utf8.ValidString(text)
	})
	if len(names) == 0 {
		return ""
	}
	return "[not UTF-8, so search them from bash with iconv: " + someOf(names) + "]"
}

func compilePattern(pattern string, ignoreCase bool) (*regexp.Regexp, error) {
	flags := ""
	if ignoreCase {
		flags = "(?i)"
	}
	compiled, err := regexp.Compile(flags + pattern)
	if err == nil {
		return compiled, nil
	}
	for _, unsupported := range []string{"(?=", "(?!", "(?<=", "(?<!", `\1`, `\2`} {
		if strings.Contains(pattern, unsupported) {
			return nil, errors.New("look-ahead, look-behind and backreferences are not supported (grep -P in bash has them)")
		}
	}
	return nil, fmt.Errorf("invalid regex: %s", firstLine(strings.TrimPrefix(err.Error(), "error parsing regexp: ")))
}
