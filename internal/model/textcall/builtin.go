package textcall

import (
	"path"
	"slices"
	"strings"

	"twa/internal/model"
	"twa/internal/text/edit/blocks"
)

// The tools whose calls models also write in ways that name no tool.
const (
	shellTool  = "bash"
	editorTool = "smart_editor"
	submitTool = "submit"
)

var editExample = []argument{{"path", "PATH"}, {"old", "LINES TO REPLACE\n"}, {"new", "NEW LINES\n"}}

// labelled reads fenced text whose language is a tool's name, or a shell's.
func (box toolbox) labelled(language, text string) passage {
	listing := slices.Contains([]string{shellTool, "sh", "shell"}, language)
	if listing {
		language = shellTool
	}
	s, known := box.find(language)
	if !known || strings.TrimSpace(text) == "" {
		return passage{}
	}
	return passage{calls: []model.Call{s.call(nil, text)}, listing: listing}
}

// edits returns a reply's SEARCH/REPLACE blocks, by the place where each starts.
func (box toolbox) edits(text string) map[int]passage {
	if _, known := box.find(editorTool); !known || !strings.Contains(text, "<<<") {
		return nil
	}
	found := map[int]passage{}
	for _, edit := range blocks.Parse(text).Edits {
		call := newCall(editorTool, []argument{{"path", edit.Path}, {"old", edit.Old}, {"new", edit.New}})
		if edit.Err != nil {
			call = brokenCall(editorTool, "not run: "+edit.Err.Error())
		}
		// Without the word, a faulty block is more likely a merge conflict that is being explained.
		if edit.Err == nil || strings.Contains(text[edit.Start:edit.End], "SEARCH") {
			found[edit.Start] = passage{end: edit.End - edit.Start, calls: []model.Call{call}, fenced: true}
		}
	}
	return found
}

// tidy undoes what writing an edit between tags does to it: a fence that the
// model put around the code, and a whole file's loss of its last line ending.
func tidy(tool string, args []argument) []argument {
	if tool != editorTool {
		return args
	}
	given := map[string]string{}
	for _, arg := range args {
		given[arg.name] = arg.value
	}
	isProse := slices.Contains([]string{".md", ".mdx", ".markdown", ".rst", ".txt"}, path.Ext(given["path"]))
	for i, arg := range args {
		switch {
		case arg.name == "path":
			args[i].value = strings.Trim(arg.value, space+"`")
		case !isProse:
			args[i].value = unfenced(arg.value)
		}
		if arg.name == "new" && given["old"] == "" && arg.value != "" && !strings.HasSuffix(args[i].value, "\n") {
			args[i].value += "\n"
		}
	}
	return args
}

func unfenced(text string) string {
	trimmed := strings.TrimSpace(text)
	code, closed := strings.CutSuffix(trimmed[len(firstLine(trimmed)):], fence)
	if !strings.HasPrefix(trimmed, fence) || !closed || strings.Contains(code, fence) {
		return text
	}
	return strings.TrimRight(code, space)
}
