package blocks

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const block = "<<<<<<< SEARCH\n  a + b\n=======\n  a * b\n>>>>>>> REPLACE\n"

func markdown(text string) string { return strings.ReplaceAll(text, "'''", "```") }

func TestWaysToWriteOneEdit(t *testing.T) {
	for _, text := range []string{
		"src/m.py\n" + block,
		"It adds.\n\n### `src/m.py`\n\n'''python\n" + block + "'''\nDone.",
		"'''python\n# src/m.py\n" + block + "'''",
		"'''python:src/m.py\n" + block + "'''",
		"**File: src/m.py**\n" + block,
		"So I would change this in `src/m.py`:\n" + block,
		"src/m.py:10-12 Shape.area\n" + block,
		"<<<< search src/m.py\n  a + b\n=====\n  a * b\n>>>> replace",
		"src/m.py\n<<<<<<< ORIGINAL\n'''\n  a + b\n'''\n=======\n'''py\n  a * b\n'''\n>>>>>>> UPDATED\n",
		"src/m.py\n'''\n<<<<<<< SEARCH\n  a + b\n=======\n  a * b\n'''\n",
		strings.ReplaceAll("src/m.py\n"+block, "\n", "\r\n"),
	} {
		reply := Parse(markdown(text))
		if len(reply.Edits) != 1 || len(reply.Fenced) > 0 || strings.ContainsAny(reply.Prose, "<=>") {
			t.Errorf("%q gives %+v", text, reply)
		} else if e := reply.Edits[0]; e.Path != "src/m.py" || e.Old != "  a + b\n" || e.New != "  a * b\n" || e.Err != nil {
			t.Errorf("%q gives %+v", text, e)
		}
	}
}

func TestSeveralBlocks(t *testing.T) {
	first := "a.py\n" + block
	text := markdown("Why.\n" + first + "The same goes for what is in self.area\n" + block +
		"docs/new.rst\n<<<<<<< SEARCH\n\n=======\nTitle\n=====\n>>> new\n>>>>>>> REPLACE\n'''Bash\nmake\n'''\n")
	reply := Parse(text)
	if len(reply.Edits) != 3 {
		t.Fatalf("got %+v", reply)
	}
	if e := reply.Edits[0]; text[e.Start:e.End] != first || reply.Edits[1].Path != "a.py" {
		t.Errorf("got %+v", reply.Edits)
	}
	if e := reply.Edits[2]; e.Path != "docs/new.rst" || e.Old != "" || e.New != "Title\n=====\n>>> new\n" {
		t.Errorf("the new file is %+v", e)
	}
	if !slices.Equal(reply.Fenced, []Fence{{"bash", "make\n"}}) || reply.Prose != "Why.\nThe same goes for what is in self.area" {
		t.Errorf("the rest is %+v and %q", reply.Fenced, reply.Prose)
	}
}

func TestDoubtfulBlocksAreFaults(t *testing.T) {
	for text, want := range map[string]error{
		block: ErrNoPath,
		"a.py\n<<<<<<< SEARCH\nx\n=======\ny = (":                          ErrUnclosed,
		"a.py\n<<<<<<< SEARCH\nx\n=======\ny\nb.py\n" + block:              ErrUnclosed,
		"a.py\n<<<<<<< SEARCH\nx\n>>>>>>> REPLACE":                         ErrNoDivider,
		"a.py\n<<<<<<< SEARCH\nx\n=======\ny\n=======\nz\n>>>>>>> REPLACE": ErrNoDivider,
	} {
		if edits := Parse(text).Edits; len(edits) == 0 || !errors.Is(edits[0].Err, want) {
			t.Errorf("%q gives %+v, want %v", text, edits, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(markdown("a.py\n'''\n" + block + "'''\n" + block))
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, e := range Parse(text).Edits {
			if e.Start < end || e.End <= e.Start || e.End > len(text) || e.Err == nil && e.Path == "" {
				t.Fatalf("%+v after byte %d", e, end)
			}
			end = e.End
		}
	})
}
