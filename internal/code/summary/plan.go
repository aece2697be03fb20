package summary

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"twa/internal/code/index"
	"twa/internal/code/memo"
	"twa/internal/code/syntax"
	"twa/internal/model"
	"twa/internal/text/plain"
)

var (
	//go:embed file.txt
	filePrompt string
	//go:embed folder.txt
	folderPrompt string
)

const (
	maxShown      = 6000 // bytes; of a longer file, the model gets the start and the outline
	maxLength     = 240  // characters of a summary
	typicalTokens = 40   // of a summary
	parallelCalls = 4
)

// Plan is the work of bringing a book up to date.
type Plan struct {
	book     *Book
	model    string
	snapshot *index.Snapshot
	levels   [][]string          // the files, then the folders from the deepest up
	children map[string][]string // of each folder

	mu      sync.Mutex
	entries map[string]entry
}

// Plan covers the source files that wanted accepts, and the folders that hold them.
func (b *Book) Plan(snapshot *index.Snapshot, modelID string, wanted func(path string) bool) *Plan {
	p := &Plan{book: b, model: modelID, snapshot: snapshot, children: map[string][]string{}, entries: map[string]entry{}}
	var files []string
	for _, file := range snapshot.Files {
		if file.Role != index.Source || !file.Code() || file.Size == 0 {
			continue
		}
		if wanted(file.Path) {
			files = append(files, file.Path)
		}
		for name := file.Path; name != ""; name = parent(name) {
			if !slices.Contains(p.children[parent(name)], name) {
				p.children[parent(name)] = append(p.children[parent(name)], name)
			}
			if old, known := b.entries()[name]; known {
				p.entries[name] = old // and what has gone is thereby dropped
			}
		}
	}
	p.levels = [][]string{files}
	byDepth := map[int][]string{}
	for _, folder := range slices.Sorted(maps.Keys(p.children)) {
		if folder != "" && wanted(folder) {
			byDepth[-strings.Count(folder, "/")] = append(byDepth[-strings.Count(folder, "/")], folder)
		}
	}
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		p.levels = append(p.levels, byDepth[depth])
	}
	return p
}

// parent returns the folder around a file or a folder; "" is the root.
func parent(name string) string {
	dir, _ := path.Split(strings.TrimSuffix(name, "/"))
	return dir
}

// Estimate is what a plan will ask for.
type Estimate struct {
	Files, Folders int // to be summarised
	Cached         int
	Calls          []model.Usage
}

// Estimate counts a folder as new if anything in it is, though it may turn out to read as before.
func (p *Plan) Estimate() (e Estimate) {
	pending := map[string]bool{}
	for _, name := range slices.Concat(p.levels...) {
		q, ok := p.question(name)
		unknown := 0
		for _, child := range p.children[name] {
			if pending[child] {
				unknown++
			}
		}
		switch {
		case !ok:
			continue
		case unknown == 0 && p.recall(q):
			e.Cached++
			continue
		case isFolder(name):
			e.Folders++
		default:
			e.Files++
		}
		pending[name] = true
		prompt := model.EstimateTokens(q.prompt+p.shown(q)) + unknown*typicalTokens
		e.Calls = append(e.Calls, model.Usage{Fresh: prompt, Output: typicalTokens, Estimated: true})
	}
	return e
}

// Ask has a model answer text under a system prompt, in a conversation about one
// path. It returns the summary, as LineIn finds it.
type Ask func(ctx context.Context, path, prompt, text string) (string, error)

// Run makes the summaries that are missing. Whatever ends it, those made are kept.
func (p *Plan) Run(ctx context.Context, ask Ask) (err error) {
	for _, level := range p.levels {
		// Calls in flight are paid for, so a failure lets them finish.
		group, failed := errgroup.WithContext(ctx)
		group.SetLimit(parallelCalls)
		for _, name := range level {
			group.Go(func() error {
				if failed.Err() != nil {
					return failed.Err()
				}
				return p.summarize(ctx, name, ask)
			})
		}
		if err = group.Wait(); err != nil {
			break
		}
	}
	data, _ := json.Marshal(p.entries) // strings alone
	return errors.Join(err, p.book.store.Put(p.book.key, data))
}

func (p *Plan) summarize(ctx context.Context, name string, ask Ask) error {
	q, ok := p.question(name)
	if !ok || p.recall(q) {
		return nil
	}
	line, err := ask(ctx, name, strings.TrimSpace(q.prompt), p.shown(q))
	if err == nil && line != "" {
		p.note(q, line)
		return p.book.store.Put(p.key(q), []byte(line))
	}
	return err
}

// question is all that a summary depends on. The path is shown but is no part
// of the key, so a file that moves costs nothing.
type question struct{ path, prompt, content string }

// question is not ok for a file that is blank, or can no longer be read.
func (p *Plan) question(name string) (q question, ok bool) {
	if !isFolder(name) {
		text, err := p.book.read(name)
		return question{name, filePrompt, text}, err == nil && strings.TrimSpace(text) != ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var listing strings.Builder
	for _, child := range p.children[name] {
		fmt.Fprintf(&listing, "%s: %s\n", child[len(name):], p.entries[child].Text)
	}
	return question{name, folderPrompt, listing.String()}, true
}

func (p *Plan) key(q question) string { return memo.Key(p.model, q.prompt, q.content) }

// recall takes a summary from the cache, if it is there.
func (p *Plan) recall(q question) bool {
	line := string(p.book.store.Get(p.key(q)))
	if line != "" {
		p.note(q, line)
	}
	return line != ""
}

func (p *Plan) note(q question, line string) {
	e := entry{Text: line}
	if !isFolder(q.path) {
		e.Content = memo.Key(q.content)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.entries[q.path] = e
}

// shown is the message for the model. It is cut between lines, so that no part of a secret escapes masking.
func (p *Plan) shown(q question) string {
	text := q.content
	if len(text) > maxShown {
		outline := ""
		if parsed, err := p.snapshot.Parse(q.path); err == nil && syntax.Supported(q.path) {
			outline = parsed.Outline([]byte(text), "", maxShown*2/3)
		}
		start := text[:max(maxShown-len(outline), 0)]
		text = start[:strings.LastIndexByte(start, '\n')+1] + "[...]\n" + outline
	}
	return q.path + "\n\n" + plain.Text(strings.ToValidUTF8(text, "?"))
}

// LineIn takes the summary out of a reply that may have reasoning or a preamble. It is "" if there is none.
func LineIn(answer string) string {
	if _, after, closed := strings.Cut(answer, "</think>"); closed || strings.HasPrefix(strings.TrimSpace(answer), "<think>") {
		answer = after
	}
	for line := range strings.Lines(plain.Text(answer)) {
		line = strings.Join(strings.Fields(line), " ")
		if line != "" && !strings.HasSuffix(line, ":") && !strings.HasPrefix(line, "```") {
			return fmt.Sprintf("%.*s", maxLength, line)
		}
	}
	return ""
}
