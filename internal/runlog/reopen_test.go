package runlog_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/runlog"
)

func TestReopenMendsOnlyTheLastLine(t *testing.T) {
	const whole = `{"type":"notice","text":"a"}`
	for name, c := range map[string]struct{ stored, want string }{
		"whole":        {whole + "\n", "a new"},
		"no line feed": {whole, "a new"},
		"cut off":      {whole + "\n" + whole[:9], "a new"},
		"damaged":      {whole[:9] + "\n" + whole + "\n", ""},
	} {
		path := filepath.Join(t.TempDir(), "run.jsonl")
		testenv.Write(t, path, c.stored)
		var log runlog.Log
		if _, err := log.Reopen(path); c.want == "" {
			if err == nil || testenv.Read(t, path) != c.stored {
				t.Errorf("%s: got %v, want an error and the file untouched", name, err)
			}
			continue
		}
		log.Notice("new")
		if err := log.Close(); err != nil {
			t.Fatal(err)
		}
		var got []string
		for event, err := range runlog.ReadFile(path) {
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			got = append(got, event.Text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALogHasOneWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	var first, second runlog.Log
	if err := first.Create(path); err != nil {
		t.Fatal(err)
	}
	if _, err := second.Reopen(path); !errors.Is(err, runlog.ErrInUse) {
		t.Errorf("got %v while the log is open, want ErrInUse", err)
	}
	err := first.Close()
	if err == nil {
		_, err = second.Reopen(path)
	}
	if err := errors.Join(err, second.Close()); err != nil {
		t.Error(err)
	}
}
