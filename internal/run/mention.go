package run

import (
	"os"
	"slices"
	"strings"
)

// escapedSpace is a space inside an @path, written as in a shell.
const escapedSpace = `\ `

// Mention is how a message names a file to send along.
func Mention(path string) string { return "@" + strings.ReplaceAll(path, " ", escapedSpace) }

// MentionedBy undoes Mention.
func MentionedBy(word string) (path string, ok bool) {
	return strings.CutPrefix(strings.ReplaceAll(word, escapedSpace, " "), "@")
}

// Words splits text at all white space that is not escaped. There is always one, perhaps empty.
func Words(text string) (found []string) {
	start := 0
	for i, r := range text {
		if strings.ContainsRune(" \t\n", r) && !strings.HasSuffix(text[:i+1], escapedSpace) {
			found, start = append(found, text[start:i]), i+1
		}
	}
	return append(found, text[start:])
}

// mentioned returns the workspace's files and folders that text names as @path.
func (s *session) mentioned(text string) (paths []string) {
	for _, word := range Words(text) {
		path, ok := MentionedBy(strings.TrimLeft(word, "(\"'`"))
		if path = strings.TrimRight(path, ".,;:!?)\"'`"); !ok || path == "" || slices.Contains(paths, path) {
			continue
		}
		file, _, _ := strings.Cut(path, ":") // a range or a definition may follow
		if _, err := os.Stat(s.env.Workspace.Abs(file)); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
