package listing

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/host/git"
)

// agentIgnoreFiles list, in the syntax of .gitignore, what is not to be sent to a model.
var agentIgnoreFiles = []string{
	".aiderignore", ".aiexclude", ".aiignore", ".augmentignore", ".claudeignore", ".clineignore", ".codeiumignore", ".codexignore",
	".continueignore", ".crushignore", ".cursorignore", ".geminiignore", ".kilocodeignore", ".qwenignore", ".rooignore", ".twaignore",
}

// IsAgentIgnoreFile reports whether a path names the ignore file of a coding agent.
func IsAgentIgnoreFile(name string) bool {
	return strings.HasPrefix(path.Base(name), ".") && slices.Contains(agentIgnoreFiles, path.Base(name))
}

// AgentIgnored returns a test for the paths under root that an agent's ignore file excludes,
// or nil if there is no such file. It looks in root, in the folders above it up to the
// top of the repository, and at nested, which are ignore files further down.
func AgentIgnored(root string, nested []string) func(name string) bool {
	top, prefix := cmp.Or(git.Top(root), root), ""
	if rel, _ := subpath.Rel(top, root); top != root {
		prefix = rel + "/"
	}
	var files []string
	for end := range len(prefix) + 1 {
		if end == 0 || prefix[end-1] == '/' {
			for _, name := range agentIgnoreFiles {
				files = append(files, prefix[:end]+name)
			}
		}
	}
	for _, name := range nested {
		files = append(files, prefix+name)
	}
	var sets [][]rule // apart, so that a ! in one agent's file does not undo another's rule
	for _, file := range lists.Distinct(files) {
		dir, _ := path.Split(file)
		if rules := rulesIn(disk.WithoutLinks(filepath.Join(top, file)), dir); len(rules) > 0 {
			sets = append(sets, rules)
		}
	}
	if len(sets) == 0 {
		return nil
	}
	return func(name string) bool {
		return slices.ContainsFunc(sets, func(rules []rule) bool { return excludes(rules, prefix+name) })
	}
}

// excludes applies the rules of one file to a path and to the folders on its way.
func excludes(rules []rule, name string) bool {
	if !strings.HasPrefix(name, rules[0].dir) {
		return false
	}
	for end := len(rules[0].dir); end < len(name); end++ {
		if name[end] == '/' && ignores(rules, name[:end], true) {
			return true
		}
	}
	return ignores(rules, name, false)
}
