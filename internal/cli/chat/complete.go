package chat

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"twa/internal/host/workspace"
	"twa/internal/run"
)

// A completer returns the word at the end of text, and what it could become.
type completer func(text string) (word string, choices []choice)

type choice struct{ text, help string }

func (c *chat) complete(text string) (word string, choices []choice) {
	all := run.Words(text)
	word = all[len(all)-1]
	if typed, ok := run.MentionedBy(word); ok {
		for _, name := range matchPaths(c.paths.all(), typed) {
			choices = append(choices, choice{text: run.Mention(name)})
		}
	}
	if word == text && strings.HasPrefix(word, "/") {
		for _, command := range c.allCommands() {
			if strings.HasPrefix(strings.ToLower(command.name), strings.ToLower(word)) {
				choices = append(choices, choice{command.name, command.help})
			}
		}
	}
	return word, choices
}

// matchPaths returns first what a shell would offer, then the files whose name
// starts with typed, then those whose path holds it.
func matchPaths(paths []string, typed string) []string {
	const limit = 50
	rank := map[string]int{}
	lower := strings.ToLower(typed)
	for _, name := range paths {
		rest, continues := strings.CutPrefix(name, typed)
		switch {
		case continues && strings.Contains(rest, "/"):
			rank[name[:len(typed)+strings.IndexByte(rest, '/')+1]] = 0
		case continues:
			rank[name] = 0
		case strings.HasPrefix(strings.ToLower(path.Base(name)), lower):
			rank[name] = 1
		case strings.Contains(strings.ToLower(name), lower):
			rank[name] = 2
		}
	}
	found := slices.SortedFunc(maps.Keys(rank), func(a, b string) int {
		return cmp.Or(rank[a]-rank[b], hidden(a)-hidden(b), rank[a]*(len(a)-len(b)), strings.Compare(a, b))
	})
	return found[:min(len(found), limit)]
}

func hidden(name string) int { return strings.Count("/"+name, "/.") }

// pathIndex lists the workspace when completion first needs it, and again after anything has run.
type pathIndex struct {
	workspace *workspace.Workspace

	mu      sync.Mutex
	listing *pathListing
}

type pathListing struct {
	paths    []string
	done     chan struct{}
	patience context.Context
}

// all holds up the keyboard for a moment at most. In a huge tree, a later key finds the list.
func (p *pathIndex) all() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listing == nil {
		patience, release := context.WithTimeout(context.Background(), time.Second)
		listing := &pathListing{done: make(chan struct{}), patience: patience}
		p.listing = listing
		go func() {
			defer release()
			files, _ := p.workspace.Files(context.Background()) // without a list there is nothing to offer
			listing.paths = files.Paths
			close(listing.done)
		}()
	}
	<-p.listing.patience.Done()
	select {
	case <-p.listing.done:
		return p.listing.paths
	default:
		return nil
	}
}

func (p *pathIndex) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listing = nil
}
