package subpath

import "testing"

func TestWithinAndRelAgree(t *testing.T) {
	for _, c := range []struct{ path, dir, name string }{
		{"/a/b", "/a", "b"},
		{"/a", "/a", "."},
		{"/a", "/", "a"},
		{"a/b", ".", "a/b"},
		{"/a/..b", "/a", "..b"},
		{"/ab", "/a", ""},
		{"/a", "/a/b", ""},
		{"a/b", "/a", ""},
	} {
		want := c.name != ""
		if got := Within(c.path, c.dir); got != want {
			t.Errorf("Within(%q, %q) = %v", c.path, c.dir, got)
		}
		if name, ok := Rel(c.dir, c.path); ok != want || ok && name != c.name {
			t.Errorf("Rel(%q, %q) = %q, %v", c.dir, c.path, name, ok)
		}
	}
}
