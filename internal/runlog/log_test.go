package runlog

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"twa/internal/model"
)

func TestAStoredLogGivesTheSameRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs", "a.jsonl")
	var log Log
	if err := log.Create(path); err != nil {
		t.Fatal(err)
	}
	live := Conversation{Name: Main}
	log.Listen(live.Apply)
	call := model.Call{ID: "1", Name: "bash", Args: json.RawMessage(`{"z":"a<b","a":12345678901234567890}`)}
	for _, event := range []Event{
		{Type: TypeOpen, Conversation: Main, Open: &Open{System: "s"}},
		{Type: TypeMessage, Conversation: Main, Message: &model.Message{Role: model.User, Text: "task"}},
		{Type: TypeMessage, Conversation: "side", Message: &model.Message{Role: model.User, Text: "other"}},
		{Type: TypeDelta, Conversation: Main, Text: "streamed"},
		{Type: TypeReply, Conversation: Main, Message: &model.Message{Role: model.Assistant, Calls: []model.Call{call}}},
	} {
		log.Append(event)
	}

	// The log is read while still open, as after a crash.
	stored, count := Conversation{Name: Main}, 0
	for event, err := range ReadFile(path) {
		if err != nil {
			t.Fatal(err)
		}
		stored.Apply(event)
		count++
	}
	if count != 4 || len(stored.Messages) != 2 || !reflect.DeepEqual(stored.Request(), live.Request()) {
		t.Errorf("%d events; stored %+v, live %+v", count, stored.Request(), live.Request())
	}
	if open := stored.Unanswered(); len(open) != 1 || open[0].ID != "1" {
		t.Errorf("unanswered = %v", open)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v", info.Mode())
	}
	if err := log.Close(); err != nil {
		t.Error(err)
	}
}

func TestReadingADamagedLog(t *testing.T) {
	const first = `{"type":"from-the-future"}` + "\n"
	for rest, want := range map[string]string{
		`{"type":"noti`:                          ErrCutOff.Error(),
		"not json\n":                             "invalid character",
		`{"type":"reply"}` + "\n":                "without its content",
		`{"type":"start","start":{"format":99}}`: "newer twa",
	} {
		var failure error
		sound := 0
		for _, err := range Read(strings.NewReader(first + rest)) {
			if failure = err; err == nil {
				sound++
			}
		}
		if sound != 1 || failure == nil || !strings.Contains(failure.Error(), "line 2: ") || !strings.Contains(failure.Error(), want) {
			t.Errorf("%s: %d events, then %v", rest, sound, failure)
		}
		if errors.Is(failure, ErrCutOff) != (want == ErrCutOff.Error()) {
			t.Errorf("%s: %v", rest, failure)
		}
	}
}
