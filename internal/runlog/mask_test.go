package runlog

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/text/secret"
)

const (
	plainKey  = "sk-0123456789abcdef"
	quotedKey = `pass"word\0123456789`
)

func TestNoEventStoresASecret(t *testing.T) {
	log, path := New(secret.New(plainKey, quotedKey)), filepath.Join(t.TempDir(), "log")
	if err := log.Create(path); err != nil {
		t.Fatal(err)
	}
	args, _ := json.Marshal(map[string]string{"a": plainKey, "b": quotedKey})
	call := model.Call{Name: "bash", Args: args}
	checks := []Check{{Command: plainKey, Failures: []string{plainKey}}}
	for _, event := range []Event{
		{Type: TypeStart, Start: &Start{Task: plainKey, Verify: []string{plainKey}}},
		{Type: TypeOpen, Open: &Open{System: plainKey}},
		{Type: TypeReply, Message: &model.Message{Text: plainKey, Calls: []model.Call{call}, Native: &model.Native{Data: args}}},
		{Type: TypeCall, Call: &call},
		{Type: TypeResult, Message: &model.Message{Text: quotedKey}, Outcome: &Outcome{Diff: plainKey}},
		{Type: TypeVerify, Verification: &Verification{Checks: checks}},
		{Type: TypeNotice, Text: plainKey},
		{Type: TypeEnd, End: &End{Answer: plainKey}},
	} {
		log.Append(event)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	stored := testenv.Read(t, path)
	if strings.Contains(stored, "0123456789") || strings.Contains(stored, "native") || strings.Count(stored, secret.Placeholder) != 14 {
		t.Errorf("the log holds:\n%s", stored)
	}
	if checks[0].Failures[0] != plainKey || !strings.Contains(string(call.Args), plainKey) {
		t.Error("the caller's values were changed")
	}
}

func TestMaskingLeavesAllElseByteForByte(t *testing.T) {
	const args = `{ "z": "\u00e9 <\/b>",  "a": 1.50 }`
	log := New(secret.New(plainKey))
	reply := log.Record(Event{Type: TypeReply, Message: &model.Message{
		Calls: []model.Call{{Args: []byte(args)}}, Native: &model.Native{Data: []byte(args)},
	}}).Message
	if string(reply.Calls[0].Args) != args || reply.Native == nil || string(reply.Native.Data) != args {
		t.Errorf("logged %+v", reply)
	}
	if start := log.Record(Event{Type: TypeStart, Start: &Start{Workspace: "/" + plainKey}}).Start; start.Workspace != "/"+plainKey {
		t.Errorf("a resume could not find the workspace %s", start.Workspace)
	}
}

func TestAStreamedSecretIsMaskedWhereverItIsCut(t *testing.T) {
	const text = "use " + plainKey + " or sk-01"
	for cut := range len(text) {
		log, shown := New(secret.New(plainKey)), ""
		log.Listen(func(event Event) { shown += event.Text })
		log.Append(Event{Type: TypeDelta, Conversation: Main, Text: text[:cut]})
		log.Waiting("")
		log.Append(Event{Type: TypeDelta, Conversation: Main, Text: text[cut:]})
		log.Append(Event{Type: TypeReply, Conversation: Main, Message: &model.Message{}, Text: "."})
		if want := "use [secret] or sk-01."; shown != want {
			t.Errorf("cut at %d shows %q, want %q", cut, shown, want)
		}
	}
}

func TestAGuessNeverAltersWhatTheModelWrote(t *testing.T) {
	madeUp, found := "ghp_"+strings.Repeat("Ab1", 12), "gho_"+strings.Repeat("Ab1", 12)
	log, args := New(secret.New()), []byte(`{"new":"`+madeUp+`"}`)
	reply := log.Record(Event{Type: TypeReply, Message: &model.Message{
		Calls: []model.Call{{Args: args}}, Native: &model.Native{Data: []byte(`{"signature":"x-` + found + `"}`)},
	}}).Message
	if reply.Native == nil || string(reply.Calls[0].Args) != string(args) {
		t.Errorf("logged %+v", reply)
	}
	result := log.Record(Event{Type: TypeResult, Message: &model.Message{Text: madeUp + " " + found}}).Message
	if result.Text != madeUp+" [secret]" {
		t.Errorf("the model is shown %q", result.Text)
	}
}
