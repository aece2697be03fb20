package run

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/config"
	"twa/internal/host/workspace/workspacetest"
	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/model/modeltest"
	"twa/internal/runlog"
	"twa/internal/text/secret"
)

func TestMain(m *testing.M) { workspacetest.Main(m) }

const key = "sk-test-0123456789abcdef"

// project returns the options of a run in a real repository, whose check passes once a.txt says "new".
func project(t *testing.T, replies ...modeltest.Reply) (Options, *modeltest.Client) {
	dir := testenv.Repo(t, map[string]string{"a.txt": "old\n", "keys.txt": "KEY=" + key + "\n"})
	env := map[string]string{"HOME": t.TempDir(), "AGENT_API_KEY": key}
	flags := config.Flags{Verify: []string{"grep -q new a.txt"}, Sandbox: "off"}
	settings, err := config.Load(config.OneShot, flags, dir, func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	client := modeltest.Script(replies...)
	return Options{Settings: settings, Dir: dir, Endpoint: &connect.Endpoint{ID: "scripted", Client: client}}, client
}

func solve(t *testing.T, options Options, task string) Result {
	t.Helper()
	result, err := Solve(t.Context(), Job{Options: options, Input: Input{Text: task}, OutputDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func edit(old, with string) modeltest.Reply {
	return modeltest.Use("smart_editor", map[string]string{"path": "a.txt", "old": old, "new": with})
}

func submit(reply modeltest.Reply) modeltest.Reply {
	return reply.And("submit", map[string]string{"explanation": "Done"})
}

func TestOnlyWorkThatPassesIsAccepted(t *testing.T) {
	options, _ := project(t, submit(edit("old", "new")))
	if result := solve(t, options, "renew a.txt"); !result.Accepted || result.Verdict() != runlog.Passed || result.Calls != 1 {
		t.Errorf("a right edit gives %+v", result)
	}
	options, _ = project(t, submit(edit("old", "bad")))
	options.Settings.StepLimit = 1
	if result := solve(t, options, "renew a.txt"); result.Accepted || result.Verdict() != runlog.Failed {
		t.Errorf("a wrong edit gives %+v", result)
	}
}

func TestAResumeExtendsTheLastRequest(t *testing.T) {
	options, client := project(t, edit("old", "half"), submit(edit("half", "new")))
	options.Settings.StepLimit = 1
	stopped := solve(t, options, "renew a.txt with "+key)
	var err error
	if options.Resume, err = FindPast(options.Settings.Folders, stopped.Start.ID); err != nil {
		t.Fatal(err)
	}
	if result := solve(t, options, ""); stopped.End.Stop != runlog.StepLimit || !result.Accepted {
		t.Fatalf("the runs ended with %+v and %+v", stopped.End, result.End)
	}
	first, second := client.Requests()[0], client.Requests()[1]
	if first.System != second.System || !reflect.DeepEqual(first.Messages, second.Messages[:len(first.Messages)]) {
		t.Errorf("%+v does not extend %+v", second, first)
	}
}

func TestASecretReachesNeitherTheModelNorTheLogNorTheScreen(t *testing.T) {
	read := modeltest.Use("smart_reader", map[string]string{"path": "keys.txt"})
	read.Text = "Is it " + key + "?"
	options, client := project(t, read, submit(edit("old", "new")))
	var streamed string
	options.Listener = func(event runlog.Event) {
		if event.Type == runlog.TypeDelta {
			streamed += event.Text
		}
	}
	result := solve(t, options, "renew a.txt, and keep "+key+" in keys.txt")
	sent := fmt.Sprint(client.Requests()[1].Messages)
	for name, text := range map[string]string{"request": sent, "log": testenv.Read(t, result.Log), "screen": streamed} {
		if strings.Contains(text, key) || !strings.Contains(text, secret.Placeholder) {
			t.Errorf("the %s holds:\n%s", name, text)
		}
	}
}

func TestAChatUndoesOneTurnAndDiffsAll(t *testing.T) {
	options, client := project(t, submit(edit("old", "new")), submit(edit("new", "newer")), modeltest.Say("Hello."))
	chat, err := OpenChat(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer chat.Close()
	send := func(text string) {
		err := chat.Send(t.Context(), Request{
			Input: Input{Text: text}, Inbox: func() []string { return nil }, Review: func(context.Context, []model.Call) error { return nil },
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	send("renew a.txt")
	send("once more")
	if diff, _, err := chat.Diff(t.Context()); err != nil || !strings.Contains(diff, "-old\n+newer\n") {
		t.Errorf("Diff = %q, %v", diff, err)
	}
	if _, err := chat.Undo(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	if got := testenv.Read(t, filepath.Join(options.Dir, "a.txt")); got != "new\n" {
		t.Errorf("undo left %q", got)
	}
	send("hello")
	if sent := fmt.Sprint(client.Requests()[2].Messages); !strings.Contains(sent, `undid your changes for "once more"`) {
		t.Errorf("the model was not told of the undo: %s", sent)
	}
}
