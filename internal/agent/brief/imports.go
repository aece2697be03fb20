package brief

import (
	"fmt"
	"path/filepath"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/host/disk"
)

const (
	maxImportDepth = 5
	maxImports     = 20 // of one file
)

var (
	markdownCode = lazy.Regexp("(?ms)^[ \t]*```.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~|`[^`\n]*`|<!--.*?-->")
	importMark   = lazy.Regexp(`(?:^|[\s(])@((?:\\ |\S)+)`)
)

// importsOf returns the files that a text names as @path, outside code. A word that
// names no file, such as a decorator or a person, is no import.
func (in *Instructions) importsOf(from instructionFile, text string) (files []instructionFile) {
	if !strings.Contains(text, "@") {
		return nil
	}
	var names []string
	for _, match := range importMark().FindAllStringSubmatch(markdownCode().ReplaceAllString(text, " "), -1) {
		names = append(names, strings.ReplaceAll(strings.TrimRight(match[1], ".,;:!?)"), `\ `, " "))
	}
	for _, name := range lists.Distinct(names) {
		path := disk.ExpandHome(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(from.path), path)
		}
		switch {
		case !isFile(path) && filepath.Ext(name) == ".md":
			in.notice(fmt.Sprintf("%s imports %s, which does not exist.", in.nameOf(from), name))
		case !isFile(path):
		case from.depth == maxImportDepth || len(files) == maxImports || in.left <= 0:
			in.notice(fmt.Sprintf("%s has too many imports: %s and those after it are left out.", in.nameOf(from), name))
			return files
		default:
			files = append(files, instructionFile{path: path, isUsers: from.isUsers, depth: from.depth + 1})
		}
	}
	return files
}
