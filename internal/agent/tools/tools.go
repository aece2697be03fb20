// Package tools holds what the model can do, one file to a tool, and the rules
// by which the calls of one reply run. It words every result for the model and
// keeps it under a cap.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"twa/internal/agent"
	"twa/internal/code/index"
	"twa/internal/code/lsp"
	"twa/internal/config"
	"twa/internal/host/shell"
	"twa/internal/host/workspace"
	"twa/internal/model"
	"twa/internal/text/secret"
)

// registry lists the built-in tools.
func registry() []Tool {
	return []Tool{bashTool, sessionTool, globTool, grepTool, readerTool, editorTool, submitTool, thinkTool}
}

// Kind says what a tool may do, and so what its failure holds back.
type Kind int

// The kinds of tool.
const (
	Lookup  Kind = iota // changes nothing
	Edit                // its failure skips the reply's later commands and its Finish
	Command             // its failure holds back the reply's Finish
	Finish              // may end the run
)

// Tool is something that the model can call.
type Tool struct {
	Spec model.Tool
	Kind Kind

	// Run carries out a call. An error means that the call was invalid and did
	// not run; a failure while running is a Result.
	Run func(ctx context.Context, set *Set, args json.RawMessage) (agent.Result, error)
}

// define makes a Tool of a function whose arguments are a struct for decodeArgs.
func define[Args any](kind Kind, spec model.Tool, run func(*Set, context.Context, Args) (agent.Result, error)) Tool {
	return Tool{Spec: spec, Kind: kind, Run: func(ctx context.Context, set *Set, raw json.RawMessage) (agent.Result, error) {
		var args Args
		if err := decodeArgs(raw, &args); err != nil {
			return agent.Result{}, err
		}
		return run(set, ctx, args)
	}}
}

// Options are what the tools work with. The functions are optional.
type Options struct {
	Workspace *workspace.Workspace
	Shell     *shell.Shell
	Index     *index.Index
	Secrets   *secret.Masker
	Savings   config.Savings

	// Code, if set, finds new errors after edits, and what a name in a file means.
	Code *lsp.Navigator

	// Summary returns a line about a file, or a folder whose path ends in a slash, or "".
	Summary func(path string) string

	// Extra tools are offered after the named ones.
	Extra []Tool

	// Window is the model's context in tokens, if known. A small one lowers the caps.
	Window int
	// TextOnly says that the model cannot see images.
	TextOnly bool

	// Blind is for a caller that keeps no conversation and no log. It may overwrite
	// text that it was not shown, and its results come with secrets masked.
	Blind bool

	// Instructions returns those of a file's folder, the first time that it is touched.
	Instructions func(path string) string
	// Forgotten is told when the model no longer has the earlier results in view.
	Forgotten func()

	// Activation returns the variables that put a command in the project's own environment.
	Activation func() []string
}

// Set is the tools of one conversation. It implements agent.Toolbox.
type Set struct {
	Options

	tools    []Tool
	memory   *memory
	terminal *shell.Session // of bash_session, once it is used

	undiagnosed map[string]string // edited files, and their texts before
	lastWide    []string          // the files of the latest edit, if it was a rename or a replace_all
}

// Names lists the built-in tools.
func Names() []string {
	var names []string
	for _, tool := range registry() {
		names = append(names, tool.Spec.Name)
	}
	return names
}

// CheckNames reports a name that is no built-in tool.
func CheckNames(names []string) error {
	for _, name := range names {
		if !slices.Contains(Names(), name) {
			return fmt.Errorf("no tool is named %q; there are: %s", name, strings.Join(Names(), ", "))
		}
	}
	return nil
}

// New returns the named tools, in the order given.
func New(names []string, options Options) (*Set, error) {
	if err := CheckNames(names); err != nil {
		return nil, err
	}
	set := &Set{Options: options, memory: newMemory(), undiagnosed: map[string]string{}}
	for _, name := range names {
		if _, listed := set.find(name); !listed {
			set.tools = append(set.tools, registry()[slices.Index(Names(), name)])
		}
	}
	set.tools = append(set.tools, options.Extra...)
	return set, nil
}

func (s *Set) find(name string) (Tool, bool) {
	for _, tool := range s.tools {
		if tool.Spec.Name == name {
			return tool, true
		}
	}
	return Tool{}, false
}

// Specs describes the tools to the model.
func (s *Set) Specs() []model.Tool {
	specs := make([]model.Tool, len(s.tools))
	for i, tool := range s.tools {
		specs[i] = tool.Spec
		if tool.Kind == Finish && !s.Savings.Gate {
			specs[i].Description = submitWithoutGate
		}
	}
	return specs
}

// Changes reports whether a call of the named tool may change files.
func (s *Set) Changes(name string) bool {
	tool, _ := s.find(name)
	return tool.Kind == Edit || tool.Kind == Command
}

// Forget says that the model no longer has the earlier results in view.
func (s *Set) Forget() {
	if s.memory = newMemory(); s.Forgotten != nil {
		s.Forgotten()
	}
}

// Spared returns the text that the latest reply's results left out because the model had it in view.
func (s *Set) Spared() string { return s.Secrets.Mask(strings.Join(s.memory.spared, "\n")) }

// InView reports whether the model has lines first to last of a file as they are now.
func (s *Set) InView(path string, first, last int) bool {
	text, err := s.Workspace.Read(path)
	if err != nil || !s.Savings.Dedupe {
		return false
	}
	marks := s.memory.view(s.Workspace.Name(path), text).marks
	return last <= len(marks) && !slices.Contains(marks[first-1:last], unseen)
}

// Shown records that the model was sent lines first to last of a file by other
// means than a tool, such as the brief.
func (s *Set) Shown(path string, first, last int) {
	if text, err := s.Workspace.Read(path); err == nil {
		s.memory.show(s.memory.view(s.Workspace.Name(path), text), first, last)
	}
}

// The caps on a result, in tokens. What the model asks for by name may pass them by the slack.
const (
	resultCap    = 1500
	wholeFileCap = 2500 // a longer file or class gives its outline
	rangeCap     = 4000
)

// limit scales a cap down for a small window, which must hold several results.
func (s *Set) limit(tokens int) int {
	const roomyWindow = 16_000
	if s.Window <= 0 || s.Window >= roomyWindow {
		return tokens
	}
	return tokens * s.Window / roomyWindow
}

// slack is what a cut must save to be made at all. A model mostly fetches what was cut from a
// lookup, and a further call costs about as much as 2,500 tokens.
func (s *Set) slack() int {
	const callCost, windowShare = 2500, 16
	if s.Window <= 0 {
		return callCost
	}
	return min(callCost, s.Window/windowShare)
}

func success(format string, args ...any) (agent.Result, error) {
	return agent.Result{Text: fmt.Sprintf(format, args...)}, nil
}

func failure(format string, args ...any) (agent.Result, error) {
	return agent.Result{Text: fmt.Sprintf(format, args...), IsError: true}, nil
}

func required(name string) (agent.Result, error) {
	return agent.Result{}, fmt.Errorf("%s is required", name)
}
