package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"twa/internal/agent"
	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
	"twa/internal/model"
	"twa/internal/text/edit"
	"twa/internal/text/notebook"
	"twa/internal/text/secret"
)

// Wide reports whether a call is a replace_all or a rename, which find their own places, and gives a rename's old name.
func Wide(call model.Call) (oldName string, isWide bool) {
	var args editArgs
	if call.Name != editorTool.Spec.Name || decodeArgs(call.Args, &args) != nil {
		return "", false
	}
	operation, _ := args.operation() // a faulty call changes nothing
	if operation == "rename" {
		return syntax.Definition{Name: cmp.Or(parseTarget(args.Path).name, args.Old)}.Base(), true
	}
	return "", operation == "replace_all"
}

// rewrite is one file's part in an edit of many files.
type rewrite struct {
	path, before, after string
	places              int
}

// maxFilesNamed bounds a list of files in the result of such an edit.
const maxFilesNamed = 30

// rewriteAll checks every file before it writes the first, and says where it stopped if a write is refused.
func (s *Set) rewriteAll(ctx context.Context, verb string, rewrites []rewrite) (result agent.Result) {
	var counts, notes []string
	for _, r := range rewrites {
		e := &editing{Set: s, target: target{path: r.path}}
		if _, err := e.checked(func(string) (string, error) { return r.after, nil })(r.before); err != nil {
			return agent.Result{Text: s.fileFailure(ctx, r.path, err) + "\nNo file was changed.", IsError: true}
		}
		for _, remark := range e.remarks {
			notes = append(notes, r.path+": "+remark)
		}
	}
	s.lastWide = nil
	for i, r := range rewrites {
		change, err := s.Workspace.Edit(ctx, r.path, func(text string) (string, error) {
			if text != r.before {
				return "", workspace.ErrChanged
			}
			return r.after, nil
		})
		if err != nil {
			result.IsError = true
			notes = append(notes, fmt.Sprintf("%s\nIt stopped there, with %d of %d files left.", s.fileFailure(ctx, r.path, err), len(rewrites)-i, len(rewrites)))
			break
		}
		s.memory.rewritten(r.path, r.before, r.after)
		s.noteEdit(change.Path, change.Before.Data)
		s.lastWide = append(s.lastWide, r.path)
		result.Outcome.Diff += workspace.Diff(change)
		counts, notes = append(counts, fmt.Sprintf("%s (%d)", r.path, r.places)), append(notes, s.instructions(r.path))
	}
	if len(counts) > 0 {
		result.Text = verb + " in " + firstOf(counts, maxFilesNamed) + "."
	}
	result.Text = joinLines(append([]string{result.Text}, notes...)...)
	return result
}

// undoWide takes back all the files of the latest edit.
func (s *Set) undoWide(ctx context.Context, paths []string) (total agent.Result) {
	for _, name := range slices.Backward(paths) {
		e := &editing{Set: s, target: target{path: name}}
		if total = joinResults(total, e.apply(ctx, "undo", 0)); total.IsError {
			break
		}
	}
	return total
}

// replaceAll replaces every occurrence of a text, exactly as it is given.
func (s *Set) replaceAll(ctx context.Context, where, old, repl string) (agent.Result, error) {
	if strings.Contains(old+repl, secret.Placeholder) {
		return failure("not changed: %s stands for a hidden value; edit around it", secret.Placeholder)
	}
	paths, err := s.filesToReplaceIn(ctx, where)
	if err != nil {
		return failure("%s", s.fileFailure(ctx, where, err))
	}
	var rewrites []rewrite
	var passed []string
	for _, name := range paths {
		text, err := s.Workspace.Read(name)
		if errors.Is(err, workspace.ErrTooLarge) {
			passed = append(passed, name)
		}
		spelled := func(quoted string) string { return edit.MatchEndings(text, workspace.FromDisplay(text, quoted)) }
		places := strings.Count(text, spelled(old))
		if places == 0 {
			continue
		}
		// The model cannot see what it would do to a secret, or to a notebook's JSON.
		s.Secrets.LearnFile(name, text)
		if notebook.Is(name) || strings.Count(s.Secrets.Mask(text), spelled(old)) != places {
			passed = append(passed, name)
			continue
		}
		rewrites = append(rewrites, rewrite{name, text, strings.ReplaceAll(text, spelled(old), spelled(repl)), places})
	}
	result := agent.Result{Text: fmt.Sprintf("not changed: old was not replaced in any of the %d files of %s", len(paths), where), IsError: true}
	if len(rewrites) > 0 {
		result = s.rewriteAll(ctx, "Replaced", rewrites)
	}
	if deeper := s.deeperWith(ctx, where, old); len(deeper) > 0 {
		result.Detail = leftOver{}
		result.Text += fmt.Sprintf("\nOnly **/%s would reach these, which have it too: %s", where, someOf(deeper))
	}
	if len(passed) > 0 {
		result.Detail = leftOver{}
		result.Text += "\nPassed over as a notebook, too large, or matching within a secret: " + firstOf(passed, maxFilesNamed)
	}
	return result, nil
}

// deeperWith returns the files in subfolders that have a text, if the pattern is one like *.py, which many tools apply at any depth.
func (s *Set) deeperWith(ctx context.Context, pattern, old string) []string {
	if !strings.HasPrefix(pattern, "*.") || strings.Contains(pattern, "/") {
		return nil
	}
	paths, _ := s.filesToReplaceIn(ctx, "*/**/"+pattern) // the same fault would have stopped the replacing
	return slices.DeleteFunc(paths, func(name string) bool {
		text, _ := s.Workspace.Read(name)
		return !strings.Contains(text, old)
	})
}

// filesToReplaceIn takes a file, a folder or a glob. It passes over links, which would reach a file twice.
func (s *Set) filesToReplaceIn(ctx context.Context, where string) ([]string, error) {
	t := s.target(where)
	if t.name != "" || t.first > 0 {
		return nil, errors.New("replace_all takes whole files: give a file, a folder or a glob")
	}
	base, pattern := t.path, "**"
	if _, err := s.Workspace.Read(t.path); errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(t.path, "*?[{") {
		if base, pattern = doublestar.SplitPattern(t.path); !doublestar.ValidatePattern(pattern) {
			return nil, errors.New("not a valid pattern")
		}
	} else if !errors.Is(err, workspace.ErrFolder) {
		return []string{t.path}, err
	}
	folder, err := s.filesUnder(ctx, path.Clean(base))
	if err == nil && folder.note != "" {
		return nil, errors.New("not changed: too many files to list; narrow the path")
	}
	return slices.DeleteFunc(folder.matching(pattern), func(name string) bool {
		info, err := os.Lstat(s.Workspace.Abs(name))
		return err != nil || !info.Mode().IsRegular()
	}), err
}
