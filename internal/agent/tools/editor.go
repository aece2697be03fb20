package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"twa/internal/agent"
	"twa/internal/host/disk"
	"twa/internal/host/workspace"
	"twa/internal/model"
	"twa/internal/text/edit"
	"twa/internal/text/notebook"
)

var editorTool = define(Edit, model.Tool{
	Name:        "smart_editor",
	Description: "Replace old (short, unique) by new. Without old, new replaces the definition at path file::Class.method, or is the whole file.",
	Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"},"old":{"type":"string"},"new":{"type":"string"},` +
		`"command":{"type":"string","description":"optional: after or before (insert new beside old or the definition), ` +
		`replace_all (path may be a glob), rename (file::Name and its uses, to new), delete, undo"}},"required":["path"]}`),
}, (*Set).edit)

type editArgs struct {
	Path    string  `arg:"path,file_path,file,filename"`
	Old     string  `arg:"old,old_str,old_string,old_text,oldText"`
	New     *string `arg:"new,content,text,new_str,new_string,new_text,newText,file_text"`
	Command string  `arg:"command"`
	Line    int     `arg:"line,insert_line"`
	Diff    string  `arg:"diff,patch,input"`
	All     bool    `arg:"replace_all"`
}

// operation names what the arguments ask for. What they hold counts for more
// than the command, so that a stray value never deletes a file.
func (a editArgs) operation() (string, error) {
	command := strings.ToLower(a.Command)
	if a.All && command == "" {
		command = "replace_all"
	} else if command == "append" || command == "insert" && a.Line == 0 && a.Old == "" && parseTarget(a.Path).name != "" {
		command = "after"
	}
	command = strings.TrimPrefix(command, "insert_")
	switch command {
	case "rename", "replace_all", "after", "before":
		return command, a.check(command)
	case "undo", "undo_edit":
		if a.Old != "" || a.newText() != "" {
			return "", errors.New("undo takes neither old nor new")
		}
		return "undo", nil
	case "", "replace", "str_replace", "edit", "write", "create", "insert", "delete", "patch":
	default:
		return "", fmt.Errorf("unknown command %q; leave it out, or use after, before, replace_all, rename, delete or undo", a.Command)
	}
	switch {
	case command == "patch" || command == "" && a.Diff != "":
		return "patch", nil
	case a.Path == "":
		return "", errors.New("path is required")
	case command == "delete" && a.newText() != "":
		return "", errors.New("delete takes no new text")
	case command == "delete" && a.Line > 0 && a.Old == "":
		return "", errors.New("lines cannot be deleted by number; give them as old")
	case command != "delete" && a.New == nil:
		return "", errors.New(`new is required; "" deletes old`)
	case command == "insert" && a.Old != "":
		return "", errors.New("insert takes line, not old; to insert beside old, use after or before")
	case a.Old != "":
		return "replace", nil
	case command == "insert" || command == "" && a.Line > 0:
		return "insert", nil
	case parseTarget(a.Path).name != "":
		return "definition", nil
	case command == "replace" || command == "str_replace":
		return "", errors.New("replace needs old")
	case command == "create" || command == "delete":
		return command, nil
	}
	return "write", nil
}

// check reports what one of the commands that always take new lacks.
func (a editArgs) check(command string) error {
	switch {
	case a.Path == "":
		return errors.New("path is required")
	case a.New == nil || *a.New == "" && command != "replace_all":
		return errors.New("new is required")
	case command == "replace_all" && (a.Old == "" || a.Old == *a.New):
		return errors.New("replace_all needs old, and a new that differs")
	case command == "rename" && a.Old == "" && parseTarget(a.Path).name == "":
		return errors.New("rename takes path as file::Name; to move a file, use bash")
	}
	return nil
}

func (a editArgs) newText() string {
	if a.New == nil {
		return ""
	}
	return *a.New
}

// editing is one call to the editor on one file.
type editing struct {
	*Set
	target target
	old    string
	new    string

	before  string // the file's text at the moment of writing
	remarks []string
}

func (s *Set) edit(ctx context.Context, args editArgs) (agent.Result, error) {
	operation, err := args.operation()
	if err != nil {
		return agent.Result{}, err
	}
	e := &editing{Set: s, target: s.target(args.Path), old: args.Old, new: args.newText()}
	switch {
	case operation == "patch":
		return s.patch(ctx, args.Diff)
	case operation == "replace_all":
		return s.replaceAll(ctx, args.Path, e.old, e.new)
	case operation == "rename":
		e.target.name = cmp.Or(e.target.name, e.old)
		return s.rename(ctx, e.target, e.new)
	case operation == "undo" && args.Path == "" && len(s.lastWide) > 0:
		return s.undoWide(ctx, s.lastWide), nil
	case e.target.first > 0 && (e.old == "" || operation == "undo"):
		return agent.Result{}, errors.New("lines cannot be edited by number; give old, or path as file::Name")
	}
	return e.apply(ctx, operation, args.Line), nil
}

func (e *editing) apply(ctx context.Context, operation string, line int) agent.Result {
	if e.target.path == "" && operation != "undo" {
		places, err := e.findAnywhere(ctx, e.target.name)
		found, err := only(e.target.name, places, err)
		if err != nil {
			return agent.Result{Text: err.Error(), IsError: true}
		}
		e.target = target{path: found.Path, name: found.Name}
	}
	if err := e.restoreSecrets(); err != nil {
		return agent.Result{Text: e.fileFailure(ctx, e.target.path, err), IsError: true}
	}
	var change disk.Change
	var err error
	verb, path := "Edited", e.target.path
	kind := operation
	if notebook.Is(path) && (operation == "after" || operation == "before") {
		return agent.Result{Text: "not changed: in a notebook, give old and new", IsError: true}
	} else if notebook.Is(path) && operation != "delete" && operation != "undo" {
		kind = "notebook"
	}
	switch kind {
	case "notebook":
		change, err = e.editNotebook(ctx, operation)
	case "replace":
		change, err = e.Workspace.Edit(ctx, path, e.checked(e.replace))
	case "definition":
		change, err = e.Workspace.Edit(ctx, path, e.checked(func(text string) (string, error) { return e.redefine(ctx, text) }))
	case "insert":
		change, err = e.Workspace.Edit(ctx, path, e.checked(func(text string) (string, error) { return e.insert(text, line) }))
	case "after", "before":
		change, err = e.Workspace.Edit(ctx, path, e.checked(func(text string) (string, error) { return e.insertBeside(ctx, text, kind == "after") }))
	case "create", "write":
		verb = "Wrote"
		change, err = e.write(ctx, operation == "create")
	case "delete":
		verb = "Deleted"
		change, err = e.Workspace.Delete(ctx, path)
	case "undo":
		verb = "Undid the last edit of"
		change, err = e.Workspace.Undo(ctx, path)
	}
	if errors.Is(err, edit.ErrNoChange) {
		return agent.Result{Text: e.fileFailure(ctx, path, err), IsError: true, Detail: idleEdit{}}
	} else if err != nil {
		return agent.Result{Text: e.fileFailure(ctx, cmp.Or(path, "undo"), err), IsError: true}
	}
	return e.report(verb, change)
}

func (e *editing) report(verb string, change disk.Change) agent.Result {
	name := cmp.Or(e.target.path, change.Path)
	if change.Empty() {
		return agent.Result{Text: name + " already has this change; nothing was written."}
	}
	e.lastWide = nil
	if verb == "Edited" || verb == "Wrote" {
		e.memory.edited(name, e.before, workspace.NewText(change), e.new)
	}
	e.noteEdit(change.Path, change.Before.Data)
	text := verb + " " + name + "."
	if len(e.remarks) > 0 {
		text += " " + strings.Join(e.remarks, " ")
	}
	result := agent.Result{Text: joinLines(text, e.instructions(name))}
	result.Outcome.Diff = workspace.Diff(change)
	return result
}
