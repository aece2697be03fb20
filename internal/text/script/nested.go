package script

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"twa/internal/base/lazy"
)

// marker stands where a value is to go. It is a character for private use, which no script has.
const marker = "\ue000"

var (
	interpreter = lazy.Regexp(`^(?:(sh|bash|dash|zsh)|(python|node|ruby|perl|php)[\d.]*)$`)
	codeOption  = lazy.Regexp(`^(?:-[a-zA-Z]*[ceEpr]|--eval|--print)$`)
)

// Data returns what to put in place of text[start:end] for value to be taken as it is. Unlike
// Place.Text, it also quotes for a program that is given as an argument or a here-document, as
// in bash -c '…' or python -c "…". A value that is such a program whole stays a program.
func Data(text string, start, end int, value string) (string, error) {
	marked := text[:start] + marker + text[end:]
	place, err := PlaceAt(marked, start)
	if err != nil {
		return "", err
	}
	language, code := nestedProgram(marked, uint(start))
	at := strings.Index(code, marker)
	switch {
	case at < 0 || strings.TrimSpace(code) == marker:
	case language == "sh":
		if value, err = Data(code, at, at+len(marker), value); err != nil {
			return "", err
		}
	default:
		value = inLiteral(language, code[:at], value)
	}
	return place.Text(value), nil
}

// nestedProgram returns the code around an offset, if the innermost command there hands it to an interpreter.
func nestedProgram(text string, offset uint) (language, code string) {
	file, _ := Parse(text) // PlaceAt has parsed it
	holds := func(word *syntax.Word) bool {
		return word != nil && word.Pos().Offset() <= offset && offset < word.End().Offset()
	}
	for node := range syntax.Preorder(file) {
		stmt, _ := node.(*syntax.Stmt)
		if stmt == nil {
			continue
		}
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		if !ok {
			continue
		}
		args := arguments(call)
		if i := slices.IndexFunc(call.Args, holds); i > 0 && args[0] == "eval" {
			language, code = "sh", spelled(call.Args[i].Parts, "")
		} else if i > 0 && takesCode(args[:i]) {
			language, code = languageOf(args[:i]), spelled(call.Args[i].Parts, "")
		}
		for _, redirect := range stmt.Redirs {
			if holds(redirect.Hdoc) && languageOf(args) != "" && readsCode(args[len(args)-1]) {
				language, code = languageOf(args), spelled(redirect.Hdoc.Parts, "$`\\")
			}
		}
	}
	return language, code
}

// takesCode reports whether the argument after these is an interpreter's program.
func takesCode(args []string) bool {
	for i := len(args) - 1; i >= 0; i-- {
		if language := languageOf(args[i : i+1]); language != "" {
			last := args[len(args)-1]
			hasProgram := slices.ContainsFunc(args[i+1:], func(arg string) bool { return arg == "-m" || path.Ext(arg) != "" })
			return !hasProgram && codeOption().MatchString(last) && (language != "sh" || strings.HasSuffix(last, "c"))
		}
	}
	return false
}

// readsCode reports whether an interpreter's command line that ends so takes its program from stdin.
func readsCode(last string) bool {
	return strings.HasPrefix(last, "-") || interpreter().MatchString(path.Base(last))
}

// languageOf names the last interpreter among args, which may follow another program such as xargs or env.
func languageOf(args []string) (language string) {
	for _, arg := range args {
		if found := interpreter().FindStringSubmatch(path.Base(arg)); found != nil {
			language = cmp.Or(found[2], "sh")
		}
	}
	return language
}

// spelled returns the text that bash makes of a word's parts, with a letter for each expansion.
func spelled(parts []syntax.WordPart, escapable string) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(part.Value, escapable))
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			out.WriteString(spelled(part.Parts, "$`\"\\"))
		default:
			out.WriteByte('x')
		}
	}
	return out.String()
}

// inLiteral escapes value for the string literal that is open at the end of code, if one is.
func inLiteral(language, code, value string) string {
	var quote byte
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && strings.IndexByte("'\"`", c) >= 0:
			quote = c
		}
	}
	if quote == 0 {
		return value
	}
	interpolates := map[string]string{`perl"`: "$@", `php"`: "$", `ruby"`: "#", "node`": "$"}
	return Escape(value, `\`+string(quote)+interpolates[language+string(quote)])
}
