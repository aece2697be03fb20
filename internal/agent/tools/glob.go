package tools

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"twa/internal/agent"
	"twa/internal/model"
)

var globTool = define(Lookup, model.Tool{
	Name:        "glob",
	Description: "List files by pattern, such as src/**/*.py.",
	Schema:      []byte(`{"type":"object","properties":{"pattern":{"type":"string"}},"required":["pattern"]}`),
}, (*Set).glob)

type globArgs struct {
	Pattern string `arg:"pattern,glob"`
	Path    string `arg:"path"`
}

const maxGlobFiles = 100

func (s *Set) glob(ctx context.Context, args globArgs) (agent.Result, error) {
	if args.Pattern == "" {
		return required("pattern")
	}
	heading := strings.TrimSpace("glob " + firstLine(args.Pattern) + " " + args.Path)
	if !doublestar.ValidatePattern(args.Pattern) {
		return failure("%s: not a valid pattern.", heading)
	}
	if info, err := os.Stat(s.Workspace.Abs(args.Path)); err != nil || !info.IsDir() {
		return failure("%s: no such folder.", heading)
	}
	base, pattern := doublestar.SplitPattern(args.Pattern)
	if !path.IsAbs(base) {
		base = path.Join(args.Path, base)
	}
	folder, err := s.filesUnder(ctx, base)
	switch {
	case ctx.Err() != nil:
		return failure("%s: interrupted.", heading)
	case err != nil:
		return success("%s: no match; %v", heading, err)
	}

	matches := folder.matching(pattern)
	if len(matches) == 0 {
		if matches = folder.matching("**/" + pattern); len(matches) == 0 {
			return success("%s", joinLines(heading+": no match.", folder.note))
		}
		heading += ": no match at that depth. Deeper:"
	}
	s.sortNewestFirst(matches)
	rest := ""
	if len(matches) > maxGlobFiles {
		rest = fmt.Sprintf("[... %d older files; narrow the pattern ...]", len(matches)-maxGlobFiles)
		matches = matches[:maxGlobFiles]
	}
	return success("%s", joinLines(heading, fitLines(byFolder(matches), s.limit(resultCap), "lines"), rest, folder.note))
}

func (s *Set) sortNewestFirst(paths []string) {
	changed := make(map[string]time.Time, len(paths))
	for _, name := range paths {
		if info, err := os.Lstat(s.Workspace.Abs(name)); err == nil {
			changed[name] = info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(changed[b].Compare(changed[a]), cmp.Compare(a, b)) })
}

// byFolder lists paths so that a folder that several share is named once.
// Folders keep the order of their first file.
func byFolder(paths []string) (lines []string) {
	var folders []string
	names := map[string][]string{}
	for _, name := range paths {
		folder, base := path.Split(name)
		if names[folder] == nil {
			folders = append(folders, folder)
		}
		names[folder] = append(names[folder], base)
	}
	for _, folder := range folders {
		prefix := folder
		if folder != "" && len(names[folder]) > 1 {
			lines, prefix = append(lines, folder), " "
		}
		for _, base := range names[folder] {
			lines = append(lines, prefix+base)
		}
	}
	return lines
}
