package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A tree has at most maxTreeLines entries, of which maxTopEntries are at the top.
const (
	maxTreeLines  = 200
	maxTopEntries = 100
)

// Tree draws the top two levels of a workspace as token-wise-agent does, given
// the paths of the files that are not ignored. If there are too many, each folder
// shows the same number of entries and counts the rest.
func Tree(paths []string) string {
	children := map[string][]string{}
	seen := map[string]bool{}
	for _, path := range paths {
		parent, steps := "", strings.SplitAfterN(path, "/", 3)
		for _, name := range steps[:min(2, len(steps))] {
			if isLeftOut(name) {
				break
			}
			if !seen[parent+name] {
				seen[parent+name] = true
				children[parent] = append(children[parent], name)
			}
			parent += name
		}
	}
	for _, names := range children {
		slices.SortFunc(names, foldersFirst)
	}

	top := truncated(children[""], maxTopEntries)
	var lines []string
	for limit := maxTreeLines; limit >= 0 && (lines == nil || len(lines) > maxTreeLines); limit-- {
		lines = []string{}
		for i, name := range top {
			branch, stem := branches(i == len(top)-1)
			lines = append(lines, branch+name+"\n")
			inner := truncated(children[name], limit)
			for j, name := range inner {
				branch, _ := branches(j == len(inner)-1)
				lines = append(lines, stem+branch+name+"\n")
			}
		}
	}
	return "<repository_structure>\n.\n" + strings.Join(lines, "") + "</repository_structure>"
}

func isLeftOut(name string) bool {
	return name == "" || name[0] == '.' ||
		slices.Contains([]string{"__pycache__", "venv", "node_modules", "dist", "build"}, strings.TrimSuffix(name, "/"))
}

func foldersFirst(a, b string) int {
	nameA, aIsFolder := strings.CutSuffix(a, "/")
	nameB, bIsFolder := strings.CutSuffix(b, "/")
	switch {
	case aIsFolder == bIsFolder:
		return cmp.Compare(nameA, nameB)
	case aIsFolder:
		return -1
	}
	return 1
}

func truncated(names []string, limit int) []string {
	if len(names) <= limit+1 {
		return names
	}
	return append(names[:limit:limit], fmt.Sprintf("... %d more", len(names)-limit))
}

// branches returns what goes before an entry, and before the entries under it.
func branches(isLast bool) (branch, stem string) {
	if isLast {
		return "└── ", "    "
	}
	return "├── ", "│   "
}
