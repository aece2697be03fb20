package config

import (
	"fmt"
	"strings"
	"testing"
)

// numbered repeats a format, which may use the repeat's number and the next.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1), "_", strings.Repeat(" ", i%200)).Replace(format))
	}
	return text.String()
}

func TestYAMLIsReadUpToEachLimitAndNoFurther(t *testing.T) {
	for _, test := range []struct {
		limit int
		text  func(n int) string
		want  string
	}{
		{100, func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }, ":1: nested over 100 levels deep"},
		{100, func(n int) string { return strings.Repeat("{a: ", n) + "1" + strings.Repeat("}", n) }, ":1: nested over 100"},
		{100, func(n int) string { return strings.Repeat("- ", n) + "a" }, ":1: nested over 100"},
		{100, func(n int) string { return numbered("_a:\n", n) }, ":101: nested over 100"},
		{5000, func(n int) string { return numbered("k#:\n- a: 1\n  b: 2\n", n) }, ":15001: a mapping has over 5000 keys"},
		{50000, func(n int) string { return "a:\n" + numbered("- k: #\n", n) }, ":50002: a list has over 50000 items"},
		{1024, func(n int) string { return strings.Repeat("k", n) + ": 1" }, ":1: a key is over 1024 bytes"},
		{5, func(n int) string {
			return "k0: &a0 x\n" + numbered("k+: &a+ ["+strings.Repeat("*a#, ", 9)+"*a#]\n", n)
		}, ":7: k6: the file's aliases expand to over 64 MiB"},
		{63, func(n int) string {
			return "- &a {k: " + strings.Repeat("x", 1<<20) + "}\n" + strings.Repeat("- <<: *a\n", n)
		}, ":65: <<: the file's aliases expand"},
	} {
		if _, err := ParseDocument("f", []byte(test.text(test.limit))); err != nil {
			t.Errorf("at the limit of %q: %v", test.want, err)
		}
		_, err := ParseDocument("f", []byte(test.text(test.limit+1)))
		wantError(t, err, "f"+test.want)
	}
}
