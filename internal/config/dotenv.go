package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"twa/internal/host/disk"
	"twa/internal/text/secret"
)

// dotenv is the process environment laid over a .env file. The syntax is
// python-dotenv's, where only ${NAME} expands: a bare $ in a key stays.
type dotenv struct {
	path      string
	getenv    func(string) string
	variables map[string]assignment
}

// assignment is one NAME=value, which takes several lines if a quote does.
type assignment struct {
	name, value string
	first, last int // lines, from 1
}

func (f Folders) readDotenv(getenv func(string) string) (dotenv, error) {
	if f.Config == "" {
		return dotenv{getenv: getenv}, nil
	}
	text, err := readText(f.EnvFile())
	if err != nil && !disk.IsAbsent(err) {
		return dotenv{}, err
	}
	return parseDotenv(f.EnvFile(), text, getenv)
}

func (d dotenv) get(name string) string { return cmp.Or(d.getenv(name), d.variables[name].value) }

// source says where get found a variable.
func (d dotenv) source(name string) string {
	if d.getenv(name) != "" {
		return name
	}
	return fmt.Sprintf("%s:%d: %s", d.path, d.variables[name].first, name)
}

func (d dotenv) forShell() []string {
	var added []string
	for _, name := range slices.Sorted(maps.Keys(d.variables)) {
		value := d.variables[name].value
		if d.getenv(name) == "" && !secret.IsName(name) && urlPassword(value) == "" {
			added = append(added, name+"="+value)
		}
	}
	return added
}

// parseDotenv never quotes a line in an error, since any line may hold a key.
func parseDotenv(path, text string, getenv func(string) string) (dotenv, error) {
	d := dotenv{path: path, getenv: getenv, variables: map[string]assignment{}}
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		if isComment(lines[i]) {
			continue
		}
		a, err := d.parseAssignment(lines[i:])
		if err != nil {
			return dotenv{}, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		a.first, a.last = i+1, i+1+a.last
		d.variables[a.name] = a
		i = a.last - 1
	}
	return d, nil
}

func isComment(line string) bool {
	line = trim(line)
	return line == "" || line[0] == '#'
}

// parseAssignment reads the assignment that starts lines, and counts in last
// how many further lines it took.
func (d dotenv) parseAssignment(lines []string) (assignment, error) {
	left, right, found := strings.Cut(lines[0], "=")
	words := strings.FieldsFunc(left, isBlank)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !found || len(words) != 1 || !isVariableName(words[0]) {
		return assignment{}, errors.New("expected NAME=value, or a comment that starts with #")
	}
	a := assignment{name: words[0]}

	start := strings.TrimLeftFunc(right, isBlank)
	opening, size := utf8.DecodeRuneInString(start)
	closing, quoted := map[rune]rune{'"': '"', '\'': '\'', '“': '”', '‘': '’'}[opening]
	if !quoted {
		a.value = expand(trim(cutComment(right)), d.get)
		return a, nil
	}
	rest := strings.Join(append([]string{start[size:]}, lines[1:]...), "\n")
	value, after, closed := unquote(rest, closing)
	a.last = strings.Count(rest[:len(rest)-len(after)], "\n")
	after, _, _ = strings.Cut(after, "\n")
	switch {
	case !closed || (a.last > 0 && !isComment(after)):
		return a, fmt.Errorf("the quote that opens the value of %s is not closed", a.name)
	case !isComment(after):
		return a, fmt.Errorf("text follows the closing quote of %s", a.name)
	case closing == '\'' || closing == '’':
		a.value = value
	default:
		a.value = expand(value, d.get)
	}
	return a, nil
}

func isVariableName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
	})
}

// cutComment drops a # that follows a space, and what comes after it.
func cutComment(text string) string {
	afterBlank := false
	for i, r := range text {
		if r == '#' && afterBlank {
			return text[:i]
		}
		afterBlank = isBlank(r)
	}
	return text
}

// unquote reads text up to the closing quote.
func unquote(text string, closing rune) (value, after string, closed bool) {
	escapes := map[rune]rune{'\\': '\\', closing: closing}
	if closing == '"' {
		maps.Copy(escapes, map[rune]rune{'n': '\n', 'r': '\r', 't': '\t', '\'': '\''})
	}
	var out strings.Builder
	escaped := false
	for i, r := range text {
		switch meant, known := escapes[r]; {
		case escaped && known:
			out.WriteRune(meant)
			escaped = false
		case escaped:
			out.WriteString(`\` + string(r))
			escaped = false
		case r == '\\':
			escaped = true
		case r == closing:
			return out.String(), text[i+utf8.RuneLen(r):], true
		default:
			out.WriteRune(r)
		}
	}
	return "", "", false
}

// expand replaces each ${NAME} and ${NAME:-default}.
func expand(text string, getenv func(string) string) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + text
		}
		name, fallback, _ := strings.Cut(reference, ":-")
		out.WriteString(before + cmp.Or(getenv(name), fallback))
		text = after
	}
}

// Store sets variables in .env, keeps its other lines, and leaves it owner-only.
func (f Folders) Store(variables map[string]string) error {
	if err := f.CreateUserFiles(); err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(f.EnvFile()) // a link into a dotfiles folder stays a link
	if err != nil {
		return err
	}
	text, err := readText(path)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if text, err = setVariable(path, text, name, trim(variables[name])); err != nil {
			return err
		}
	}
	return disk.Replace(path, []byte(text), 0o600)
}

func setVariable(path, text, name, value string) (string, error) {
	env, err := parseDotenv(path, text, func(string) string { return "" })
	if err != nil {
		return "", err
	}
	line := name + "='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if old, ok := env.variables[name]; ok {
		lines = slices.Replace(lines, old.first-1, old.last, line)
	} else {
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n") + "\n", nil
}
