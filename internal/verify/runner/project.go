package runner

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/host/disk"
	"twa/internal/text/plain"
	"twa/internal/text/script"
)

// Project is a tree of files and the environment that its commands get.
type Project struct {
	Root   string
	Files  []string // slash-separated and relative to Root
	Getenv func(string) string
}

// foldersWith returns the folders of the project's own files with one of the names, outermost first.
func (p Project) foldersWith(names ...string) []string {
	found := lists.Keep(p.Files, func(file string) bool {
		return slices.Contains(names, path.Base(file)) && index.RoleOf(file) <= index.Other
	})
	slices.SortStableFunc(found, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return collect(found, path.Dir)
}

// testFiles returns the test files with one of the given endings.
func (p Project) testFiles(endings ...string) []string {
	return lists.Keep(p.Files, func(file string) bool { return isTestFile(file, endings...) })
}

func isTestFile(file string, endings ...string) bool {
	return hasEnding(file, endings...) && index.IsTestFile(file) && index.RoleOf(file) == index.Test
}

func (p Project) has(file string) bool { return exists(p.Root, file) }

// read returns the text of a file, or nothing if it cannot be read.
func (p Project) read(file string) string {
	state, _ := disk.Load(disk.WithoutLinks(filepath.Join(p.Root, file)), 32<<20)
	return plain.TrimBOM(state.Data)
}

// program returns the path of a program on the PATH, or nothing.
func (p Project) program(name string) string {
	for _, dir := range filepath.SplitList(p.Getenv("PATH")) {
		if file := filepath.Join(dir, name); filepath.IsAbs(file) && executable(file) {
			return file
		}
	}
	return ""
}

func hasEnding(file string, endings ...string) bool { return slices.Contains(endings, path.Ext(file)) }

func exists(root, file string) bool {
	_, err := os.Stat(filepath.Join(root, file))
	return err == nil
}

func executable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}

// words appends arguments to a command.
func words(command string, args ...string) string {
	if len(args) == 0 {
		return command
	}
	return command + " " + script.Join(args...)
}

// collect maps items to strings, in order, without empty ones and repeats.
func collect[T any](items []T, convert func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = convert(item)
	}
	return lists.Distinct(texts)
}
