package chat

import (
	"os"
	"slices"
	"strings"
)

// escapedSpace is a space inside an @path, written as in a shell.
const escapedSpace = `\ `

func mention(path string) string { return "@" + strings.ReplaceAll(path, " ", escapedSpace) }

func mentionedBy(word string) (path string, ok bool) {
	return strings.CutPrefix(strings.ReplaceAll(word, escapedSpace, " "), "@")
}

// words splits text at all white space that is not escaped. There is always one, perhaps empty.
func words(text string) (found []string) {
	start := 0
	for i, r := range text {
		if strings.ContainsRune(" \t\n", r) && !strings.HasSuffix(text[:i+1], escapedSpace) {
			found, start = append(found, text[start:i]), i+1
		}
	}
	return append(found, text[start:])
}

// mentioned returns the workspace's files and folders that text names as @path.
func (c *chat) mentioned(text string) (paths []string) {
	for _, word := range words(text) {
		path, ok := mentionedBy(strings.TrimLeft(word, "(\"'`"))
		if path = strings.TrimRight(path, ".,;:!?)\"'`"); !ok || path == "" || slices.Contains(paths, path) {
			continue
		}
		file, _, _ := strings.Cut(path, ":") // a range or a definition may follow
		if _, err := os.Stat(c.Workspace.Abs(file)); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
