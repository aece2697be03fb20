package tools

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/agent"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/lsp"
	"twa/internal/code/rename"
	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
)

// rename changes a name where a language server, or else the index, is sure of it, and lists the other places.
func (s *Set) rename(ctx context.Context, t target, name string) (agent.Result, error) {
	if name = strings.TrimSpace(name); !rename.IsName(name) {
		return agent.Result{}, errors.New("new must be the bare new name")
	}
	code, err := s.Index.Snapshot(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	found, err := s.toRename(ctx, t)
	if err != nil {
		return failure("%s", s.fileFailure(ctx, t.path, err))
	}
	files, err := rename.Find(ctx, code, s.Workspace.Read, found)
	if err != nil {
		return failure("not changed: %v", err)
	}
	s.askServer(ctx, files, found, name)
	if where := clash(ctx, code, files, found, name); where != "" {
		return failure("not changed: %s already means something at %s", name, where)
	}
	var rewrites []rewrite
	for _, file := range files {
		if sure := placesOf(file, rename.Sure); len(sure) > 0 {
			rewrites = append(rewrites, rewrite{file.Path, file.Text, file.Renamed(found.Base(), name), len(sure)})
		}
	}
	if !slices.ContainsFunc(rewrites, func(r rewrite) bool { return r.path == found.Path }) {
		return failure("not changed: %s cannot be renamed; use replace_all", found.Name)
	}
	result := s.rewriteAll(ctx, "Renamed", rewrites)
	if result.IsError {
		return result, nil
	}
	unsure, mentions := s.leftAlone(code, files)
	if path.Base(found.Path) == found.Name+".java" {
		unsure = joinLines(unsure, "The file must be renamed too.")
	}
	if unsure = joinLines(unsure, strings.Join(code.Limits, "\n")); unsure != "" {
		result.Detail = leftOver{}
	}
	result.Text = joinLines(result.Text, unsure, mentions)
	return result, nil
}

// toRename takes the overloads of one file as one definition.
func (s *Set) toRename(ctx context.Context, t target) (place, error) {
	var places []place
	text, err := s.Workspace.Read(t.path)
	if t.path == "" {
		places, err = s.findAnywhere(ctx, t.name)
	} else if err == nil {
		places, err = s.findIn(ctx, t, text)
	}
	return only(t.name, slices.CompactFunc(places, func(a, b place) bool { return a.Path == b.Path && a.Name == b.Name }), err)
}

// askServer lets a language server, if one answers, overrule the index.
func (s *Set) askServer(ctx context.Context, files []*rename.File, found place, name string) {
	home := files[slices.IndexFunc(files, func(file *rename.File) bool { return file.Path == found.Path })]
	i := slices.IndexFunc(home.Places, func(p rename.Place) bool { return p.Line == found.Line && p.Finding == rename.Sure })
	if s.Code == nil || i < 0 {
		return
	}
	own := lsp.SpotAt(home.Path, home.Text, home.Places[i].Offset)
	spots := s.Code.Rename(ctx, own, home.Text, name)
	if !spots[own] {
		return
	}
	for _, file := range files {
		isMeant := func(p rename.Place) bool { return spots[lsp.SpotAt(file.Path, file.Text, p.Offset)] }
		// Go has a type for everything, so the server misses nothing in a file that it builds.
		isComplete := path.Ext(file.Path) == ".go" && slices.ContainsFunc(file.Places, isMeant)
		for i, p := range file.Places {
			switch {
			case isMeant(p):
				file.Places[i].Finding = rename.Sure
			case isComplete && p.Usage != syntax.Prose:
				file.Places[i].Finding = rename.Other
			case p.Finding == rename.Sure && p.Usage != syntax.Prose:
				file.Places[i].Finding = rename.Unsure
			}
		}
	}
}

// clash returns a place where the new name is taken, or "".
func clash(ctx context.Context, code *index.Snapshot, files []*rename.File, found place, name string) string {
	sibling := strings.TrimSuffix(found.Name, found.Base()) + name
	namesakes, _ := code.Definitions(ctx, name)
	for _, other := range namesakes {
		samePackage := path.Ext(other.Path) == ".go" && path.Dir(other.Path) == path.Dir(found.Path)
		if other.Name == sibling && (other.Path == found.Path || samePackage) {
			return fmt.Sprintf("%s:%d", other.Path, other.Line)
		}
	}
	if found.Kind == syntax.Method {
		return ""
	}
	for _, file := range files {
		if line := file.Clash(name); line > 0 {
			return fmt.Sprintf("%s:%d", file.Path, line)
		}
	}
	return ""
}

func placesOf(file *rename.File, finding rename.Finding) []rename.Place {
	return lists.Keep(file.Places, func(p rename.Place) bool { return p.Finding == finding })
}

// leftAlone words the places that keep the old name: lines of code, and files that only mention it.
func (s *Set) leftAlone(code *index.Snapshot, files []*rename.File) (unsure, mentions string) {
	var lines, doubtful, mentioning []string
	for _, file := range files {
		if len(placesOf(file, rename.Mentioned)) > 0 {
			mentioning = append(mentioning, file.Path)
		}
		places := placesOf(file, rename.Unsure)
		if len(places) == 0 {
			continue
		}
		doubtful = append(doubtful, file.Path)
		text, _ := s.Workspace.Read(file.Path) // as it is now, for the model to quote
		s.Secrets.LearnFile(file.Path, text)
		now := splitLines(text)
		for _, p := range places {
			line := fmt.Sprintf("%s:%d", file.Path, p.Line)
			if code.Shared().File(file.Path) != nil && p.Line <= len(now) {
				line += ": " + workspace.Display(s.clip(strings.TrimSpace(now[p.Line-1]), 0, maxMatchBytes))
			}
			lines = append(lines, line)
		}
	}
	if lines = slices.Compact(lines); len(lines) > 0 {
		unsure = "Unsure of these, so not changed:\n" + fitLines(lines, s.limit(resultCap), "lines")
		if !strings.HasSuffix(unsure, lines[len(lines)-1]) {
			unsure += "\nThey are in " + firstOf(doubtful, maxFilesNamed)
		}
	}
	if len(mentioning) > 0 {
		mentions = "Comments or text still have the old name in " + someOf(mentioning) + "."
	}
	return unsure, mentions
}
