package syntax

import (
	"strings"
	"unicode"
)

// qualifiedName rewrites a name as any language spells it, such as
// Box<T>::get or Box.prototype.get, in the one form Box.get.
func qualifiedName(written string) string {
	if !strings.ContainsAny(written, ".:<#>\\\"' \n") {
		return written
	}
	path, operator := cutOperator(written)
	path = withoutTypeArguments(strings.ReplaceAll(path, "::<", "<"))
	if receiver, method, ok := strings.Cut(path, ")."); ok {
		path = strings.TrimLeft(receiver, "(*") + "." + method
	}
	for _, separator := range []string{"::", "->", `\`, ".prototype."} {
		path = strings.ReplaceAll(path, separator, ".")
	}
	// A "#" that starts a part belongs to a private name of JavaScript.
	if i := strings.IndexByte(path, '#'); i > 0 && path[i-1] != '.' {
		path = path[:i] + "." + path[i+1:]
	}
	for _, noise := range []string{"module.exports.", "exports.", "this.", "self."} {
		path = strings.TrimPrefix(path, noise)
	}
	path = strings.TrimSuffix(strings.Trim(strings.Join(strings.Fields(path), ""), `"'`), ".prototype")
	return strings.TrimLeft(path, ".:") + operator
}

// cutOperator splits off the name of a C++ operator, whose signs are no punctuation.
func cutOperator(name string) (path, operator string) {
	before, after, found := strings.Cut(name, "operator")
	if !found || after == "" || after[0] == '.' || inWord(rune(after[0])) || before != "" && inWord(rune(before[len(before)-1])) {
		return name, ""
	}
	return before, strings.Join(strings.Fields(name[len(before):]), " ")
}

func withoutTypeArguments(name string) string {
	var kept strings.Builder
	depth, previous := 0, ' '
	for _, r := range name {
		switch {
		case r == '<' && (depth > 0 || inWord(previous)):
			depth++
		case r == '>' && depth > 0:
			depth--
		case depth == 0:
			kept.WriteRune(r)
		}
		previous = r
	}
	return kept.String()
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// boundName returns the name that importing a path binds: its last part that is no version.
func boundName(path string) string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return !inWord(r) && r != '$' })
	for i := len(parts) - 1; i >= 0; i-- {
		isVersion := len(parts[i]) > 1 && parts[i][0] == 'v' && strings.Trim(parts[i][1:], "0123456789") == ""
		if i == 0 || !isVersion {
			return parts[i]
		}
	}
	return path
}
