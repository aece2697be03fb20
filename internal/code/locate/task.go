package locate

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
)

// taskLine is a line of a task that says something about the problem.
type taskLine struct {
	text  string
	title bool
	// block is set for pasted code and output.
	block bool
}

// withoutComments drops the HTML comments that issue templates leave behind.
func withoutComments(task string) string {
	var kept strings.Builder
	for {
		before, rest, opened := strings.Cut(task, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !opened || !closed {
			return kept.String() + task
		}
		kept.WriteString(before)
		task = after
	}
}

// maxTitle is the length from which a first line is a paragraph, and its first sentence the title.
const maxTitle = 150

// taskLines returns the lines of a task, less addresses and the boilerplate of a bug report.
func taskLines(task string) iter.Seq[taskLine] {
	return func(yield func(taskLine) bool) {
		var reader taskReader
		for raw := range strings.Lines(task) {
			line, ok := reader.read(raw)
			if first, rest, several := strings.Cut(line.text, ". "); line.title && several && len(line.text) > maxTitle {
				if !yield(taskLine{text: first, title: true}) {
					return
				}
				line = taskLine{text: rest}
			}
			if ok && !yield(line) {
				return
			}
		}
	}
}

// taskReader knows which part of a task the next line is in.
type taskReader struct{ titled, fenced, aboutMachine bool }

func (r *taskReader) read(raw string) (line taskLine, kept bool) {
	text := strings.TrimSpace(raw)
	switch {
	case text == "":
		return line, false
	case strings.HasPrefix(text, "```") && strings.Count(text, "```") == 1:
		r.fenced = !r.fenced
		return line, false
	case !r.titled && isLabel(text):
		return line, false
	case !r.titled:
		r.titled = true
		return taskLine{text: withoutAddresses(text), title: true}, true
	case !r.fenced && isHeading(text):
		// A heading is the template's unless it has code in it.
		if r.aboutMachine = describesMachine(text); !strings.ContainsAny(text, "`_") {
			return line, false
		}
	}
	if r.aboutMachine && len(text) < 150 || isBoilerplate(text) {
		return line, false
	}
	return taskLine{text: withoutAddresses(text), block: r.fenced || looksPasted(raw, text)}, true
}

// looksPasted recognises code and output that have no fence around them.
func looksPasted(raw, text string) bool {
	for _, prefix := range []string{">>>", "...", "$ ", "class ", "def ", "from ", "import ", "File \"", "Traceback ", "at ", "|"} {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	indented := strings.HasPrefix(raw, "\t") || strings.HasPrefix(raw, "    ")
	first, _, assigns := strings.Cut(text, " = ")
	return indented || assigns && !strings.Contains(first, " ")
}

var versionLine = lazy.Regexp(`^[-*\s]*[\w .()*-]{1,30}(:|==|\s)[\s*]*(v?\d+\.\d+|None$)`)

func isHeading(text string) bool {
	marked := strings.HasPrefix(text, "##") || strings.HasPrefix(text, "**") && strings.HasSuffix(strings.TrimSuffix(text, ":"), "**")
	return marked && strings.Count(text, " ") < 10
}

const labelWords = "bug describe description issue problem report summary task the title"

// isLabel reports whether a line only announces what follows, as "## Description" does.
func isLabel(text string) bool {
	if !isHeading(text) && !strings.HasPrefix(text, "# ") && !strings.HasSuffix(text, ":") {
		return false
	}
	for word := range strings.FieldsSeq(strings.ToLower(strings.Trim(text, "#*:? "))) {
		if !slices.Contains(strings.Fields(labelWords), word) {
			return false
		}
	}
	return true
}

// describesMachine reports whether a heading opens the part of a report about the reporter's own set-up.
func describesMachine(heading string) bool {
	heading = strings.ToLower(strings.Trim(heading, "#*:? "))
	for _, ending := range []string{"version", "versions", "version info", "environment", "environment info", "operating system", "platform", "installation"} {
		if strings.HasSuffix(heading, ending) && strings.Count(heading, " ") < 3 {
			return true
		}
	}
	return false
}

// isBoilerplate recognises ticked boxes and lists of versions.
func isBoilerplate(text string) bool {
	if lower := strings.ToLower(text); strings.HasPrefix(lower, "- [x] ") || strings.HasPrefix(lower, "- [ ] i ") || strings.HasPrefix(text, "(last modified by ") {
		return true
	}
	return len(text) < 100 && strings.ContainsAny(text, ":.") && len(strings.Fields(text)) <= 5 && versionLine().MatchString(text)
}

// withoutAddresses keeps only the last step of each URL and of each absolute path.
func withoutAddresses(text string) string {
	if !strings.Contains(text, "/") {
		return text
	}
	fields := strings.Fields(text)
	for i, field := range fields {
		if strings.Contains(field, "://") || strings.HasPrefix(strings.TrimLeft(field, `"'(~`), "/") && strings.Count(field, "/") > 2 {
			fields[i] = field[strings.LastIndexByte(field, '/')+1:]
		}
	}
	return strings.Join(fields, " ")
}

// place is a file that the task points at: a path, a link or a stack frame.
type place struct {
	path string
	// line is zero if none is given.
	line int
	// function is set for a frame that names one.
	function string
	frame    bool
}

var (
	placePattern = lazy.Regexp(`([\pL\w@+./\\-]*[\pL\w]\.[A-Za-z]\w{0,7})\b(?:(", line |#L|:|\()(\d+)(?:[,:] ?in [\x60']?([\w.#]+))?)?`)
	javaFrame    = lazy.Regexp(`^\s*at .*?([\w$]+) ?\(`)
)

// findPlaces returns the places that a task points at. Frames come innermost first.
func findPlaces(task string) []place {
	var places []place
	for line := range strings.Lines(task) {
		if !strings.Contains(line, ".") {
			continue
		}
		for _, match := range placePattern().FindAllStringSubmatch(line, 20) {
			p := place{path: strings.ReplaceAll(match[1], `\`, "/")}
			p.line, _ = strconv.Atoi(match[3])
			p.function = match[4][strings.LastIndexAny(match[4], ".#")+1:]
			if p.line > 0 && p.function == "" {
				if caller := javaFrame().FindStringSubmatch(line); caller != nil {
					p.function = caller[1]
				}
			}
			p.frame = p.function != "" || p.line > 0 && match[2] != "#L" && len(strings.Fields(line)) <= 3
			places = append(places, p)
		}
	}
	// Python alone prints the innermost frame last.
	if slices.ContainsFunc(places, func(p place) bool { return p.frame && strings.HasSuffix(p.path, ".py") }) {
		slices.Reverse(places)
	}
	return places
}
