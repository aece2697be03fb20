package swebench

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"twa/internal/base/testenv"
)

func parquetOf[Row any](t *testing.T, row Row) string {
	var data bytes.Buffer
	if err := parquet.Write(&data, []Row{row}, parquet.Compression(&parquet.Snappy)); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

type columns struct {
	ID        string `parquet:"instance_id"`
	Repo      string `parquet:"repo"`
	Version   string `parquet:"version"`
	Commit    string `parquet:"base_commit"`
	Statement string `parquet:"problem_statement"`
}

func fileWith(t *testing.T, text string) string {
	return filepath.Join(testenv.Dir(t, map[string]string{"set": text}), "set")
}

func TestLoadReadsEveryLayout(t *testing.T) {
	const fields = `"repo":"o/r","base_commit":"abc","problem_statement":"It broke","version":3.10,`
	const row = `{"instance_id":"o__r-1",` + fields + `"FAIL_TO_PASS":"[\"a\", \"b\"]","PASS_TO_PASS":null,"extra":[1]}`
	common := columns{"o__r-1", "o/r", "3.10", "abc", "It broke"}
	want := []Instance{{ID: "o__r-1", Repo: "o/r", Version: "3.10", Commit: "abc", Statement: "It broke", FailToPass: Names{"a", "b"}}}
	for name, text := range map[string]string{
		"lines":   "\ufeff" + row + "\r\n\r\n",
		"UTF-16":  "\xff\xfe" + strings.Join(strings.Split(row, ""), "\x00") + "\x00",
		"wrapped": `{"count":1,"instances":[` + row + `]}`,
		"pandas": `{"instance_id":{"0":"o__r-1"},"repo":{"0":"o/r"},"base_commit":{"0":"abc"},"problem_statement":{"0":"It broke"},
			"version":{"0":"3.10"},"FAIL_TO_PASS":{"0":["a","b"]}}`,
		"array": "[\n" + row + "\n]",
		"by id": `{"o__r-1":{` + fields + `"FAIL_TO_PASS":["a","b"]}}`,
		"Parquet": parquetOf(t, struct {
			columns
			Tests string `parquet:"FAIL_TO_PASS"`
		}{common, `["a","b"]`}),
		"Parquet with lists": parquetOf(t, struct {
			columns
			Tests []string `parquet:"FAIL_TO_PASS,list"`
		}{common, []string{"a", "b"}}),
	} {
		if got, skipped, err := Load(fileWith(t, text)); err != nil || len(skipped) > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v, %v", name, got, skipped, err)
		}
	}
}

func TestLoadNamesAndSkipsBadRows(t *testing.T) {
	const good = `{"instance_id":"ok","repo":"o/r","base_commit":"c","problem_statement":"p"}`
	got, skipped, err := Load(fileWith(t, strings.Join([]string{
		`{"instance_id":"half`, good, good, `{"instance_id":"bare"}`, strings.Replace(good, "ok", "../up", 1), strings.Replace(good, `"ok"`, `"x","FAIL_TO_PASS":"a, b"`, 1),
		strings.Replace(good, `"ok"`, "\"latin\",\"patch\":\"caf\xe9\"", 1),
	}, "\n")))
	if err != nil || len(got) != 1 || len(skipped) != 6 {
		t.Fatal(got, skipped, err)
	}
	for i, want := range []string{"row 1", "row 3 ok: an earlier row", "row 4 bare: repo is missing", "cannot name a folder", "lists of names", "latin: it is not UTF-8"} {
		if !strings.Contains(skipped[i].Error(), want) {
			t.Errorf("%v lacks %q", skipped[i], want)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "id,repo\n": "not JSON", "[{": "EOF", "PAR1 cut off": "set: ", "[\n" + good + ",\n]": "line 3", "{\n\"a\": 1,\n}": "line 3",
	} {
		if _, _, err := Load(fileWith(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestLoadPredictions(t *testing.T) {
	for _, text := range []string{
		`{"instance_id":"a","model_patch":"p"}` + "\n" + `{"instance_id":"b","model_patch":null}`,
		"{\r\"instance_id\":\"a\",\n\"model_patch\":\"p\"\n}\r" + `{"instance_id":"b","model_patch":null}`,
		`{"instance_id":"a","model_patch":"p"}` + "\n{cut\n" + `{"instance_id":"c"}` + "\n" + `{"instance_id":"b","model_patch":null}`,
		`{"a":{"model_patch":"p"},"b":{"instance_id":"b","model_patch":""}}`,
	} {
		if got, _, err := LoadPredictions(fileWith(t, text)); err != nil || !reflect.DeepEqual(got, map[string]string{"a": "p", "b": ""}) {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
	if _, _, err := LoadPredictions(fileWith(t, `{"instance_id":"a","patch":"p"}`)); err == nil {
		t.Error("an instance passed for a prediction")
	}
}

func TestFetchDownloadsOnceAndKeepsNoRubbish(t *testing.T) {
	answers := []string{"<html>log in</html>", parquetOf(t, columns{"id", "o/r", "1", "c", "p"})}
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "SWE-bench_Lite") || len(answers) == 0 {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, answers[0])
		answers = answers[1:]
	}))
	defer hub.Close()
	cache := t.TempDir()
	for _, name := range []string{"verified", "lite"} {
		if _, err := Fetch(t.Context(), name, hub.URL, cache); err == nil || !strings.Contains(err.Error(), "HF_ENDPOINT") {
			t.Fatalf("%s: after a bad answer: %v", name, err)
		}
	}
	for range 2 {
		path, err := Fetch(t.Context(), "Lite", hub.URL, cache)
		if got, _, _ := Load(path); err != nil || len(got) != 1 {
			t.Fatal(got, err)
		}
	}
}

func TestRecipesLayer(t *testing.T) {
	recipes, err := LoadRecipes("", fileWith(t, "Django/Django: {pythonpath: [/x], env: {A: a}}\ndjango/django@3.0: {env: {LANG: C}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	got := recipes.For(Instance{Repo: "django/django", Version: "3.0"})
	if got.Log != "django" || !slices.Equal(got.PythonPath, []string{".", "src", "/x"}) || got.Env["A"] != "a" || got.Env["LANG"] != "C" {
		t.Errorf("recipe = %+v", got)
	}
	for text, want := range map[string]string{"o/r: {pyhton: x}": "pyhton", "o/r: {log: junit}": "junit", "o/r: {python: ./absent}": "absent"} {
		if _, err := LoadRecipes("", fileWith(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestCommandsNameThePatchedTests(t *testing.T) {
	const patch = "diff --git a/tests/app/test_a.py b/tests/app/test_a.py\n--- a/tests/app/test_a.py\n+++ b/tests/app/test_a.py\n@@ -1 +1 @@\n--- a/comment.sql\n+x\n" +
		"diff --git a/tests/app/data file.txt b/tests/app/data file.txt\nnew file mode 100644\n" +
		"diff --git a/old_test.go b/pkg/new_test.go\nrename from old_test.go\nrename to pkg/new_test.go\n"
	files := patchedFiles(patch)
	if want := []string{"tests/app/test_a.py", "tests/app/data file.txt", "old_test.go", "pkg/new_test.go"}; !slices.Equal(files, want) {
		t.Fatalf("files = %q", files)
	}
	in := Instance{FailToPass: Names{"t/a b.py::test[x::y]"}, PassToPass: Names{"t/a b.py::test_z", "inner.py::test_y"}}
	exists := func(file string) bool { return file != "inner.py" }
	for name, want := range map[string]string{"django": "app.test_a", "sympy": "tests/app/test_a.py", "pytest": "'t/a b.py'", "go": "./. ./pkg"} {
		if r, _ := runnerNamed(name); r.command("{tests}", in, files, exists) != want {
			t.Errorf("%s: %s", name, r.command("{tests}", in, files, exists))
		}
	}
}

// TestOfficialRules has a script print the log, so that each outcome can be chosen.
func TestOfficialRules(t *testing.T) {
	repo := testenv.Repo(t, map[string]string{"log.txt": "old\n"})
	in := Instance{
		ID: "x", Repo: "o/r", Commit: "HEAD", FailToPass: Names{"t.py::new"}, PassToPass: Names{"t.py::old"},
		TestPatch: "--- a/log.txt\n+++ b/log.txt\n@@ -1 +1 @@\n-old\n+hidden\n", LogFormat: "pytest",
	}
	const editsTheTest = "--- a/log.txt\n+++ b/log.txt\n@@ -1 +1 @@\n-old\n+agent\n"
	for _, c := range []struct {
		fresh, old, patch string
		want              bool
	}{
		{"PASSED", "PASSED", editsTheTest, true},
		{"XFAIL", "SKIPPED", "", true},
		{"SKIPPED", "PASSED", "", false},
		{"PASSED", "FAILED", "", false},
		{"PASSED", "absent", "", false},
		{"PASSED", "PASSED", "--- a/nothing\n+++ b/nothing\n@@ -1 +1 @@\n-a\n+b\n", false},
	} {
		in.TestCommand = "grep -q hidden log.txt && echo t.py::new " + c.fresh + " && echo t.py::old " + c.old
		task := NewTask(in, Options{Repos: repo})
		if grade, err := task.Grade(t.Context(), c.patch, io.Discard); err != nil || grade.Passed != c.want {
			t.Errorf("%+v: %+v, %v", c, grade, err)
		}
	}
}
