package tools

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"twa/internal/base/lazy"
	"twa/internal/model"
	"twa/internal/text/script"
)

// pipedPatch matches a command that only hands one patch to apply_patch, which OpenAI's models expect to find.
var pipedPatch = lazy.Regexp(`^\s*apply_?patch *<<-? *['"]?\w+['"]?\n(\*{3} Begin Patch\n(?:(?:[-+ @].*|\*{3} (?:[^E].*|` +
	`End of File))?\n)*\*{3} End Patch)\n\w+\s*$`)

// Resolve turns a name that models know from other agents into the tool that does
// the job. Aliases are never advertised. Their arguments need little mapping,
// because each tool accepts the usual names for its parameters.
func (s *Set) Resolve(call model.Call) model.Call {
	// Some servers leave the tokens of the model's chat format in the name.
	call.Name, _, _ = strings.Cut(strings.TrimPrefix(call.Name, "functions."), "<|")
	if _, canEdit := s.find(editorTool.Spec.Name); canEdit && call.Name == bashTool.Spec.Name {
		if match := pipedPatch().FindStringSubmatch(gjson.GetBytes(call.Args, "command").Str); match != nil {
			call.Name = editorTool.Spec.Name
			call.Args, _ = sjson.SetBytes(nil, "diff", match[1]) // fails only on a malformed key
		}
	}
	if _, known := s.find(call.Name); known {
		return call
	}
	switch call.Name {
	case "read", "read_file", "read_files", "view_file", "view":
		call.Name = readerTool.Spec.Name
	case "write_file", "edit_file", "apply_patch":
		call.Name = editorTool.Spec.Name
	case "run_command":
		call.Name = bashTool.Spec.Name
	case "cat":
		call.Name, call.Args = bashTool.Spec.Name, catCommand(call.Args)
	default:
		call = s.resolveMCP(call)
	}
	return call
}

// catCommand turns the path that cat was given into a command.
func catCommand(args []byte) []byte {
	var read readArgs
	if gjson.GetBytes(args, "command").Str != "" || decodeArgs(args, &read) != nil || len(read.Paths) == 0 {
		return args
	}
	command := "cat -- " + script.Join(read.Paths...)
	mapped, _ := sjson.SetBytes(nil, "command", command) // fails only on a malformed key
	return mapped
}
