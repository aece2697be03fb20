package lsp

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// settleTime is the silence after which published diagnostics are taken as
// final. A server may publish syntax errors first, and type errors later.
const settleTime = 500 * time.Millisecond

// errorsIn returns the errors that files would have with the given texts.
func (c *client) errorsIn(ctx context.Context, texts map[string]string) (problems []Problem, err error) {
	files := slices.Sorted(maps.Keys(texts))
	c.published.reset()
	err = c.withOpen(ctx, texts, func() error {
		if err := c.awaitPublished(ctx, files); err != nil {
			return err
		}
		for _, file := range files {
			diagnostics, err := c.diagnostics(ctx, file)
			if err != nil {
				return err
			}
			problems = append(problems, errorsAmong(file, diagnostics)...)
		}
		return nil
	})
	return problems, err
}

func (c *client) diagnostics(ctx context.Context, file string) (gjson.Result, error) {
	if !c.pulls.Load() {
		diagnostics, _ := c.published.get(file, c.version)
		return diagnostics, nil
	}
	report, err := c.call(ctx, "textDocument/diagnostic", c.document(file))
	return report.Get("items"), err
}

func errorsAmong(file string, diagnostics gjson.Result) (problems []Problem) {
	const severityError = 1
	for _, d := range diagnostics.Array() {
		if d.Get("severity").Int() <= severityError {
			message := strings.Join(strings.Fields(d.Get("message").Str), " ")
			problems = append(problems, Problem{Place{file, int(d.Get("range.start.line").Int()) + 1}, message})
		}
	}
	return problems
}

// awaitPublished waits for the diagnostics of a server that cannot be asked for
// them. It may also turn out, soon after the handshake, that it can.
func (c *client) awaitPublished(ctx context.Context, files []string) error {
	for !c.pulls.Load() {
		var settled <-chan time.Time
		missing := slices.ContainsFunc(files, func(file string) bool {
			_, ok := c.published.get(file, c.version)
			return !ok
		})
		if !missing {
			settled = time.After(settleTime)
		}
		select {
		case <-c.published.news:
		case <-settled:
			return nil
		case <-c.conn.DisconnectNotify():
			return errNoServer
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// published holds the last diagnostics that a server has sent unasked for each file.
type published struct {
	news chan struct{}

	mu     sync.Mutex
	byFile map[string]gjson.Result
}

func (p *published) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byFile = map[string]gjson.Result{}
}

func (p *published) add(file string, params gjson.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byFile[file] = params
	p.wake()
}

func (p *published) wake() {
	select {
	case p.news <- struct{}{}:
	default:
	}
}

// get ignores diagnostics that say they are for another version of the text.
func (p *published) get(file string, version int) (diagnostics gjson.Result, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	params, ok := p.byFile[file]
	if stated := params.Get("version"); !ok || stated.Type == gjson.Number && int(stated.Int()) != version {
		return diagnostics, false
	}
	return params.Get("diagnostics"), true
}
