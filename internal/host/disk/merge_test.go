package disk

import (
	"strings"
	"testing"
)

func TestMerge(t *testing.T) {
	file := func(letters string) State {
		return State{Exists: true, Mode: 0o644, Data: strings.Join(strings.Split(letters+"\x01", ""), "\n")}
	}
	for _, c := range []struct{ to, onto, want string }{
		{"aBcdef", "abcdEf", "aBcdEf"},
		{"Xabcdef", "abcdefY", "XabcdefY"},
		{"cdef", "abcdXYef", "cdXYef"},
		{"aBcdef", "aBcdEf", "aBcdEf"},
		{"aBcdef", "aXcdef", ""},
		{"aBcdef", "abCdef", ""},
		{"abXcdef", "abYcdef", ""},
		{"af", "abcXdef", ""},
	} {
		if got, ok := Merge(file("abcdef"), file(c.to), file(c.onto)); ok != (c.want != "") || ok && got != file(c.want) {
			t.Errorf("%s onto %s: %q, %v", c.to, c.onto, got.Data, ok)
		}
	}
}
