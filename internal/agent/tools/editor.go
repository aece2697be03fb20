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
	"twa/internal/text/notebook"
)

var editorTool = define(Edit, model.Tool{
	Name:        "smart_editor",
	Description: "Replace old (short, unique) by new. Without old, new replaces the definition at path file::Class.method, or is the whole file.",
	Schema:      []byte(`{"type":"object","properties":{"path":{"type":"string"},"old":{"type":"string"},"new":{"type":"string"},"command":{"type":"string","description":"only for delete or undo"}},"required":["path"]}`),
}, (*Set).edit)

type editArgs struct {
	Path    string  `arg:"path,file_path,file,filename"`
	Old     string  `arg:"old,old_str,old_string,old_text,oldText"`
	New     *string `arg:"new,content,text,new_str,new_string,new_text,newText,file_text"`
	Command string  `arg:"command"`
	Line    int     `arg:"line,insert_line"`
	Diff    string  `arg:"diff,patch"`
}

// operation names what the arguments ask for. What they hold counts for more
// than the command, so that a stray value never deletes a file.
func (a editArgs) operation() (string, error) {
	command := strings.ToLower(a.Command)
	switch command {
	case "undo", "undo_edit":
		if a.Old != "" || a.newText() != "" {
			return "", errors.New("undo takes neither old nor new")
		}
		return "undo", nil
	case "", "replace", "str_replace", "edit", "write", "create", "insert", "delete", "patch":
	default:
		return "", fmt.Errorf("unknown command %q; leave it out, or use delete or undo", a.Command)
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
		return "", errors.New("insert takes line, not old")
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
	if operation == "patch" {
		return s.patch(ctx, args.Diff)
	}
	e := &editing{Set: s, target: s.target(args.Path), old: args.Old, new: args.newText()}
	if e.target.first > 0 && operation != "replace" {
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
	if notebook.Is(path) && operation != "delete" && operation != "undo" {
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
	if err != nil {
		return agent.Result{Text: e.fileFailure(ctx, cmp.Or(path, "undo"), err), IsError: true}
	}
	return e.report(verb, change)
}

func (e *editing) report(verb string, change disk.Change) agent.Result {
	name := cmp.Or(e.target.path, change.Path)
	if change.Empty() {
		return agent.Result{Text: name + " already has this change; nothing was written."}
	}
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
