package swebench

import (
	"reflect"
	"testing"
)

func TestWhiteSpaceAtTheEndsOfAFieldIsMended(t *testing.T) {
	file := fileWith(t, `{"instance_id":"a ","repo":" o/r","version":"1.0 ","base_commit":" abc\n","problem_statement":"p",`+
		`"patch":"+fix","test_patch":"+test","model_patch":"+try"}`)
	want := []Instance{{ID: "a", Repo: "o/r", Version: "1.0", Commit: "abc", Statement: "p", Patch: "+fix\n", TestPatch: "+test\n"}}
	if got, skipped, err := Load(file); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v, %v", got, skipped, err)
	}
	if got, _, err := LoadPredictions(file); err != nil || got["a"] != "+try" {
		t.Errorf("%q, %v", got, err)
	}
}
