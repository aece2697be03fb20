package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"twa/internal/agent"
	"twa/internal/agent/picture"
	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
	"twa/internal/model"
	"twa/internal/text/notebook"
)

var readerTool = define(Lookup, model.Tool{
	Name:        "smart_reader",
	Description: "Read file, file:10-80, file::Class.method, ::Name (anywhere) or a folder.",
	Schema:      []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
}, (*Set).read)

type readArgs struct {
	Paths     []string `arg:"path,paths,file_path,file,files,filename"`
	StartLine int      `arg:"start_line,offset"`
	EndLine   int      `arg:"end_line"`
	Limit     int      `arg:"limit"`
	FocusLine int      `arg:"focus_line"`
	Context   int      `arg:"context"`
}

const (
	linesAround    = 10
	maxPathsAtOnce = 10
	maxPlacesShown = 3
)

func (s *Set) read(ctx context.Context, args readArgs) (agent.Result, error) {
	switch {
	case len(args.Paths) == 0 || args.Paths[0] == "":
		return required("path")
	case len(args.Paths) > maxPathsAtOnce:
		return agent.Result{}, fmt.Errorf("give at most %d paths at once", maxPathsAtOnce)
	}
	var total agent.Result
	for _, path := range args.Paths {
		t := s.target(path)
		part, err := s.readTarget(ctx, t, args)
		if err != nil {
			part = agent.Result{Text: err.Error(), IsError: true}
			if t.path != "" {
				part.Text = s.fileFailure(ctx, t.path, err)
			}
		}
		total = joinResults(total, part)
	}
	return total, nil
}

func joinResults(a, b agent.Result) agent.Result {
	a.Text = joinLines(a.Text, b.Text)
	a.Images = append(a.Images, b.Images...)
	a.IsError = a.IsError || b.IsError
	a.Outcome.HeldBack += b.Outcome.HeldBack
	a.Outcome.Diff += b.Outcome.Diff
	return a
}

func (s *Set) readTarget(ctx context.Context, t target, args readArgs) (agent.Result, error) {
	text, err := s.Workspace.Read(t.path)
	if errors.Is(err, workspace.ErrFolder) {
		if t.name == "" {
			return s.readFolder(ctx, t.path)
		}
		places, err := s.findAnywhere(ctx, t.name)
		return s.readPlaces(places), err
	}
	if errors.Is(err, workspace.ErrBinary) && picture.Named(t.path) && !s.Blind {
		return s.readImage(t.path)
	}
	if err != nil {
		return agent.Result{}, err
	}
	if notebook.Is(t.path) && t.first == 0 { // lines are those of its JSON, as a search gives them
		if book, err := notebook.Parse(text); err == nil {
			return s.readCells(t, book)
		}
	}
	return s.readText(ctx, t, text, args)
}

func (s *Set) readText(ctx context.Context, t target, text string, args readArgs) (agent.Result, error) {
	if t.name != "" {
		places, err := s.findIn(ctx, t, text)
		if err != nil {
			if meant, ok := s.readMeant(ctx, t, text); ok {
				return meant, nil
			}
		}
		return s.readPlaces(places), err
	}

	v := s.memory.view(t.path, text)
	first, last, ranged := args.lineRange(t, len(v.lines))
	var result agent.Result
	switch {
	case len(v.lines) == 0:
		result.Text = t.path + " is empty."
	case first > len(v.lines):
		result.Text = fmt.Sprintf("%s has only %d lines.", t.path, len(v.lines))
	case first > last:
		return agent.Result{}, fmt.Errorf("the range %d-%d runs backwards", first, last)
	case ranged:
		result = s.excerpt(v, t.path, "", first, last, s.limit(rangeCap))
	default:
		result = s.wholeOrOutline(v, place{Path: t.path, Definition: syntax.Definition{Start: first, End: last}})
	}
	result.Text = joinLines(result.Text, s.instructions(t.path))
	return result, nil
}

// lineRange returns the lines asked for, by the path or by the original's parameters.
func (a readArgs) lineRange(t target, total int) (first, last int, ranged bool) {
	focus := a.FocusLine
	if t.last == 0 {
		focus = cmp.Or(focus, t.first)
	}
	if focus > 0 {
		focus, around := min(focus, total), cmp.Or(a.Context, linesAround)
		return max(focus-around, 1), min(focus+around, total), true
	}
	first, last = cmp.Or(t.first, a.StartLine), cmp.Or(t.last, a.EndLine)
	if last == 0 && a.Limit > 0 {
		last = max(first, 1) + a.Limit - 1
	}
	return max(first, 1), min(cmp.Or(last, total), total), first > 0 || last > 0
}

func (s *Set) readFolder(ctx context.Context, path string) (agent.Result, error) {
	folder, err := s.filesUnder(ctx, path)
	if err != nil {
		return agent.Result{}, err
	}
	entries := cmp.Or(fitLines(s.summarised(folder), s.limit(resultCap), "entries"), "(no files)")
	return success("%s", joinLines(cmp.Or(folder.prefix, "./"), entries, folder.note))
}

// readPlaces shows the first few definitions, while they fit, and lists the others.
func (s *Set) readPlaces(places []place) (total agent.Result) {
	for i, p := range places {
		if i == maxPlacesShown || i > 0 && model.EstimateTokens(total.Text) > s.limit(resultCap) {
			return joinResults(total, agent.Result{Text: "Also: " + listPlaces(places[i:])})
		}
		text, err := s.Workspace.Read(p.Path)
		if err != nil {
			continue // it has gone since the index saw it
		}
		total = joinResults(total, s.wholeOrOutline(s.memory.view(p.Path, text), p))
		total.Text = joinLines(total.Text, s.instructions(p.Path))
	}
	return total
}

// wholeOrOutline shows a definition, or a file if p has no name. If it is long
// and has members, it gives their outline instead.
func (s *Set) wholeOrOutline(v *view, p place) agent.Result {
	p.End = min(p.End, len(v.lines))
	p.Start = min(p.Start, p.End+1)
	size := len(strings.Join(v.lines[p.Start-1:p.End], ""))
	if size <= (s.limit(wholeFileCap)+s.slack())*model.BytesPerToken || p.Name != "" && !p.Kind.Container() {
		return s.excerpt(v, p.Path, p.Name, p.Start, p.End, s.limit(rangeCap))
	}
	outline := ""
	if s.Savings.Outlines {
		text := []byte(strings.Join(v.lines, ""))
		outline = syntax.Parse(p.Path, text).Outline(text, p.Name, s.limit(resultCap)*outlineBytesPerToken)
	}
	if outline = strings.TrimRight(workspace.Display(outline), "\n"); !strings.Contains(outline, "\n") {
		return s.excerpt(v, p.Path, p.Name, p.Start, p.End, s.limit(wholeFileCap))
	}

	heading := describe(p)
	result := agent.Result{Text: heading + " is long. Its outline; read a part by ::Name or range:\n" + outline}
	if s.sentBefore(result.Text) && !v.stale {
		result.Text = heading + " has the same outline as before."
	}
	result.Outcome.HeldBack = size - len(result.Text)
	return result
}

// Line numbers make an outline denser than code.
const outlineBytesPerToken = 3

func (s *Set) instructions(path string) string {
	if s.Instructions == nil {
		return ""
	}
	return s.Instructions(path)
}
