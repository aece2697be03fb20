package turn

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/agent/tools"
	"twa/internal/base/testenv"
	"twa/internal/code/index"
	"twa/internal/code/summary"
	"twa/internal/config"
	"twa/internal/host/shell"
	"twa/internal/host/snapshot"
	"twa/internal/host/workspace"
	"twa/internal/host/workspace/workspacetest"
	"twa/internal/model"
	"twa/internal/model/modeltest"
	"twa/internal/runlog"
)

func TestMain(m *testing.M) { workspacetest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// begin starts a turn on a project whose area() adds where it should multiply.
func begin(t *testing.T, replies ...modeltest.Reply) (*Turn, *modeltest.Client, *runlog.Summary) {
	dir := testenv.Repo(t, map[string]string{
		"shapes.sh": "area() {\n  echo $(($1 + $2))\n}\n", "AGENTS.md": "Use no tabs.\n", ".gitignore": "local.txt\n",
	})
	home := map[string]string{"HOME": t.TempDir()}
	flags := config.Flags{Verify: []string{`. ./shapes.sh && test "$(area 3 4)" = 12`}}
	settings := must(config.Load(config.OneShot, flags, dir, func(name string) string { return home[name] }))
	files := must(workspace.OpenWith(dir, workspace.Options{SnapshotDir: t.TempDir()}))
	commands := must(shell.New(shell.Options{Dir: files.Root(), Track: files.Track}))
	t.Cleanup(func() { _ = commands.Close() })

	client, run := modeltest.Script(replies...), &runlog.Summary{}
	o := Options{
		Task: "area() in shapes.sh should multiply", Settings: settings, Log: &runlog.Log{}, Model: Model{Client: client},
		Tools:     tools.Options{Workspace: files, Shell: commands, Index: index.Open(files.Root(), ""), Savings: settings.Savings},
		Summaries: summary.Open(t.TempDir(), files.Root(), files.Read),
	}
	o.Log.Listen(run.Apply)
	o.Main = must(NewThread(ThreadOptions{
		Name: runlog.Main, Log: o.Log, Model: o.Model, System: "Be brief.", Instructions: o.NewInstructions(),
		ToolNames: settings.Tools, Tools: o.Tools,
	}))
	o.Main.Begin()
	return must(Begin(t.Context(), o)), client, run
}

func work(t *testing.T, turn *Turn) runlog.End {
	opening := must(turn.Opening(t.Context()))
	turn.Main.Show(opening.Shown)
	turn.Main.Say(opening.Text, turn.Task)
	defer turn.End(t.Context())
	return turn.Main.Run(t.Context(), turn.Hooks())
}

func edit(old, with string) modeltest.Reply {
	return modeltest.Use("smart_editor", map[string]string{"path": "shapes.sh", "old": old, "new": with})
}

func TestSubmittedWorkGoesBackUntilItPasses(t *testing.T) {
	done := map[string]string{"explanation": "Multiplies"}
	turn, client, run := begin(t, edit("+", "-").And("submit", done), edit("-", "*").And("submit", done))
	if end := work(t, turn); end != (runlog.End{Stop: runlog.Submitted, Answer: "Multiplies"}) || run.Verdict() != runlog.Passed {
		t.Fatalf("ended with %+v, %s", end, run.Verdict())
	}
	first, second := client.Requests()[0], client.Requests()[1]
	if !strings.Contains(first.System, "Use no tabs.") || !strings.Contains(first.Messages[0].Text, "$1 + $2") {
		t.Errorf("the first request lacks the instructions or the code: %+v", first)
	}
	if feedback := second.Messages[len(second.Messages)-1]; feedback.Tool != "submit" || !feedback.IsError {
		t.Errorf("the model was told %+v", feedback)
	}
}

func TestAPlainAnswerIsJudgedToo(t *testing.T) {
	turn, _, run := begin(t, edit("+", "-"), modeltest.Say("Done."), edit("-", "*"), modeltest.Say("Now it is."))
	if end := work(t, turn); end != (runlog.End{Stop: runlog.Answered, Answer: "Now it is."}) || run.Verdict() != runlog.Passed {
		t.Errorf("ended with %+v, %s", end, run.Verdict())
	}
}

func TestUndoCoversAnIgnoredFileThatWasEdited(t *testing.T) {
	turn, _, _ := begin(t)
	files := turn.Tools.Workspace
	path := filepath.Join(files.Root(), "local.txt")
	testenv.Write(t, path, "mine\n")
	turn.End(t.Context())
	turn = must(Begin(t.Context(), turn.Options))
	must(files.Write(t.Context(), "local.txt", "twa's\n", func(string) error { return nil }))
	if !files.Progressed() || files.Progressed() {
		t.Error("a change must count as progress exactly once")
	}
	turn.End(t.Context())
	must(files.Snapshots().Undo(t.Context(), snapshot.UndoOptions{ID: turn.Start.ID}))
	if got := testenv.Read(t, path); got != "mine\n" {
		t.Errorf("undo left %q", got)
	}
}

func TestAResumedThreadKeepsItsPromptAndTools(t *testing.T) {
	turn, _, _ := begin(t)
	open := runlog.Open{System: "Earlier.", Tools: []model.Tool{{Name: "think"}, {Name: "mcp"}}}
	thread := must(NewThread(ThreadOptions{
		Name: "resumed", Log: turn.Log, System: "Later.", Instructions: turn.NewInstructions(), ToolNames: []string{"bash"},
		Past: []runlog.Event{{Type: runlog.TypeOpen, Conversation: "resumed", Open: &open}},
	}))
	thread.Begin()
	var names []string
	for _, spec := range thread.Toolbox.Specs() {
		names = append(names, spec.Name)
	}
	if system := thread.Conversation().Open.System; system != "Earlier." || !slices.Equal(names, []string{"think"}) {
		t.Errorf("the thread has the prompt %q and the tools %v", system, names)
	}
}
