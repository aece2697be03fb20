package lsp

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/code/index"
	"twa/internal/config"
	"twa/internal/host/shell"
)

// In each project Box.size is defined on line 5 of the first file and used on
// line 4 of the second. Bag has a size too, and one error is there from the start.
type project struct {
	box, use string
	files    map[string]string
	old, new string // gives Box.size a parameter, and box a line more
}

var goProject = project{"box.go", "use.go", map[string]string{
	"go.mod": "module shop\n\ngo 1.22\n",
	"box.go": "package shop\n\ntype Box struct{}\n\nfunc (Box) size() int { return 1 }\n\ntype Bag struct{}\n\nfunc (Bag) size() int { return missing }\n",
	"use.go": "package shop\n\nfunc total(a Box, b Bag) int {\n\tn := len(\"😀😀😀😀😀\") + a.size()\n\treturn n + b.size()\n}\n",
}, "func (Box) size()", "\nfunc (Box) size(unit int)"}

var pythonProject = project{"box.py", "use.py", map[string]string{
	"box.py": "class Box:\n    \"\"\"A box.\"\"\"\n\n\n    def size(self): return 1\n\nclass Bag:\n    def size(self): return missing\n",
	"use.py": "from box import Bag, Box\n\ndef total(a: Box, b: Bag):\n    n = len(\"😀😀😀😀😀\") + a.size()\n    return n + b.size()\n",
}, "    def size(self): return 1", "\n    def size(self, unit): return 1"}

func navigate(t *testing.T, p project, wait time.Duration, servers ...config.LanguageServer) (n *Navigator, notices *[]string) {
	files := map[string]string{}
	for name, text := range p.files {
		files["my shop/"+name] = text
	}
	root := filepath.Join(testenv.Dir(t, files), "my shop")
	sh, err := shell.New(shell.Options{Dir: root})
	if err != nil {
		t.Fatal(err)
	}
	notices = new([]string)
	n = New(Options{
		Root: root, Index: index.Open(root, ""), Servers: servers, Wait: wait, Start: sh.Serve,
		Notice: func(text string) { *notices = append(*notices, text) },
	})
	t.Cleanup(n.Close)
	return n, notices
}

func TestRealServers(t *testing.T) {
	gopls, pyright := config.BuiltinLanguageServers()[0], config.BuiltinLanguageServers()[1]
	publishing := gopls
	publishing.Options = object{"diagnosticsDelay": "0s"}
	for name, c := range map[string]struct {
		project
		server config.LanguageServer
	}{"gopls": {goProject, gopls}, "gopls publishing": {goProject, publishing}, "pyright": {pythonProject, pyright}} {
		t.Run(name, func(t *testing.T) {
			testenv.Program(t, c.server.Command[0])
			n, notices := navigate(t, c.project, 3*time.Minute, c.server)
			expect := func(got []Place, exact bool, want Place) {
				t.Helper()
				if !exact || !slices.Equal(got, []Place{want}) {
					t.Errorf("got %v (exact: %v), want %v; %q", got, exact, want, *notices)
				}
			}
			found, exact := n.Definitions(t.Context(), c.use, 4, "size")
			expect(found, exact, Place{c.box, 5})
			found, exact = n.References(t.Context(), c.box, 5, "Box.size")
			expect(found, exact, Place{c.use, 4})

			testenv.Write(t, filepath.Join(n.Root, c.box), strings.Replace(c.files[c.box], c.old, c.new, 1))
			problems, late := n.Introduced(t.Context(), map[string]string{c.box: c.files[c.box]})
			if late || len(problems) != 1 || problems[0].Place != (Place{c.use, 4}) || !strings.Contains(strings.ToLower(problems[0].Message), "argument") {
				t.Errorf("the edit brought in %+v (late: %v)", problems, late)
			}
			found, exact = n.Definitions(t.Context(), c.use, 4, "size")
			expect(found, exact, Place{c.box, 6})
		})
	}
}

func TestTheIndexServesInPlaceOfAServer(t *testing.T) {
	for name, c := range map[string]struct {
		command    []string
		configured bool
		wait       time.Duration
		notice     string
	}{
		"not installed": {[]string{"no-such-server"}, false, time.Minute, ""},
		"misconfigured": {[]string{"no-such-server"}, true, time.Minute, "no-such-server"},
		"crashing":      {[]string{"sh", "-c", "echo out of memory >&2"}, true, time.Minute, "out of memory"},
		"silent":        {[]string{"sleep", "600"}, true, 20 * time.Millisecond, "3 times in a row"},
	} {
		t.Run(name, func(t *testing.T) {
			n, notices := navigate(t, pythonProject, c.wait, config.LanguageServer{Name: "s", Command: c.command, Extensions: []string{".py"}, Configured: c.configured})
			for range maxLate + 1 {
				if found, exact := n.References(t.Context(), "box.py", 5, "Box.size"); exact || fmt.Sprint(found) != "[{use.py 4} {use.py 5}]" {
					t.Fatalf("got %v (exact: %v)", found, exact)
				}
			}
			if problems, late := n.Introduced(t.Context(), map[string]string{"box.py": ""}); problems != nil || late {
				t.Errorf("got %v (late: %v)", problems, late)
			}
			if len(*notices) != min(len(c.notice), 1) || !strings.Contains(fmt.Sprint(*notices), c.notice) {
				t.Errorf("the notices are %q", *notices)
			}
		})
	}
}
