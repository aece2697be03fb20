package textcall

import (
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/model"
)

// tag is an opening tag: <name>, <name=label> or <name key="value">.
type tag struct {
	name, label string
	attributes  []argument
	length      int
	empty       bool // it closes itself
}

const attributeSyntax = `\s+(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')`

var (
	wholeTag     = lazy.Regexp(`^<(\w+)(?:\s*=\s*"?([\w.-]+)"?)?(?:` + attributeSyntax + `)*\s*/?>`)
	tagAttribute = lazy.Regexp(attributeSyntax)
)

func leadingTag(text string) (t tag, ok bool) {
	if !strings.HasPrefix(text, "<") {
		return t, false
	}
	match := wholeTag().FindStringSubmatch(text)
	if match == nil {
		return t, false
	}
	t = tag{name: match[1], label: match[2], length: len(match[0]), empty: strings.HasSuffix(match[0], "/>")}
	for _, pair := range tagAttribute().FindAllStringSubmatch(match[0], -1) {
		if pair[1] == "name" && slices.Contains([]string{"function", "invoke", "tool", "parameter"}, t.name) {
			t.label = pair[2] + pair[3]
		} else {
			t.attributes = append(t.attributes, argument{pair[1], pair[2] + pair[3]})
		}
	}
	return t, true
}

func (t tag) closing() string { return "</" + t.name + ">" }

// block reads the protocol's own form: <bash>ls</bash>.
func (box toolbox) block(text string) passage {
	t, ok := leadingTag(text)
	s, known := box.find(t.name)
	if !ok || !known {
		return passage{}
	}
	return box.element(s, t, text)
}

// function reads Qwen's and Llama's <function=bash>, and <invoke name="bash">.
func (box toolbox) function(text string) passage {
	t, ok := leadingTag(text)
	if !ok || t.label == "" || !slices.Contains([]string{"function", "invoke", "tool"}, t.name) {
		return passage{}
	}
	s, _ := box.find(t.label)
	return box.element(s, t, text)
}

// element reads a call from its opening tag t to its end.
func (box toolbox) element(s signature, t tag, text string) passage {
	body, p := "", passage{end: t.length}
	if !t.empty {
		body, p = box.body(t, text)
	}
	p.calls = []model.Call{s.call(t.attributes, body)}
	return p
}

// call reads a body of parameters or of JSON.
func (s signature) call(attributes []argument, body string) model.Call {
	if object := strings.TrimSpace(body); len(attributes) == 0 && looksLikeObject(object) {
		return model.NewCall("", s.name, withEscapedControls(object))
	}
	args, complete := s.arguments(body)
	if !complete {
		return brokenCall(s.name, "not run: put each value between its own opening and closing tags:\n"+s.block(s.example()))
	}
	return newCall(s.name, tidy(s.name, append(attributes, args...)))
}

// body returns what an element holds. Without its closing tag, it ends where
// the next call begins.
func (box toolbox) body(t tag, text string) (string, passage) {
	awaited := "" // the end of a parameter, whose value may hold any tag
	for at := t.length; at < len(text); at++ {
		rest := text[at:]
		if rest[0] != '<' {
			continue
		}
		next, opens := leadingTag(rest)
		_, isTool := box.find(next.name)
		switch {
		case awaited != "":
			if strings.HasPrefix(rest, awaited) {
				awaited = ""
			}
		case strings.HasPrefix(rest, t.closing()):
			return text[t.length:at], passage{end: at + len(t.closing())}
		case opens && isTool && startsLine(text, at), strings.HasPrefix(rest, "</tool_call>"):
			return text[t.length:at], passage{end: at}
		case opens && !next.empty && followsTag(text[:at]) && strings.Contains(rest, next.closing()):
			awaited = next.closing()
		}
	}
	return text[t.length:], passage{end: len(text), open: true}
}

func followsTag(before string) bool { return strings.HasSuffix(strings.TrimRight(before, space), ">") }

// arguments reads the parameters in a call's body. Text before the first is the
// value of the main one. It reports whether all of the body was understood.
func (s signature) arguments(body string) (args []argument, complete bool) {
	start := s.firstParameter(body)
	if lead := body[:start]; strings.TrimSpace(lead) != "" {
		args = append(args, argument{s.main(), strings.TrimSpace(lead)})
	}
	for rest := body[start:]; ; {
		if rest = strings.TrimLeft(rest, space); rest == "" {
			return args, true
		}
		t, ok := leadingTag(rest)
		if !ok {
			return nil, false
		}
		arg := argument{name: t.name}
		if t.label != "" {
			arg.name = t.label
		}
		if rest = rest[t.length:]; !t.empty {
			arg.value, rest = s.untilClosed(t, rest)
		}
		args = append(args, arg)
	}
}

// firstParameter returns where a body's tagged values begin. After a bare value
// they must run to the body's end, or a tag is taken as part of that value.
func (s signature) firstParameter(body string) int {
	start := len(body) - len(strings.TrimLeft(body, space))
	if t, ok := leadingTag(body[start:]); ok && (s.isParameter(t) || strings.Contains(body, t.closing())) {
		return start
	}
	if !strings.HasSuffix(strings.TrimSpace(body), ">") {
		return len(body)
	}
	for at := range len(body) {
		if t, ok := leadingTag(body[at:]); ok && s.isParameter(t) && strings.Contains(body[at:], t.closing()) {
			return at
		}
	}
	return len(body)
}

func (s signature) isParameter(t tag) bool {
	return t.name == "parameter" || slices.Contains(s.params, t.name)
}

// untilClosed splits text after a parameter's value. A closing tag counts only
// if another parameter or nothing follows it, so code may hold the tag itself.
func (s signature) untilClosed(t tag, text string) (val, rest string) {
	first := -1
	for at := 0; ; at += len(t.closing()) {
		i := strings.Index(text[at:], t.closing())
		if i < 0 {
			break
		}
		at += i
		rest = strings.TrimLeft(text[at+len(t.closing()):], space)
		if next, ok := leadingTag(rest); rest == "" || ok && s.isParameter(next) {
			return value(text[:at]), rest
		}
		if first < 0 {
			first = at
		}
	}
	if first >= 0 {
		return value(text[:first]), text[first+len(t.closing()):]
	}
	for at := range len(text) {
		if next, ok := leadingTag(text[at:]); ok && s.isParameter(next) && startsLine(text, at) {
			return value(text[:at]), text[at:]
		}
	}
	return value(text), ""
}

// value removes the line breaks that only set a value apart from its tags.
func value(text string) string {
	if inner, ok := strings.CutPrefix(strings.TrimSpace(text), "<![CDATA["); ok && strings.HasSuffix(inner, "]]>") {
		text = strings.TrimSuffix(inner, "]]>")
	}
	if line := firstLine(text); strings.TrimSpace(line) == "" && strings.HasSuffix(line, "\n") {
		text = text[len(line):]
	}
	if end := strings.LastIndexByte(text, '\n'); end >= 0 && strings.TrimSpace(text[end:]) == "" {
		text = strings.TrimSuffix(text[:end], "\r")
	}
	return text
}
