package syntax

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// samples returns the text of each sample by the file name that it stands for.
func samples(t testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/sample.*.txt")
	texts := map[string][]byte{}
	for _, path := range paths {
		texts[strings.TrimSuffix(filepath.Base(path), ".txt")] = []byte(testenv.Read(t, path))
	}
	return texts
}

func sample(t *testing.T, name string) (*File, []byte) {
	text := samples(t)[name]
	return Parse(name, text), text
}

func facts(name string, text []byte) string {
	var out strings.Builder
	file := Parse(name, text)
	for _, imp := range file.Imports {
		fmt.Fprintf(&out, "import %s %s %v", Range{imp.Start, imp.End}, imp.Module, imp.Names)
		if imp.Local {
			out.WriteString(" local")
		}
		out.WriteString("\n")
	}
	for _, d := range file.Definitions {
		fmt.Fprintf(&out, "%s %s %s, header %s", d.Kind, d.Name, Range{d.Start, d.End}, Range{d.Line, d.HeaderEnd})
		if d.Doc != (Range{}) {
			fmt.Fprintf(&out, ", doc %s", d.Doc)
		}
		out.WriteString("\n")
	}
	for _, r := range References(name, text) {
		if r.Call {
			caller, _ := file.Enclosing(r.Line)
			fmt.Fprintf(&out, "%s calls %s\n", caller.Name, r.Name)
		}
	}
	return out.String()
}

func TestEveryLanguage(t *testing.T) {
	seen := map[string]bool{}
	for name, text := range samples(t) {
		file := Parse(name, text)
		seen[file.Language] = true
		testenv.Golden(t, name+".golden", facts(name, text)+"\n"+file.Outline(text, "", 0))

		windows := []byte("\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n"))
		if got, want := facts(name, windows), facts(name, text); got != want {
			t.Errorf("%s with CRLF and a byte order mark gives\n%s\nwant\n%s", name, got, want)
		}
	}
	if len(seen) != len(languages) {
		t.Errorf("the samples cover %d of %d languages", len(seen), len(languages))
	}
}

func TestByteRanges(t *testing.T) {
	for _, test := range []struct{ file, name, prefix, suffix string }{
		{"sample.py", "top", "@property", "[-1]"},
		{"sample.js", "measure", "export const", "};"},
		{"sample.js", "LOW", "LOW", "1"},
		{"sample.js", "HIGH", "HIGH", "2;"},
		{"sample.ts", "push", "@logged", "}"},
		{"sample.rs", "Stack", "#[derive", "}"},
		{"sample.cpp", "Stack", "template", "};"},
		{"sample.go", "ID", "type ID", "string"},
	} {
		file, text := sample(t, test.file)
		d := file.Find(test.name)[0]
		if got := string(text[d.StartByte:d.EndByte]); !strings.HasPrefix(got, test.prefix) || !strings.HasSuffix(got, test.suffix) {
			t.Errorf("%s in %s is %q", test.name, test.file, got)
		}
	}
}

func TestFind(t *testing.T) {
	for _, test := range []struct {
		file, name string
		lines      []int
	}{
		{"sample.py", "push", []int{32}},
		{"sample.py", "Stack.push()", []int{32}},
		{"sample.py", "push.fits", []int{37}},
		{"sample.py", "ush", nil},
		{"sample.py", "Queue.push", nil},
		{"sample.py", "", nil},
		{"sample.go", "(*Stack).Push", []int{26}},
		{"sample.java", "Stack#push", []int{14, 19}},
		{"sample.java", "Stack", []int{8}},
		{"sample.java", "size", []int{21}},
		{"sample.rs", "Stack", []int{8}},
		{"sample.rs", "Stack::<T>::push", []int{15}},
		{"sample.cpp", "Stack<T>::push", []int{17}},
		{"sample.cpp", "Queue::operator<", []int{22}},
		{"sample.js", "Queue.prototype.shift", []int{19}},
		{"sample.js", "Stack.#grow", []int{9}},
		{"sample.rb", "Store::Stack#<=>", []int{16}},
		{"sample.php", "Stack->push", []int{14}},
	} {
		file, _ := sample(t, test.file)
		var lines []int
		for _, d := range file.Find(test.name) {
			lines = append(lines, d.Line)
		}
		if !reflect.DeepEqual(lines, test.lines) {
			t.Errorf("%q in %s is at lines %v, want %v", test.name, test.file, lines, test.lines)
		}
	}
}

func TestFindTellsTheCallOperatorFromACall(t *testing.T) {
	for path, text := range map[string]string{
		"a.cpp": "struct Hash { int operator()(int n) { return n; } };",
		"a.py":  "class Hash:\n    def operator(self): pass\n",
	} {
		if found := Parse(path, []byte(text)).Find("Hash::operator()"); len(found) != 1 {
			t.Errorf("%s: found %v", path, found)
		}
	}
}

func TestEnclosing(t *testing.T) {
	file, _ := sample(t, "sample.py")
	for line, want := range map[int]string{0: "", 2: "", 8: "LIMIT", 15: "Stack", 25: "Stack.top", 31: "Stack", 38: "Stack.push.fits", 39: "Stack.push", 40: "", 99: ""} {
		if d, ok := file.Enclosing(line); d.Name != want || ok != (want != "") {
			t.Errorf("line %d is in %q, want %q", line, d.Name, want)
		}
	}
}

func TestReferencesSkipCommentsAndDefinitions(t *testing.T) {
	got := References("a.py", []byte("def f():\n    # g\n    return g(LIMIT, 'f')\n"))
	if want := []Reference{{"g", 3, true}, {"LIMIT", 3, false}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOutlineShrinks(t *testing.T) {
	file, text := sample(t, "sample.py")
	var out strings.Builder
	for _, limit := range []int{130, 75} {
		outline := file.Outline(text, "", limit)
		if len(outline) > limit {
			t.Errorf("%d bytes with a limit of %d", len(outline), limit)
		}
		out.WriteString(outline + "\n")
	}
	out.WriteString(file.Outline(text, "Stack", 0) + "\n")
	text = []byte(strings.Repeat("def f(): pass\n", 1000))
	out.WriteString(Parse("a.py", text).Outline(text, "", 60))
	testenv.Golden(t, "outlines.golden", out.String())
}

func TestLanguageOfFile(t *testing.T) {
	for _, test := range []struct{ path, text, want string }{
		{"a/B.PY", "", "python"},
		{"bin/tool", "#!/usr/bin/env -S python3.12 -u\n", "python"},
		{"bin/tool", "#!/bin/sh\n", ""},
		{"bin/python", "", ""},
		{"Rakefile", "", "ruby"},
		{"a.h", "int f(void);\n", "c"},
		{"a.h", "#pragma once\nnamespace a {}\n", "cpp"},
		{"notes.txt", "def f(): pass\n", ""},
	} {
		if got := Parse(test.path, []byte(test.text)).Language; got != test.want {
			t.Errorf("%s holding %q is %q, want %q", test.path, test.text, got, test.want)
		}
	}
}

func TestAwkwardInputIsBounded(t *testing.T) {
	const first = "def first(): pass\n"
	var stairs strings.Builder
	for i := range 600 {
		stairs.WriteString(strings.Repeat(" ", i) + "if 'x':\n")
	}
	for _, test := range []struct {
		name, text, partial string
		found               bool
	}{
		{"huge", first + strings.Repeat("'"+strings.Repeat("x", 500)+"'\n", 5000), "larger than 2 MiB", true},
		{"commented out", first + strings.Repeat("# "+strings.Repeat("x", 500)+"\n", 3000), "too slow", true},
		{"binary", first + "\x00\x01", "binary", false},
		{"minified", first + strings.Repeat("a=1;", 1<<20), "minified", false},
		{"indented", first + stairs.String(), "nested too deeply", true},
		{"bracketed", first + "x = " + strings.Repeat("[\n", 20000) + strings.Repeat("]\n", 20000), "", true},
		{"broken", first + "def ((( \xff\xfe class\n", "", true},
	} {
		file := Parse("a.py", []byte(test.text))
		if !strings.Contains(file.Partial, test.partial) || (len(file.Find("first")) == 1) != test.found {
			t.Errorf("%s: partial %q with %d definitions", test.name, file.Partial, len(file.Definitions))
		}
	}
}

func TestDefinitionsOfCAmongMacros(t *testing.T) {
	for text, want := range map[string]string{
		"LIB_BEGIN_NAMESPACE\n\ntemplate <typename T> struct box { int get(); };": "box=template <typename T> struct box { int get(); }; box.get=int get();",
		"LIB_BEGIN_NAMESPACE\nnamespace detail { int n; }\nLIB_END_NAMESPACE\n":   "detail=namespace detail { int n; } detail.n=int n;",
		"class LIB_API box : base { int get(); };":                                "box=class LIB_API box : base { int get(); }; box.get=int get();",
		"LIB_API LIB_INLINE std::string name() { return s; }":                     "name=LIB_API LIB_INLINE std::string name() { return s; }",
		"RESULT_TYPE\nopen() { return 0; }":                                       "open=RESULT_TYPE\nopen() { return 0; }",
		"SIZE_TYPE const *sizes() { return 0; }":                                  "sizes=SIZE_TYPE const *sizes() { return 0; }",
		"typedef struct node { int n; } node;":                                    "node=typedef struct node { int n; } node;",
	} {
		var got []string
		for _, d := range Parse("a.cpp", []byte(text)).Definitions {
			got = append(got, d.Name+"="+text[d.StartByte:d.EndByte])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOutlineOfAwkwardHeaders(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.py", "\uFEFFdef first():\n    pass\n", "1-2 def first()\n"},
		{"a.c", "typedef struct {\n  int x;\n} point;\n", "1-3 typedef {…} point\n"},
		{"a.c", "typedef struct node {\n  int x;\n} node;\n", "1-3 typedef struct node\n"},
	} {
		if got := Parse(c.file, []byte(c.text)).Outline([]byte(c.text), "", 0); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestLongHeredocDoesNotAbort(t *testing.T) {
	long := strings.Repeat("A", 300)
	for _, code := range []string{"x = <<~" + long, `out <<"` + long + `"`, "f(" + strings.Repeat("<<ABC, ", 400) + ")"} {
		if file := Parse("a.rb", []byte("def first; end\n"+code+"\nx\n")); len(file.Find("first")) != 1 {
			t.Errorf("%.20s: %+v", code, file)
		}
	}
}

func FuzzParse(f *testing.F) {
	for name, text := range samples(f) {
		f.Add(filepath.Ext(name), text)
	}
	f.Fuzz(func(t *testing.T, extension string, text []byte) {
		file := Parse("a"+extension, text)
		for i, d := range file.Definitions {
			ordered := 1 <= d.Start && d.Start <= d.Line && d.Line <= d.HeaderEnd && d.HeaderEnd <= d.End
			if !ordered || d.StartByte >= d.EndByte || d.EndByte > len(text) || d.Parent >= i {
				t.Errorf("inconsistent: %+v", d)
			}
		}
		file.Outline(text, "", 100)
		References("a"+extension, text)
		Introduced("a"+extension, text[:len(text)/2], text)
	})
}

// BenchmarkParse reads the file that TWA_BENCH_FILE names, or else a sample.
func BenchmarkParse(b *testing.B) {
	name, text := "sample.py", []byte(strings.Repeat(string(samples(b)["sample.py"]), 100))
	if path := os.Getenv("TWA_BENCH_FILE"); path != "" {
		name, text = path, []byte(testenv.Read(b, path))
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Parse(name, text)
	}
}
