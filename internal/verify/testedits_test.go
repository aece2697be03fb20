package verify

import (
	"fmt"
	"strings"
	"testing"
)

func TestTestEdits(t *testing.T) {
	const (
		python = "class T(TestCase):\n    def test_a(self):\n        x = 1\n        assert x\n\n    def test_b(self):\n        assert 2\n"
		golang = "func TestA(t *testing.T) {\n\tcheck(t)\n}\n"
		rust   = "fn a() {}\n#[test]\nfn sums() {\n    assert!(a());\n}\n"
		js     = "it('adds up', () => {\n  expect(1).toBe(1)\n})\n"
	)
	for _, c := range []struct{ text, old, replacement, want string }{
		{python, "assert x\n", "assert x\n        assert x < 2\n", "{[] [] []}"},
		{python, "    def test_b", "    def test_new(self):\n        pass\n\n    def test_b", "{[] [] []}"},
		{python, "assert x", "pass", "{[] [] [f::test_a]}"},
		{python, "x = 1", "return\n        x = 1", "{[] [] [f::test_a]}"},
		{python, "def test_b", "def b", "{[f::test_b] [] []}"},
		{python, "    def test_b", "    @skip('later')\n    def test_b", "{[] [f::test_b] []}"},
		{python, "class T", "@unittest.skip('later')\nclass T", "{[] [f] []}"},
		{golang, "\tcheck", "\tt.Skip()\n\tcheck", "{[] [f::TestA] []}"},
		{rust, "fn a() {}", "fn a() -> bool { true }", "{[] [] []}"},
		{rust, "#[test]", "#[test]\n#[ignore]", "{[] [f::sums] []}"},
		{js, "it(", "it.skip(", "{[] [f::adds up] []}"},
	} {
		var edits testEdits
		edits.compare(change{path: "f", before: c.text, after: strings.Replace(c.text, c.old, c.replacement, 1)}, func(string) bool { return false })
		if got := fmt.Sprint(edits); got != c.want {
			t.Errorf("%q -> %q: %s, want %s", c.old, c.replacement, got, c.want)
		}
	}
}

func TestSettingsThatSelectTests(t *testing.T) {
	for c, want := range map[change]bool{
		{path: "pytest.ini", after: "addopts = --deselect t.py::test_a"}:                         true,
		{path: "a/pyproject.toml", after: `addopts = ["-m", "not slow"]`}:                        true,
		{path: "conftest.py", before: "collect_ignore = []", after: "collect_ignore = ['t.py']"}: true,
		{path: "package.json", after: `"testPathIgnorePatterns": ["a"]`}:                         true,
		{path: "tox.ini", before: "testpaths = t\n", after: "testpaths = t\npythonpath = src\n"}: false,
		{path: "tox.ini", after: "commands = python -m pytest"}:                                  false,
		{path: "cli.py", after: `add_argument("--ignore")`}:                                      false,
	} {
		if c.selectsTests() != want {
			t.Errorf("%+v: want %v", c, want)
		}
	}
}
