package report

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"twa/internal/model"
)

// Characters are the measures of token-wise-agent's analysis script.
type Characters struct {
	Reasoning  int `json:"reasoning"` // the model's words, and what it gave to think
	Arguments  int `json:"arguments"`
	Output     int `json:"output"`
	Submission int `json:"submission"`

	Read    Traffic `json:"read"`
	Write   Traffic `json:"write"`
	Test    Traffic `json:"test"`
	Execute Traffic `json:"execute"`
}

// Traffic is the characters that went into one kind of tool, and came out.
type Traffic struct {
	In  int `json:"in"`
	Out int `json:"out"`
}

func (c *Characters) activities() []*Traffic {
	return []*Traffic{&c.Read, &c.Write, &c.Test, &c.Execute}
}

func (c *Characters) add(other Characters) {
	c.Reasoning += other.Reasoning
	c.Arguments += other.Arguments
	c.Output += other.Output
	c.Submission += other.Submission
	for i, traffic := range other.activities() {
		c.activities()[i].In += traffic.In
		c.activities()[i].Out += traffic.Out
	}
}

func (c *Characters) count(call model.Call, result string) {
	if call.Name == "think" {
		c.Reasoning += utf8.RuneCountInString(argument(call, "thought"))
	}
	if traffic := c.activityOf(call); traffic != nil {
		in, out := utf8.RuneCount(call.Args), utf8.RuneCountInString(result)
		c.Arguments, c.Output = c.Arguments+in, c.Output+out
		traffic.In, traffic.Out = traffic.In+in, traffic.Out+out
	}
}

// activityOf knows the tools of all the agents whose runs can be read.
func (c *Characters) activityOf(call model.Call) *Traffic {
	command := argument(call, "command", "cmd")
	switch strings.ToLower(call.Name) {
	case "think", "submit", "finish":
		return nil
	case "glob", "grep", "smart_reader", "read", "read_file", "ls", "open", "find_file", "search_dir", "search_file", "search", "lookup":
		return &c.Read
	case "smart_editor", "edit", "multiedit", "write", "notebookedit", "apply_patch", "create", "insert", "str_replace_editor", "file_editor":
		if command == "view" {
			return &c.Read
		}
		return &c.Write
	}
	for _, runner := range []string{"pytest", "unittest", "runtests.py", "bin/test", "go test", "cargo test", "npm test", "node --test", "mvn test"} {
		if strings.Contains(command, runner) {
			return &c.Test
		}
	}
	return &c.Execute
}

// argument returns the first of the named arguments that the call has.
func argument(call model.Call, names ...string) string {
	for _, name := range names {
		if text := gjson.GetBytes(call.Args, name).String(); text != "" {
			return text
		}
	}
	return ""
}
