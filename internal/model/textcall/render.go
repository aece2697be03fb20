package textcall

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
)

//go:embed prompt.txt
var prompt string

// resultTag opens a tool's result. In a reply it begins one that the model made up.
const resultTag = "<result"

// asText rewrites a request for a model that knows no tools. Each message's text
// depends on that message and its place alone, so a longer history only appends. Roles
// alternate, as many chat templates demand.
func asText(req model.Request) model.Request {
	history := req.Messages
	tools := signatures(req.Tools)
	req.System, req.Tools, req.Messages = joinText(req.System, tools.manual()), nil, nil
	for i, message := range history {
		next := model.Message{Role: model.User, Text: message.Text, Images: message.Images}
		switch message.Role {
		case model.User:
			if i == 0 {
				next.Text = joinText(next.Text, tools.closingWords())
			}
		case model.Assistant:
			next = model.Message{Role: model.Assistant, Text: tools.reply(message)}
		case model.ToolResult:
			next.Text = fmt.Sprintf("%s of=%q>\n%s\n</result>", resultTag, message.Tool, message.Text)
		}
		if last := len(req.Messages) - 1; last >= 0 && req.Messages[last].Role == next.Role {
			req.Messages[last].Text = joinText(req.Messages[last].Text, next.Text)
			req.Messages[last].Images = slices.Concat(req.Messages[last].Images, next.Images)
		} else if !next.Empty() {
			req.Messages = append(req.Messages, next)
		}
	}
	return req
}

// signature is what the protocol needs of a tool's schema.
type signature struct {
	name, description string
	params            []string // in the schema's order
	notes             map[string]string
	required          []string
}

type toolbox []signature

func signatures(tools []model.Tool) (box toolbox) {
	for _, tool := range tools {
		s := signature{name: tool.Name, description: tool.Description, notes: map[string]string{}}
		for name, property := range gjson.GetBytes(tool.Schema, "properties").ForEach {
			s.params = append(s.params, name.Str)
			s.notes[name.Str] = property.Get("description").Str
		}
		for _, name := range gjson.GetBytes(tool.Schema, "required").Array() {
			s.required = append(s.required, name.Str)
		}
		box = append(box, s)
	}
	return box
}

func (box toolbox) find(name string) (signature, bool) {
	i := slices.IndexFunc(box, func(s signature) bool { return s.name == name })
	if i < 0 {
		return signature{name: name}, false
	}
	return box[i], true
}

// main is the parameter whose value may stand in a block without its tag.
func (s signature) main() string {
	if names := slices.Concat(s.required, s.params); len(names) > 0 {
		return names[0]
	}
	return "input"
}

// manual teaches the protocol, by the shape of each tool's block.
func (box toolbox) manual() string {
	text := prompt
	for _, s := range box {
		text += "\n" + s.description + s.optional() + "\n" + s.block(s.example()) + "\n"
	}
	return strings.TrimRight(text, "\n")
}

// closingWords end the first message. A small model answers what it read last, and after code alone it copies the message.
func (box toolbox) closingWords() string {
	if box.submitsEdits() {
		return "What causes the issue? Say it in one sentence. Then fix it with a <" + editorTool + "> block, and end with a <" +
			submitTool + "> block. If you must see more code, look it up first."
	}
	return "Which step comes first? Say it in one sentence. Then write its <" + box[0].name + "> block, or your answer if no tool is needed."
}

// submitsEdits tells a task from a chat or a question.
func (box toolbox) submitsEdits() bool {
	_, edits := box.find(editorTool)
	_, submits := box.find(submitTool)
	return edits && submits
}

// example is the arguments that a tool's block is shown with.
func (s signature) example() (args []argument) {
	if s.name == editorTool {
		return editExample
	}
	for _, name := range s.params {
		if name == s.main() || slices.Contains(s.required, name) {
			args = append(args, argument{name, strings.ToUpper(name)})
		}
	}
	return args
}

// optional lists the parameters that the example leaves out.
func (s signature) optional() string {
	var tags []string
	for _, name := range s.params {
		if slices.ContainsFunc(s.example(), func(arg argument) bool { return arg.name == name }) {
			continue
		}
		tag := "<" + name + ">"
		if note := s.notes[name]; note != "" {
			tag += " (" + note + ")"
		}
		tags = append(tags, tag)
	}
	if len(tags) == 0 {
		return ""
	}
	return " Optional: " + strings.Join(tags, ", ") + "."
}

// reply writes a reply as the model should have, whatever form its calls had.
// A call that could not be read is still in the text.
func (box toolbox) reply(message model.Message) string {
	text := message.Text
	for _, call := range message.Calls {
		if call.Broken != "" && message.Text != "" {
			continue
		}
		s, _ := box.find(call.Name)
		text = joinText(text, s.block(members(gjson.ParseBytes(call.Args))))
	}
	return text
}

func (s signature) block(args []argument) string {
	if len(args) == 1 && args[0].name == s.main() {
		return element(s.name, args[0].value)
	}
	body := ""
	for _, arg := range args {
		body += element(arg.name, arg.value) + "\n"
	}
	return "<" + s.name + ">\n" + body + "</" + s.name + ">"
}

func element(name, value string) string {
	if strings.Contains(value, "\n") || value != strings.TrimSpace(value) {
		value = "\n" + strings.TrimSuffix(value, "\n") + "\n"
	}
	return "<" + name + ">" + value + "</" + name + ">"
}

func joinText(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
