package strategy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/model"
)

const (
	// sure is the ranker's probability from which a question is not worth its call.
	sure         = 0.8
	listedFiles  = 40
	chosenFiles  = 3
	numberedRoom = 2 // how many times the usual room the numbered lines may take
)

// narrow returns the task with the code to change. It asks the model for files,
// then definitions, then lines, each only if there is more than can be shown
// and, given trust, the ranker is not sure.
func (a *attempt) narrow(ctx context.Context, trust bool) (message, error) {
	code, ranking, err := a.rank(ctx)
	if err != nil {
		return message{}, err
	}
	if a.briefCoversAll(code) || trust && ranking.Signal >= locate.WeakSignal && a.briefedShare(ranking) >= sure {
		return a.briefed(), nil
	}

	var places []place
	for _, path := range bestFiles(ranking, chosenFiles) {
		places = append(places, place{Path: path})
	}
	if len(places) == 0 {
		return a.briefed(), nil
	}
	if best := ranking.Files[0]; trust && ranking.Signal >= locate.WeakSignal && best.Score >= sure {
		places = []place{{Path: best.Path}}
	} else if places, err = a.choose(ctx, "files", strings.Join(bestFiles(ranking, listedFiles), "\n"), places); err != nil {
		return message{}, err
	}

	if a.size(places) > a.codeBudget()/2 {
		if places, err = a.choose(ctx, "definitions", a.skeletons(places), nil); err != nil || places == nil {
			return a.briefed(), err
		}
	}
	if a.size(places) > a.codeBudget()/2 {
		if places, err = a.choose(ctx, "lines", a.numbered(places), places); err != nil {
			return message{}, err
		}
	}
	return a.task().and(a.showToEdit(places)).and(a.testCommand()), nil
}

// choose asks which places of a view matter, and falls back on others.
func (a *attempt) choose(ctx context.Context, what, view string, fallback []place) (places []place, err error) {
	chooser := role{name: what, system: prompt(what), steps: 2, validate: a.mustName(&places)}
	if _, err = a.runRole(ctx, chooser, a.task().and(say(view))); len(places) == 0 {
		places = fallback
	}
	return places, err
}

// briefCoversAll reports whether the brief holds all the source, as it does of a small project.
func (a *attempt) briefCoversAll(code *index.Snapshot) bool {
	return len(a.opening.Shown) > 0 && !slices.ContainsFunc(code.Files, func(file *index.File) bool {
		if file.Role != index.Source {
			return false
		}
		whole := place{Path: file.Path}
		return len(a.read(&whole, 0)) > 0 && !slices.ContainsFunc(a.opening.Shown, covering(whole))
	})
}

// briefedShare is the probability that the brief shows the definition to change, and all of its body.
func (a *attempt) briefedShare(ranking *locate.Ranking) (share float64) {
	for _, symbol := range ranking.Symbols {
		body := place{Path: symbol.Path, Definition: symbol.Definition}
		body.Start = min(max(body.Start, body.Doc.End+1), body.End) // a long docstring is folded
		if slices.ContainsFunc(a.opening.Shown, covering(body)) {
			share += symbol.Score
		}
	}
	return share
}

func (a *attempt) size(places []place) (tokens int) {
	for _, p := range places {
		tokens += model.EstimateTokens(strings.Join(a.read(&p, 0), ""))
	}
	return tokens
}

func (a *attempt) skeletons(places []place) (text string) {
	var files []string
	for _, p := range places {
		if !slices.Contains(files, p.Path) && len(files) < chosenFiles {
			files = append(files, p.Path)
		}
	}
	for _, path := range files {
		text = brief.Paragraphs(text, a.outline(place{Path: path}, a.codeBudget()/len(files)))
	}
	return text
}

func (a *attempt) numbered(places []place) (text string) {
	for _, p := range places {
		lines := a.read(&p, 0)
		for i := range lines {
			lines[i] = fmt.Sprintf("%d|%s", p.Start+i, lines[i])
		}
		text = brief.Paragraphs(text, p.Path+"\n"+clip(strings.Join(lines, ""), numberedRoom*a.codeBudget()/len(places)))
	}
	return text
}
