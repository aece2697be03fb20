package script

import (
	"reflect"
	"testing"
)

func TestWithoutReading(t *testing.T) {
	for text, want := range map[string]string{
		"grep -q 'a + b' calc.py && python t.py":  ": && python t.py",
		"python t.py; ! grep -c old ./calc.py":    "python t.py; :",
		"cat calc.py | grep -q x && python t.py":  ": && python t.py",
		"git diff | grep -q x || exit 1":          ": || exit 1",
		"python calc.py | grep -q 5":              "python calc.py | grep -q 5",
		"grep -q x out.txt && cp calc.py copy.py": "grep -q x out.txt && cp calc.py copy.py",
	} {
		if got := WithoutReading(text, func(word string) bool { return word == "calc.py" }); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestWithoutEditing(t *testing.T) {
	for text, want := range map[string]string{
		"sed -i s/a/b/ calc.py && python t.py":      ": && python t.py",
		"cat >> calc.py <<E\nx\nE\npython calc.py":  "cat >> /dev/null <<E\nx\nE\npython calc.py",
		"sed >calc.py s/a/b/ calc.py; python t.py":  ":; python t.py",
		"sed -i s/a/b/ t.py; python t.py < calc.py": "sed -i s/a/b/ t.py; python t.py < calc.py",
	} {
		if got := WithoutEditing(text, func(word string) bool { return word == "calc.py" }); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestExtendVariable(t *testing.T) {
	const text = "export P=a; P='b c' x; env P=d y; python -c 'f(P=1)'; export P"
	if got, want := ExtendVariable(text, "P", ":$Q"), "export P=a:$Q; P='b c':$Q x; env P=d:$Q y; python -c 'f(P=1)'; export P"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCalls(t *testing.T) {
	got := Calls("export A=1 B=$(id)\nC=\"$PWD/x\" pytest -m 'not slow' $MORE && echo done")
	want := []Call{
		{[]string{"A=1", `C="$PWD/x"`}, []string{"pytest", "-m", "not slow"}},
		{[]string{"A=1"}, []string{"echo", "done"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
