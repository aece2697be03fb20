package script

import (
	"slices"
	"strings"
	"testing"
)

func TestLookups(t *testing.T) {
	for _, text := range []string{
		"", "ls -la # rm x", "git status && git --no-pager log --oneline -5 | head", "cd src; cat *.py | wc -l",
		"grep -rn 'a > b; rm' . 2>/dev/null", "sed -n '10,20p' f", "sed -n '/^def a/,/^def /p' f", "find . -name '*.go' -print",
		`for f in $(git ls-files); do wc -l "$f"; done`, "diff <(sort a) <(sort b) 2>&1", "[ -f a ] && cat <a", `cd "$(pwd)" && ls`,
		"cat <<'E'\n$(rm x)\nE", "timeout 5 rg -n --pretty x src/*.go", "git branch -a", "sort a | uniq -c", `\ls`, "git diff --stat -- a",
	} {
		if got := Analyze(text); !got.Lookup() {
			t.Errorf("%q needs %q", text, got.Keys)
		}
	}
}

func TestKeys(t *testing.T) {
	for text, want := range map[string][]string{
		"go test ./... -run X | tail":    {"go test"},
		"timeout 60 python -m pytest -x": {"python -m pytest"},
		"npm run build && rm -r dist":    {"npm run build", "rm -r dist"},
		"cd a && CI=1 pytest >log 2>&1":  {"> log", "CI=1 pytest", "cd a"},
		"python3 -c 'print(1)'":          {"python3 -c 'print(1)'"},
		"echo $(rm x)":                   {"rm x"},
		"echo a | sh":                    {"exactly: echo a | sh"},
		"echo 'open":                     {"exactly: echo 'open"},
	} {
		if got := Analyze(text).Keys; !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAnApprovalCarriesNothingMore(t *testing.T) {
	approved := map[string]bool{}
	for _, text := range []string{"go test ./a", "sh", "python3 -", "rm -r build", "rm 'a/*'", "git commit -m x"} {
		for _, key := range Analyze(text).Keys {
			approved[key] = true
		}
	}
	if text := "git status && go test -v ./b | tail -5; rm  -r build"; !Analyze(text).CoveredBy(approved) {
		t.Errorf("%q is not covered", text)
	}
	for _, text := range []string{
		"git status && rm x", "git status\nrm x", "git status & rm x", "go test $(rm x)", "ls `rm x`", `echo "$(rm x)"`,
		"ls >x", "ls >>x", "ls &>x", "ls >&x", "ls <>x", "ls >|x", ">x", "ls >$f", "{ ls; } >x", "cat <(rm x)", "ls >(sh)",
		"cat <<E\n$(rm x)\nE", "cat <<<$(rm x)", "cat </dev/tcp/localhost/1", "ls {PATH}</dev/null",
		"find . -exec rm {} +", "find . -delete", `find . -dele"te"`, `find . -\delete`, "find . -{delete,print}", "find *", "find . $x",
		"sed -i s/a/b/ f", "sed -n '1w x' f", "sed -n '1e rm x' f", "sed -n 1p f -i", "sort -ro x f", "sort --out=x f", "uniq a b",
		"rg --pre ./x a", "git -c core.pager=x log", "git diff --output=x", "git grep -Ox a", "git branch -D x", "git stash", "git push",
		"./ls", "/tmp/cat x", "$cmd", "PATH=. ls", "PATH=.; ls", "export PATH=.", "for PATH in .; do ls; done", "env PATH=. ls",
		"ls() { rm x; }; ls", "echo ${x:=1}", "echo ${x@P}", "echo $((x))", "printf -v PATH .", "[[ -v x ]]", "ls | xargs rm",
		"echo rm x | sh", "sh <x", "python3 - <<E\nx\nE", "sh -c 'rm x'", "cd / && rm -r build", "cd $d; rm -r build", "rm -r build src",
		"rm a/*", "go test -exec 'rm x'", "go run .", "GOFLAGS=-x go test", "timeout 5 rm x", "command rm x", "ls\r# ; rm x",
		"if ls; then rm x; fi", "for f in $(rm x); do ls; done", "echo ${x/a/$(rm x)}",
	} {
		if got := Analyze(text); got.CoveredBy(approved) {
			t.Errorf("%q passes with keys %q", text, got.Keys)
		}
	}
}

func TestMapPath(t *testing.T) {
	for text, want := range map[string]string{
		"cd /testbed && ls /testbed/a >/testbed/b":      "cd /w && ls /w/a >/w/b",
		`P=/testbed:/testbed/src x --root="/testbed"`:   `P=/w:/w/src x --root="/w"`,
		`echo $(cat '/testbed/a b') "/testbed/$f"`:      `echo $(cat '/w/a b') "/w/$f"`,
		"ls /testbed2 /testbed.txt a/testbed ~/testbed": "",
		"echo 'in /testbed' $d/testbed x://testbed/a":   "",
		"cat >f <<E\n/testbed/a\nE\n# /testbed":         "",
		"sed s/testbed/x/ f; grep '/testbed is' f":      "",
	} {
		if want == "" {
			want = text
		}
		if got := MapPath(text, "/testbed", "/w"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzRewritingKeepsTheLines(f *testing.F) {
	for _, text := range []string{
		"a | head <<E | b\nx\nE\n", "time a | b && grep c /testbed", "case x in a) b | c;; esac", "a | (b | head) >x",
		"echo `cat /testbed/a | b`", "f() { a |\n b; }", "a \\\n| b \\\n", "a | cat <<E && b | c\n/testbed\nE", "echo \"/test\\\nbed\"",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Analyze(text)
		if got := Instrument(MapPath(text, "/testbed", "/a b")); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
