package config

import (
	"time"

	"twa/internal/host/disk"
)

// Node is a value in one of the user's other YAML files, such as a job file. It
// is read as settings are: however it was saved, and with a line for every fault.
type Node struct{ n node }

// maxDocumentSize leaves room for a file of 10,000 jobs.
const maxDocumentSize = 8 << 20

// ReadDocument reads a YAML file.
func ReadDocument(path string) (Node, error) {
	data, err := disk.ReadInput(path, maxDocumentSize)
	if err != nil {
		return Node{}, err
	}
	return ParseDocument(path, data)
}

// ParseDocument reads the YAML in data. The name is for messages.
func ParseDocument(name string, data []byte) (Node, error) {
	text, err := decode(name, data)
	if err != nil {
		return Node{}, err
	}
	root, err := parseYAML(name, text)
	return Node{root}, err
}

// Key is the node's key in its mapping. The items of a list share the list's.
func (v Node) Key() string { return v.n.key }

// Line is where the node was written.
func (v Node) Line() int { return v.n.line }

// IsEmpty reports whether the node has no value.
func (v Node) IsEmpty() bool { return v.n.kind == null }

// Errorf returns an error that starts with the node's file, line and key.
func (v Node) Errorf(format string, args ...any) error { return v.n.errorf(format, args...) }

// Fields reads a mapping with a function for each key, and refuses a key that
// is unknown or repeated. A key with no value is skipped.
func (v Node) Fields(readers map[string]func(Node) error) error {
	known := fields{}
	for key, read := range readers {
		known[key] = func(n node) error { return read(Node{n}) }
	}
	return known.strict(v.n)
}

// Entries returns the values of a mapping whose keys the user chooses.
func (v Node) Entries() ([]Node, error) { return wrap(v.n.children), noRepeats(v.n) }

// Items returns the items of a list, or any other value as a list of one.
func (v Node) Items() []Node {
	if v.n.kind != list {
		return []Node{v}
	}
	return wrap(v.n.children)
}

func wrap(nodes []node) (wrapped []Node) {
	for _, n := range nodes {
		wrapped = append(wrapped, Node{n})
	}
	return wrapped
}

// Text reads a text that is not empty.
func (v Node) Text() (string, error) { return scalarOf(v.n, nonEmpty) }

// CheckWhole refuses a text, or one in a list, that YAML cut at a # which was likely meant as a part of it.
func (v Node) CheckWhole() error {
	for _, item := range v.Items() {
		if item.n.cut {
			return item.Errorf("YAML takes the # for a comment, and drops the rest of the line: put the text in quotes, or a " +
				"space after the # of a comment")
		}
	}
	return nil
}

// Verbatim reads a text as it was written. It may be empty or left out.
func (v Node) Verbatim() (string, error) {
	if v.IsEmpty() {
		return "", nil
	}
	return scalarOf(v.n, func(text string) (string, error) { return text, nil })
}

// Texts reads a list of texts, or one text as a list of one.
func (v Node) Texts() (values []string, err error) {
	err = texts(&values, nonEmpty)(v.n)
	return values, err
}

// Bool reads true or false, or another of YAML's words for them.
func (v Node) Bool() (bool, error) { return scalarOf(v.n, boolean) }

// Count reads a whole number that is not negative.
func (v Node) Count() (int, error) { return scalarOf(v.n, count) }

// Amount reads a number that is not negative.
func (v Node) Amount() (float64, error) { return scalarOf(v.n, amount) }

// Duration reads seconds, or a time such as 10m.
func (v Node) Duration() (time.Duration, error) { return scalarOf(v.n, ParseDuration) }

func scalarOf[T any](n node, parse func(string) (T, error)) (value T, err error) {
	err = parsed(&value, parse)(n)
	return value, err
}
