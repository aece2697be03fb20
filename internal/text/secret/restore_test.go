package secret

import (
	"strings"
	"testing"
)

func TestRestore(t *testing.T) {
	values := strings.NewReplacer("ONE", "a"+noise, "TWO", "b"+noise, "THREE", "c"+noise, "?", Placeholder)
	file := values.Replace("[dev]\r\ntoken = ONE\r\n[prod]\r\ntoken = TWO\r\napi_key = THREE\r\nshown = ?\r\n")
	for _, c := range [][4]string{ // old and new as written, then as meant
		{"api_key = ?\nshown = ?", "# api_key = ?\nshown = ?", "api_key = THREE\nshown = ?", "# api_key = THREE\nshown = ?"},
		{"[prod]\ntoken = ?", "[live]\ntoken = \"?\"", "[prod]\ntoken = TWO", "[live]\ntoken = \"TWO\""},
		{"token = ?\n[prod]", "", "token = ONE\n[prod]", ""},
		{"api_key = ?", "renamed = ?", "api_key = THREE", "renamed = THREE"},
		{"", "api_key=?\n[prod]\ntoken = ?\n[dev]\ntoken = ?", "", "api_key=THREE\n[prod]\ntoken = TWO\n[dev]\ntoken = ONE"},
		{"token = ?", "x", "refused"},
		{"[dev]", "[dev]\ncopy = ?", "refused"},
		{"", "other = ?", "refused"},
	} {
		old, repl, err := New().Restore(file, values.Replace(c[0]), values.Replace(c[1]))
		if err != nil {
			old = "refused"
		}
		if old != values.Replace(c[2]) || repl != values.Replace(c[3]) {
			t.Errorf("%q to %q: got %q to %q", c[0], c[1], old, repl)
		}
	}
}

func TestRestoreAPrivateKey(t *testing.T) {
	file, shown := expand("a\nBEGIN\n«LINEa»\n«LINEb»\n«LINEc»\nEND\n")
	if _, got, err := New().Restore(file, "", "b"+shown[1:]); got != "b"+file[1:] {
		t.Errorf("got %q, %v", got, err)
	}
}
