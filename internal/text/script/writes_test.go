package script

import (
	"strings"
	"testing"
)

func TestWrites(t *testing.T) {
	const anything = "?"
	files := map[string]string{"repro.py": "assert f()", "gen.py": "assert n\np.write_text(n)", "wait.sh": "sleep 1 >log", "loop.sh": "sh loop.sh"}
	for text, want := range map[string]string{
		"cd a && python3 -B -m pytest tests/test_update.py -k fix -q | tail": "",
		". .venv/bin/activate; timeout 9 uv run pytest; go test ./...":       "",
		"npm run test; npx jest; make -s check; python manage.py test":       "",
		"for i in $(seq 9); do [ -e x ] && break; sleep .1; done":            "",
		"python repro.py; python -c 'assert f()'":                            "",
		"python - <<EOF\nassert f()\nEOF":                                    "",
		"echo 1 >a; touch b; cargo test":                                     "a b",
		"sh wait.sh; bash -c 'touch c'":                                      "log c",

		"": anything, "npx jest -u": anything, "go test . -update": anything, "UPDATE_EXPECT=1 cargo test": anything,
		"ruff check --fix": anything, "gofmt -w .": anything, "make proto test": anything, "npm run build": anything,
		"python gen.py": anything, "python -m black .": anything, "python -c 'import gen; gen.run()'": anything,
		"grep -rl a | xargs sed -i s/a/b/": anything, "sed -i s/a/b/ $(grep -rl a)": anything, "sed -i s/a/b/ src/*": anything,
		"echo >$f": anything, "mv src lib": anything, "rm -rf src": anything, "sed -i.bak 1d a": anything,
		"sh loop.sh": anything, "echo 'make' | sh -": anything,
	} {
		written, complete := Writes(text, func(name string) string { return files[name] })
		if got := map[bool]string{true: strings.Join(written, " "), false: anything}[complete]; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
