// Package summary keeps one-line summaries of a workspace's files and folders.
// Each is cached by content, model and prompt, so only what has changed is paid
// for again. A Book is what a run reads of them; it calls no model.
package summary

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"sync"

	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/memo"
	"twa/internal/code/terms"
)

// entry is the summary of a path. A file's also has the key of the text that it describes.
type entry struct {
	Text    string `json:"text"`
	Content string `json:"content,omitempty"`
}

// Book is the summaries of one workspace, read when they are first needed.
type Book struct {
	store memo.Store
	key   string
	read  func(path string) (string, error)

	entries func() map[string]entry // a folder's path ends in a slash
}

// Open returns the book of the workspace at root, whose files read returns.
func Open(cacheDir, root string, read func(path string) (string, error)) *Book {
	b := &Book{store: memo.In(cacheDir, "summaries"), key: memo.Key("workspace", root), read: read}
	b.entries = sync.OnceValue(func() (entries map[string]entry) {
		_ = json.Unmarshal(b.store.Get(b.key), &entries) // most workspaces have none
		return entries
	})
	return b
}

// Advisers returns the book as an adviser to the ranker, unless it is empty.
func (b *Book) Advisers() []locate.Adviser {
	if len(b.entries()) == 0 {
		return nil
	}
	return []locate.Adviser{b.advise}
}

// Of returns the summary of a file, or of a folder whose path ends in a slash,
// or "". A file that has changed since has none. A folder keeps its own, as a
// change seldom alters what a whole folder is for.
func (b *Book) Of(path string) string {
	e := b.entries()[path]
	if e.Content != "" {
		if text, err := b.read(path); err != nil || memo.Key(text) != e.Content {
			return ""
		}
	}
	return e.Text
}

// advise ranks files by the words that their summaries
// share with the task, rare ones counting most.
func (b *Book) advise(_ context.Context, _ *index.Snapshot, task string, files []*index.File) locate.Opinion {
	wanted := terms.Distinct(task)
	shared, frequency := map[string][]terms.Term{}, map[terms.Term]int{}
	var paths []string
	for _, file := range files {
		for _, term := range terms.Distinct(b.entries()[file.Path].Text) {
			if _, found := slices.BinarySearch(wanted, term); found {
				shared[file.Path] = append(shared[file.Path], term)
				frequency[term]++
			}
		}
		if len(shared[file.Path]) > 0 {
			paths = append(paths, file.Path)
		}
	}
	scores := map[string]float64{}
	for path, found := range shared {
		for _, term := range found {
			scores[path] += math.Log(float64(len(files)+1) / float64(frequency[term]))
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })

	const worthChecking = 50
	current := slices.DeleteFunc(paths[:min(len(paths), worthChecking)], func(path string) bool { return b.Of(path) == "" })
	return locate.Opinion{Reason: "its summary fits", Paths: current}
}

func isFolder(path string) bool { return strings.HasSuffix(path, "/") }
