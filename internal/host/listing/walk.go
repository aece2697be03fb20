package listing

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"twa/internal/host/derived"
)

// folder is a folder that is waiting to be read.
type folder struct {
	name  string // empty, or ending in a slash
	rules []rule // those of the folders above it
}

// walk lists start breadth first, so that a partial listing holds the top of the tree.
func (l *lister) walk(ctx context.Context, start string) {
	for queue := []folder{{name: start}}; len(queue) > 0 && l.room >= 0 && ctx.Err() == nil; queue = queue[1:] {
		if time.Now().After(l.deadline) {
			l.noteTimeout()
			return
		}
		queue = append(queue, l.visit(queue[0])...)
	}
}

// visit adds the files of one folder and returns its subfolders.
func (l *lister) visit(dir folder) (subfolders []folder) {
	entries, err := l.readFolder(dir.name)
	if err != nil || dir.name != "" && slices.ContainsFunc(entries, marksEnvironment) {
		l.ignore(dir.name)
		return nil
	}
	rules := dir.rules
	if slices.ContainsFunc(entries, isGitignore) {
		rules = slices.Concat(rules, readRules(l.root, dir.name))
	}
	for _, entry := range entries {
		name := dir.name + entry.Name()
		switch {
		case !l.spend():
			return nil
		case entry.Name() == ".git":
		case entry.IsDir() && (slices.Contains(skippedFolders, entry.Name()) || ignores(rules, name, true)):
			l.ignore(name + "/")
		case entry.IsDir():
			subfolders = append(subfolders, folder{name + "/", rules})
		case entry.Type()&^fs.ModeSymlink != 0 || ignores(rules, name, false):
			l.ignore(name)
		default:
			l.found.Paths = append(l.found.Paths, name)
		}
	}
	return subfolders
}

// readFolder reads no more entries than it takes to exceed the bound.
func (l *lister) readFolder(name string) ([]fs.DirEntry, error) {
	dir, err := os.Open(filepath.Join(l.root, name) + "/")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(l.room + 1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}

func marksEnvironment(entry fs.DirEntry) bool { return derived.MarksEnvironment(entry.Name()) }

func isGitignore(entry fs.DirEntry) bool { return entry.Name() == ".gitignore" }
