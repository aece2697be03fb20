package coverage

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"twa/internal/text/script"
)

// Only tools of the compiler's own LLVM version are sure to read its profiles.
// Cargo puts the wrapper around the workspace's crates alone, so dependencies are built once.
const (
	rustWrapper = `#!/bin/sh
case " $* " in *" --target "* | *" --print"* | *" -vV "*) exec "$@" ;; esac
exec "$@" -C instrument-coverage
`
	findLLVM = `llvm=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p') profdata=
for tool in "$(rustc --print target-libdir)/../bin/llvm-profdata" "llvm-profdata-$llvm" llvm-profdata; do
	if "$tool" merge --version 2>/dev/null | grep -q "LLVM version $llvm\." && [ -z "${RUSTC_WORKSPACE_WRAPPER-}" ]; then
		profdata=$tool
		export RUSTC_WORKSPACE_WRAPPER="$wrapper" LLVM_PROFILE_FILE="$reports/%4m.profraw"
		export RUSTDOCFLAGS="${RUSTDOCFLAGS-} -C instrument-coverage"
		break
	fi
done`
	// Doc examples are gone by now, but the libraries that they ran are not. llvm-cov reads those only unpacked.
	exportLCOV = `[ -n "$profdata" ] && cd "$reports" && {
	grep -h '"package_id":"[^"]*path+file:' cargo*.json >built
	sed -n 's/.*"filenames":\[\("[^"]*\.rlib"\).*/\1/p' built | xargs -n 1 ar x
	"$profdata" merge -sparse -o rust.profdata ./*.profraw &&
	{ sed -n 's/.*"executable":\("[^"]*"\).*/\1/p' built; find . -name '*.o'; } | sed 's/^/-object=/' >objects &&
	"${profdata%profdata*}cov${profdata##*profdata}" export -format=lcov -instr-profile=rust.profdata @objects \
		-ignore-filename-regex='/registry/src/|^/rustc/' >rust.lcov
	rm -f ./*.o
} 2>/dev/null`
)

// RustScripts returns the shell text to run before and after cargo, whose JSON messages must be in Dir/cargo*.json.
// The code is instrumented even if nothing is watched, to spare a second build. cache is a folder that lasts.
func (p Probe) RustScripts(cache string) (before, after string, err error) {
	wrapper := filepath.Join(cache, "instrument-rustc")
	if old, _ := os.ReadFile(wrapper); string(old) != rustWrapper {
		err = os.WriteFile(wrapper, []byte(rustWrapper), 0o700) //nolint:gosec // it is a program
	}
	if len(p.Watch) > 0 {
		after = exportLCOV
	}
	return "wrapper=" + script.Quote(wrapper) + " reports=" + script.Quote(p.Dir) + "\n" + findLLVM, after, err
}

// ReadRust returns what ran of the watched files.
func (p Probe) ReadRust() Files {
	data, _ := os.ReadFile(filepath.Join(p.Dir, "rust.lcov"))
	files, file := Files{}, ""
	for line := range strings.Lines(string(data)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":"); {
		case key == "SF":
			file = p.watchedAt(filepath.Clean(value))
		case key == "DA" && file != "":
			place, count, _ := strings.Cut(value, ",")
			number, _ := strconv.Atoi(place)
			files.Mark(file, number, ranIf(count != "0"))
		}
	}
	return files
}

func ranIf(ran bool) State {
	if ran {
		return Ran
	}
	return Missed
}
